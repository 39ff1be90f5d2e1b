"""Document tree to files. Knows no theory."""
