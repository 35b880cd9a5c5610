"""Shares lessons through git: `share.py` writes one person's file, `join.py` pools them, `receive.py` proposes."""
