"""A file for each of the survey's architectures."""
