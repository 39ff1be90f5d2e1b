"""Exact probabilities in discrete models."""
