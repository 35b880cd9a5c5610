"""Finds applied changes that are no longer in their files, and renders them again on the text that is there now."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.library.coverage import says, written_in
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change, FileChange, text_of
from self_evolve.recommend.records import Recommendation
from self_evolve.skills import edit
from self_evolve.skills.differences import line_matcher
from self_evolve.skills.document import parse
from self_evolve.skills.reading import read
from self_evolve.store.database import Database


def overwritten_changes(db: Database, applied: Sequence[Recommendation]) -> dict[str, float]:
    """Returns since when each overwritten change has been missing, by id.

    That is the last time that the file was touched, so it may have been earlier.
    """
    library = cache(lambda project: Library(db, settings_store.load(db), project))
    found = {}
    for change in applied:
        with suppress(Problem, OSError):  # Its project cannot be reached.
            cut = [link for link in change.links if change.draft.reason.cause == "hidden" and not os.path.lexists(link)]
            if cut or (_is_overwritten(change, applied) and not _has_moved(change, library(change.project))):
                path = Path(cut[0] if cut else change.target or "")
                touched = next(filter(Path.exists, [path, *path.parents])).stat()
                found[change.id] = max(change.applied, touched.st_mtime, touched.st_ctime)
    return found


def was_absent(change: Recommendation, moment: float) -> bool:
    """Whether the change had been overwritten at that moment, and was not back yet."""
    return any(start <= moment and (end is None or moment < end) for start, end in change.overwritten)


def can_reapply(change: Recommendation) -> bool:
    with suppress(Problem):
        return bool(reapplied(change))
    return False


def reapplied(change: Recommendation) -> Change:
    """Returns the change that would put it back in the files as they are now. Raises if it no longer fits."""
    links = tuple(link for link in change.links if not os.path.lexists(link))
    old_name = next((one for one in change.companions if one.content is None and change.draft.form == "skill"), None)
    if old_name and (restored := read(Path(old_name.path))):
        if list(Path(old_name.path).parent.iterdir()) != [Path(old_name.path)]:
            raise Problem("CANNOT_EDIT", f"{old_name.path} has other files beside it.", "Rename it by hand.")
        gone = replace(old_name, original=restored, links=tuple(filter(os.path.islink, old_name.links)))
        return Change(change.target, None, edit.set_name(restored, change.draft.skill), links, (gone,))
    *companions, main = (_reapplied_to_file(file) for file in change.files if file.content is not None)
    changed = tuple(one for one in companions if one.content != one.original)
    return Change(main.path, main.original, main.content or b"", links, changed)


def _is_overwritten(change: Recommendation, applied: Sequence[Recommendation]) -> bool:
    """Whether the change is missing from its file. One that was reworded, or that a later change took out, is not."""
    now = read(Path(change.target or ""))
    if now == change.content or _is_present(change, now):
        return False
    later = (one for one in applied if one.target == change.target and one.applied > change.applied)
    return not any(_is_present(change, one.original) and not _is_present(change, one.content) for one in later)


def _has_moved(change: Recommendation, library: Library) -> bool:
    """Whether the person has renamed the skill, or put its rule elsewhere."""
    target = Path(change.target or "")
    is_elsewhere = written_in(change.draft.lines, library) not in (None, target)
    return is_elsewhere and not _is_old_line_back(change, read(target))


def _is_old_line_back(change: Recommendation, data: bytes | None) -> bool:
    """Whether a line that the change replaced is back. It resembles the new one, and must not pass for a rewording."""
    if not change.draft.replaced:
        return False
    before, after, now = (
        set(map(str.strip, text_of(one).splitlines())) for one in (change.original, change.content, data)
    )
    return bool((before - after) & now)


def _is_present(change: Recommendation, data: bytes | None) -> bool:
    if data is None:
        return False
    added = [line.lstrip("-*+ ") for _, _, new in _hunks(change.original, change.content) for line in new.split("\n")]
    added = [line for line in [*added, _added_description(change.original, change.content)] if line.strip()]
    added = [line for line in added if not line.startswith("#")] or added
    text = " ".join(f"{parse(data).description} {text_of(data)}".split())
    if not added:
        return data != change.original or change.original == change.content
    rules = change.draft.lines if change.draft.reason.kind in ("change", "reapply") else ()
    reworded = any(says(text_of(data), rule) for rule in rules)
    return (reworded and not _is_old_line_back(change, data)) or any(" ".join(line.split()) in text for line in added)


def _added_description(original: bytes | None, content: bytes) -> str:
    if original is None:
        return ""
    before, after = (parse(data).description.strip() for data in (original, content))
    return after.removeprefix(before).lstrip(". ")


def _hunks(original: bytes | None, content: bytes) -> Iterator[tuple[str, str, str]]:
    """Yields each difference in the body: the last line above it, the old text and the new."""
    old, new = ((parse(data).body or text_of(data)).splitlines() for data in (original or b"", content))
    for tag, start, end, new_start, new_end in line_matcher(old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            above = next(filter(str.strip, reversed(old[:start])), "")
            yield above, "\n".join(old[start:end]), "\n".join(new[new_start:new_end])


def _reapplied_to_file(file: FileChange) -> FileChange:
    now, content = read(Path(file.path)), file.content or b""
    if now in (file.original, content):
        return replace(file, original=now)
    if now is None:
        raise Problem("CANNOT_EDIT", f"{file.path} is gone.", "Put the file back.")
    edited = now
    if added := _added_description(file.original, content):
        extends = added != parse(content).description.strip()
        edited = edit.extend_description(edited, added) if extends else edit.set_description(edited, added)
    for above, old, new in _hunks(file.original, content):
        if old.strip():
            edited = edit.replace_text(edited, old, new)
        elif new.strip():
            edited = _inserted(edited, new, above)
    return replace(file, original=now, content=edited)


def _inserted(data: bytes, text: str, above: str) -> bytes:
    """Inserts the text below the line `above`.

    A section never goes there, since its heading would claim later lines.
    """
    first, *rest = filter(str.strip, text.split("\n"))
    if not first.startswith("#"):
        return edit.insert_lines(data, text, below=above)
    if rest and all(line.startswith("- ") for line in rest):
        return edit.add_bullets(data, [line.removeprefix("- ") for line in rest], first.lstrip("# "))
    return edit.insert_lines(data, text, below="")
