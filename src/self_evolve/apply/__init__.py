"""The only code that changes a skill or an instruction file. Start at `writer.py`."""
