"""Reporting checklists in our own words, and what a report can show towards each item."""
