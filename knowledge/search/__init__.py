"""Text to terms, and the BM25 index over them."""
