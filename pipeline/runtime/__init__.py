"""Loading, export and decoding. Importing this package does not import torch."""
