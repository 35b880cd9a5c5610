"""The only code that knows one coding agent from another. Start at `registry.py`."""
