"""Pictures as geometry and SVG. All lengths are in points, and y grows downwards."""
