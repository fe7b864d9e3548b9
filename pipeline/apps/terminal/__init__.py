"""Chat, and the other commands that talk to a terminal."""
