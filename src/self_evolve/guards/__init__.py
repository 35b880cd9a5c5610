"""Guards: a pattern and a message, with which a host's hook stops one tool call. Start at `rules.py` and `match.py`.

The hook runs before every command and edit, so the files that it loads import `re`, `json`, `typing` and `pathlib` late
or not at all: each takes about as long as Python's own start. `tests/guards/test_hook.py` checks that.
"""
