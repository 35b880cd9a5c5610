"""Finds the lessons whose lines the person has deleted, in the editor or from their file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from self_evolve.control.git import run_git
from self_evolve.errors import Problem
from self_evolve.recommend.edits import SharedLessons
from self_evolve.recommend.records import Recommendation
from self_evolve.team.format import Entry, entries_in

_ADDED_ID = re.compile(r'^\+.*"id": "([\w-]+)"', re.MULTILINE)


def deleted_lines(
    shares: Sequence[Recommendation], path: Path, root: Path, in_file: Sequence[Entry] | None
) -> Iterator[tuple[str, str]]:
    """Yields each lesson's id, and that of the share which had its line. `in_file` is None if there is no file."""
    for share in shares:
        if share.hand_edit == "held" and (edit := share.draft.edit_of(SharedLessons)):
            with suppress(Problem):
                yield from ((name, share.id) for name in set(edit.shared) - _ids(share.content))
    if last := max((one for one in shares if one.state == "applied"), key=lambda one: one.applied, default=None):
        with suppress(Problem):
            yield from ((name, last.id) for name in _deleted_since(last, path, root, in_file))


def _deleted_since(written: Recommendation, path: Path, root: Path, in_file: Sequence[Entry] | None) -> set[str]:
    """A line that only other branches have had is not deleted: this checkout is older."""
    if in_file is None:
        commit = _log(root, path, "-1", "--diff-filter=AM", "--format=%H").strip()
        done = run_git(root, "show", f"{commit}:./{path.relative_to(root).as_posix()}") if commit else None
        return (_ids(written.content) - _ids(done.stdout)) & _ever_added(root, path, "HEAD") if done else set()
    missing = _ids(written.content) - {one.id for one in in_file}
    return missing and missing - (_ever_added(root, path, "--all", "--reflog") - _ever_added(root, path, "HEAD"))


def _ids(content: bytes) -> set[str]:
    return {one.id for one in entries_in(content)[0]}


def _ever_added(root: Path, path: Path, *revisions: str) -> set[str]:
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--format=")
    return set(_ADDED_ID.findall(_log(root, path, "--patch", "-m", *plain, *revisions)))


def _log(root: Path, path: Path, *arguments: str) -> str:
    done = run_git(root, "log", "--no-show-signature", *arguments, "--", str(path))
    return done.stdout.decode(errors="replace") if done else ""
