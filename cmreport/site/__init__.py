"""A static site of designs, and its live preview."""
