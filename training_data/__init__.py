"""Builds the rows that the shipped weights are trained on. It is not installed."""
