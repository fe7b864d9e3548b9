"""A turn of grounded conversation, and the apps, training and evaluation around it."""
