"""The document as Markdown, Word and LaTeX."""
