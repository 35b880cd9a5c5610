"""Finds observations in a project's exchanges, and groups them into lessons. Start at `run.py`."""
