"""Design to frozen results. No wording and no I/O."""
