"""Data sets, objectives and the one trainer."""
