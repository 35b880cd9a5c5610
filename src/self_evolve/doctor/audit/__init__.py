"""The audit of the instruction files. Start at `audit.py`. The checks are listed in `../run.py`."""
