"""Keeping a knowledge base in step with files, folders and URLs."""
