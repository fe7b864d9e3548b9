"""The stages of a turn: history, retrieve, select, generate, verify."""
