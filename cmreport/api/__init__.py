"""Load a design, analyze it, and write the results."""
