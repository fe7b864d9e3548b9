"""The reference path, and the one for a GPU."""
