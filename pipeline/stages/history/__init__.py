"""The understand stage."""
