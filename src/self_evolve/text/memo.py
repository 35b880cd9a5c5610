"""Remembers what was worked out about a text, since each reader asks about the same turns and rules."""

from functools import lru_cache

remembered = lru_cache(maxsize=50_000)
"""For a function whose result depends on its arguments alone. Callers share the result, and must not change it."""
