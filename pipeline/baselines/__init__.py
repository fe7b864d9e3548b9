"""The survey's models, with their inputs, training and replying."""
