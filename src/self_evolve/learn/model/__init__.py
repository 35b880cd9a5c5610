"""The reader that asks a model."""
