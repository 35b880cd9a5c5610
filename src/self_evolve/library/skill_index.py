"""Finds the skills that have a rule's words, so that no rule is held against every skill."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from self_evolve.library.catalog import Skill
from self_evolve.text.terms import vocabulary

_Places = dict[str, list[int]]


class SkillIndex:
    """An index of skills by their words. It returns skills in the order in which they were given."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        self._skills = skills

    def listed_with(self, terms: frozenset[str]) -> list[Skill]:
        """Returns the skills with any of the terms in their name or description."""
        places = {place for term in terms for place in self._in_listing.get(term, ())}
        return [self._skills[place] for place in sorted(places)]

    def written_with(self, terms: frozenset[str]) -> list[tuple[Skill, list[str]]]:
        """Returns the skills with any of the terms in their description or body, each with the terms that it has."""
        found: dict[int, list[str]] = defaultdict(list)
        for term in terms:
            for place in self._in_text.get(term, ()):
                found[place].append(term)
        return [(self._skills[place], found[place]) for place in sorted(found)]

    @cached_property
    def _in_listing(self) -> _Places:
        return _places(vocabulary(one.name.replace("_", " ")) | vocabulary(one.description) for one in self._skills)

    @cached_property
    def _in_text(self) -> _Places:
        return _places(vocabulary(one.description) | vocabulary(one.body) for one in self._skills)


def _places(vocabularies: Iterable[frozenset[str]]) -> _Places:
    found: _Places = defaultdict(list)
    for place, terms in enumerate(vocabularies):
        for term in terms:
            found[term].append(place)
    return found
