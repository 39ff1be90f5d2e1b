"""Text to design, with the position of every error."""
