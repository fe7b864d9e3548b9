"""Questions about a whole document: its summary, its author, its contents, what changed in it."""
