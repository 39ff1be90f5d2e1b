"""Whether a query follows from the causal model and from the record, and by which steps."""
