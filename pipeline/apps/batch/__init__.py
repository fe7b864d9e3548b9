"""A file of questions in, a file of replies out."""
