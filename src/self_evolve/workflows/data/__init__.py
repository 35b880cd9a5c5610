"""Expiring, exporting and deleting stored data. Start with `purge.py`; `erasure.py` has the SQL that deletes."""
