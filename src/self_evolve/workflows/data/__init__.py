"""Expiring, exporting and deleting stored data."""
