"""Fixtures that drive the real hosts against a scripted model."""
