"""Models in the language of dagitty, to and from specs."""
