"""Recommendations: their records, the edits that they hold, and the exact bytes that Apply would write.

Start with `records.py`, then `propose.py`, which is the only code that creates one.
"""
