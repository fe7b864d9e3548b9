"""What people run: terminal chat, batch and the knowledge base commands."""
