"""Checks the skill library against what each host makes of it. Needs no model and no history, and only reads."""
