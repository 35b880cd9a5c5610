"""Measuring: tests a change on cases, searches for a better version of a skill, and gives a verdict.

Start with the three commands: `improve.py`, `measure.py` (for `prove`) and `retest.py` (for `retire`).
"""
