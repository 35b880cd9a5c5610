"""The audit of the instruction files. Each check takes an `Audit` (start at `audit.py`), and is listed in `../run.py`."""
