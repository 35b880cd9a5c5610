"""Caches for functions whose result depends on their arguments alone. Callers must not change a result."""

from functools import lru_cache

memoized = lru_cache(maxsize=16_000)
"""For what is asked again about the same turn, rule or skill. It holds a project of about 5,000 turns."""

memoized_briefly = lru_cache(maxsize=2000)
"""For what is asked about once a turn, and so comes again only with a prompt or command that is repeated."""
