"""Results to one document tree. Every sentence lives here."""
