"""What the analyst should do about each query."""
