"""Recipes for the survey's models."""
