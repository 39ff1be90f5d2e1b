"""Proofs that a query is not identified."""
