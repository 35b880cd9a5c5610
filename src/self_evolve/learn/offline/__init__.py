"""The reader that needs no model."""
