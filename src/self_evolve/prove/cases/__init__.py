"""Test cases: from eval sets, from history, or written by a model. Start with `cases.py`."""
