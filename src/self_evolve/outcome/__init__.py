"""Outcomes: whether a lesson's friction came back after Apply, and what to propose if it did.

Start with `tracked.py`. `count.py` counts sessions, `summary.py` reports them, and `follow_up.py` acts.
"""
