"""Finds secrets in text. Start at `find.py`; `text/scrub.py` replaces what it finds.

A secret is known by its look (`keys.py`) or by its position: after a name (`named.py`), in a command (`commands.py`),
in a URL, header or statement (`syntax.py`), or in a sentence (`prose.py`). `names.py` and `values.py` judge the two
halves. Every pattern starts at a fixed word or at the start of a run, and looks a bounded way on, so the work grows in
step with the text.
"""

VERSION = 3
"""Raise it when more is recognised. What is stored is then scrubbed again, once."""
