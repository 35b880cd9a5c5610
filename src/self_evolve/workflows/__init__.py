"""What each command does: it opens the state, and calls the features in order.

Start with `one_pass.py`, which leads from transcripts to the inbox, and `decide.py`, which applies a change.
"""
