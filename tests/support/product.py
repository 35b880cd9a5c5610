"""Fixtures that run the product as a person would."""
