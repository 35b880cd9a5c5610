"""Drafting: turns a lesson into the words of a change, by code or with a model, and proposes it.

Start with `run.py`, then `drafting.py`, which takes one lesson through the steps.
"""
