"""An inverted index over terms."""

from collections import defaultdict
from typing import Generic, TypeVar

Item = TypeVar("Item")


class TermIndex(Generic[Item]):
    """Finds the items that share a term with a text, so that nothing is compared with everything."""

    _MOST_PER_TERM = 200

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._places: dict[str, list[int]] = defaultdict(list)

    def add(self, terms: frozenset[str], item: Item) -> None:
        for term in terms:
            self._places[term].append(len(self._items))
        self._items.append(item)

    def near(self, terms: frozenset[str]) -> list[Item]:
        places = {place for term in terms for place in self._places.get(term, [])[-self._MOST_PER_TERM :]}
        return [self._items[place] for place in sorted(places)]
