"""LaTeX mathematics: a printer for each format."""
