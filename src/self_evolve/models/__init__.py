"""Ways to ask a model, and to check what it answers."""
