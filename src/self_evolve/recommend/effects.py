"""Lists what Apply does to each path, and what Undo does."""

from typing import Literal

from msgspec import Struct

from self_evolve.recommend.change import Change, FileChange, diff
from self_evolve.recommend.records import Recommendation

Verb = Literal["create", "change", "delete", "link", "unlink"]

_OPPOSITES: dict[Verb, Verb] = {"create": "delete", "delete": "create", "link": "unlink", "unlink": "link"}


class Effect(Struct, frozen=True):
    verb: Verb
    path: str


class Reversal(Struct, frozen=True):
    effects: list[Effect]
    diff: str


def effects_of(recommendation: Recommendation) -> list[Effect]:
    """Returns what Apply does to each path. A file that only gains a link is itself left alone, and is not listed."""
    found = []
    for one in _files_target_first(recommendation):
        is_deleted = one.content is None
        if one.path and one.original != one.content:
            found.append(Effect("delete" if is_deleted else "create" if one.original is None else "change", one.path))
        found += [Effect("unlink" if is_deleted else "link", link) for link in one.links]
    return found


def reversal_of(recommendation: Recommendation) -> Reversal:
    """Returns what Undo does to each path, and its diff."""
    effects = [Effect(_OPPOSITES.get(one.verb, one.verb), one.path) for one in effects_of(recommendation)]
    backwards = (
        Change(one.path, one.content, one.original or b"", removes=one.original is None)
        for one in _files_target_first(recommendation)
    )
    return Reversal(effects, "".join(map(diff, backwards)))


def _files_target_first(recommendation: Recommendation) -> list[FileChange]:
    *others, target = recommendation.files
    return [target, *others]
