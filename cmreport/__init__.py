"""Causal models with design: from one YAML file to a report."""
