"""Moves the bytes of a recommendation onto its files as another decision has left them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from self_evolve.recommend.change import Change, FileChange
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.removal import is_rename, lines_written, relies_on_link, taken_back
from self_evolve.skills.merge import Conflict, added_lines, merge
from self_evolve.skills.reading import read


def on_current_files(pending: Recommendation) -> Change:
    """Returns the same change to the files as they are now. Raises `Conflict` if it no longer fits, or has been made.

    Retiring or renaming a skill is decided for all that it holds, so neither fits a skill that has changed.
    """
    if pending.removes or is_rename(pending):
        raise Conflict
    *others, target = map(_on_current_file, pending.files)
    companions = tuple(one for one in others if one.original != one.content)
    if target.original == target.content and not (companions or target.links):
        raise Conflict
    return Change(target.path, target.original, target.content or b"", target.links, companions)


def without_undone(undone: Recommendation, applied: Sequence[Recommendation]) -> Iterator[Recommendation]:
    """Yields each change that was applied on top of the undone one, as if that had never been made.

    A heading, file or link that they shared thereby passes to the first of them, and goes with the last Undo.
    """
    shared = {gone.path: lines_written(gone.path, applied) for gone in undone.files}
    for later in applied:
        result = later
        for gone in undone.files:
            with suppress(Conflict):
                result = _without_file_change(result, undone, gone, shared[gone.path])
            if relies_on_link(later, undone, gone) and later.target == gone.path:
                result = replace(result, links=tuple(dict.fromkeys((*gone.links, *result.links))))
        if result != later:
            yield result


def _on_current_file(file: FileChange) -> FileChange:
    now = read(Path(file.path))
    content = merge(file.original, file.content, now, added_lines(file.original, now))
    stays = file.content is None and content is not None
    return FileChange(file.path, now, content, () if stays else file.links)


def _without_file_change(
    later: Recommendation, undone: Recommendation, gone: FileChange, shared: Collection[str]
) -> Recommendation:
    file = next((one for one in later.files if one.path == gone.path), None)
    if file is None or file.original is None or file.content is None or gone.original == file.original:
        return later
    original, content = (taken_back(gone, data, shared) for data in (file.original, file.content))
    if content is None or (original == content and file.original != file.content):
        return later
    links = file.links
    if original is None:
        links = tuple(dict.fromkeys((*gone.links, *links)))
        later = replace(later, made_folders=tuple(dict.fromkeys((*undone.made_folders, *later.made_folders))))
    if file.path == later.target:
        return replace(later, original=original, content=content, links=links)
    rebased = FileChange(file.path, original, content, links)
    return replace(later, companions=tuple(rebased if one == file else one for one in later.companions))
