"""LaTeX mathematics: one parser, and a printer for each format."""
