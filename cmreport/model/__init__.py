"""Designs, graphs and expressions."""
