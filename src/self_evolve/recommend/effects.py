"""Lists what Apply does to each path, and what Undo does."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.recommend.change import Change, FileChange, diff
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.removal import reverse_files

Verb = Literal["create", "change", "delete", "link", "unlink"]


class Effect(Struct, frozen=True):
    verb: Verb
    path: str


class Reversal(Struct, frozen=True):
    effects: list[Effect]
    diff: str
    exact: bool
    """Whether every file gets the bytes that it had before Apply. Otherwise later edits stay."""
    refusal: str = ""
    """Why Undo would refuse, and what to do. The effects and diff are then those on the files as Apply left them."""


def effects_of(recommendation: Recommendation) -> list[Effect]:
    """Returns what Apply does to each path. A file that only gains a link is itself left alone, and is not listed."""
    *others, target = recommendation.files
    return [effect for one in (target, *others) for effect in _effects(one, unlinks=one.content is None)]


def reversal_now(recommendation: Recommendation, applied: Sequence[Recommendation]) -> Reversal:
    """Returns what Undo would do to the files as they are now."""
    try:
        return reversal_of(recommendation, reverse_files(recommendation, applied))
    except Problem as problem:
        backwards = [FileChange(one.path, one.content, one.original, one.links) for one in recommendation.files]
        return replace(reversal_of(recommendation, backwards), refusal=f"{problem.cause} {problem.suggestion}")


def reversal_of(recommendation: Recommendation, backwards: Sequence[FileChange]) -> Reversal:
    """Returns the effects and the diff of what `reverse_files` returned."""
    *others, target = zip(recommendation.files, backwards, strict=True)
    pairs = [target, *others]
    changes = (Change(one.path, one.original, one.content or b"", removes=one.content is None) for _, one in pairs)
    return Reversal(
        [effect for made, one in pairs for effect in _effects(one, unlinks=made.content is not None)],
        "".join(map(diff, changes)),
        exact=all(one.content == made.original for made, one in pairs),
    )


def _effects(file: FileChange, *, unlinks: bool) -> list[Effect]:
    verb: Verb = "delete" if file.content is None else "create" if file.original is None else "change"
    own = [Effect(verb, file.path)] if file.path and file.original != file.content else []
    return own + [Effect("unlink" if unlinks else "link", link) for link in file.links]
