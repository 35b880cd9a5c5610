"""Ids for the shell to complete, each with its title."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from self_evolve.errors import Problem
from self_evolve.text.sentences import one_line

Completions = list[tuple[str, str]]

_MOST = 50


def recommendations(*states: str) -> Callable[[str], Completions]:
    """Returns a completer of the recommendations in those states, or in any if none is named."""

    def complete(incomplete: str) -> Completions:
        from self_evolve.workflows.inbox import inbox

        with suppress(Problem):
            items = (item for item in inbox(everything=True) if not states or item.state in states)
            return _starting_with(incomplete, ((item.id, item.title) for item in items))
        return []

    return complete


def lessons(incomplete: str) -> Completions:
    from self_evolve.workflows.inspect import eligibility

    with suppress(Problem):
        return _starting_with(incomplete, ((lesson.id, lesson.title) for lesson in eligibility()))
    return []


def _starting_with(incomplete: str, titled: Iterable[tuple[str, str]]) -> Completions:
    """Returns the matching ids. A title keeps only its words, because zsh evaluates what it is given."""
    found = [(name, title) for name, title in titled if name.startswith(incomplete)][:_MOST]
    return [(name, one_line(re.sub(r"[^\w .,-]", "", title), 60)) for name, title in found]
