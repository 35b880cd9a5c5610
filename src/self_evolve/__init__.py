"""Finds what people keep correcting in their coding agents, and proposes a small skill change for it."""
