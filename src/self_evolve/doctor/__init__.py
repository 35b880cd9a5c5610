"""Checks the skill library against what each host makes of it, with no model. Start at `run.py`."""
