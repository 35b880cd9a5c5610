"""The search for a better version of a skill. Start with `search.py`; `finalist.py` tests what it finds."""
