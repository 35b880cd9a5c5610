"""Replays the moments behind a lesson, and ordinary ones, with and without a change. Start with `trial.py`."""
