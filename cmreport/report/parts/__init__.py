"""Figures that are too large for a page, as several figures that together show all of it."""
