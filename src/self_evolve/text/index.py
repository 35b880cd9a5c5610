"""An inverted index over terms."""

from collections import defaultdict
from typing import Generic, TypeVar

Item = TypeVar("Item")


class TermIndex(Generic[Item]):
    """Finds the items that share a term with a text, so that nothing is compared with everything."""

    def __init__(self, most_per_term: int = 200) -> None:
        self._most_per_term = most_per_term
        self._items: list[Item] = []
        self._places: dict[str, list[int]] = defaultdict(list)

    def add(self, terms: frozenset[str], item: Item) -> None:
        for term in terms:
            self._places[term].append(len(self._items))
        self._items.append(item)

    def near(self, terms: frozenset[str]) -> list[Item]:
        places = {place for term in terms for place in self._places.get(term, [])[-self._most_per_term :]}
        return [self._items[place] for place in sorted(places)]
