"""Notices that an applied change is no longer in its file, and makes it again on the text that is there now."""

import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from msgspec.structs import replace

from self_evolve.apply import files
from self_evolve.errors import Problem
from self_evolve.recommend.change import Change, text_of
from self_evolve.recommend.coverage import says
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from self_evolve.store.recommendations import FileChange, Recommendation


def is_overwritten(change: Recommendation, applied: Sequence[Recommendation]) -> bool:
    """Not if the person has reworded it, if a later change took it out, or if its project cannot be reached."""
    try:
        now = files.read(Path(change.target or ""))
    except Problem:
        return False
    if now == change.content or _is_in(change, now):
        return False
    later = (one for one in applied if one.target == change.target and one.applied > change.applied)
    return not any(_is_in(change, one.original) and not _is_in(change, one.content) for one in later)


def made_again(change: Recommendation) -> Change:
    """Raises if it no longer fits."""
    *companions, main = (_redone(file) for file in change.files if file.content is not None)
    links = tuple(link for link in change.links if not os.path.lexists(link))
    changed = tuple(one for one in companions if one.content != one.original)
    return Change(main.path, main.original, main.content or b"", links, changed)


def _is_in(change: Recommendation, data: bytes | None) -> bool:
    if data is None:
        return False
    added = [line.lstrip("-*+ ") for _, _, new in _hunks(change.original, change.content) for line in new.split("\n")]
    added = [line for line in [*added, _added_description(change.original, change.content)] if line.strip()]
    added = [line for line in added if not line.startswith("#")] or added
    text = " ".join(f"{parse(data).description} {text_of(data)}".split())
    if not added:
        return data != change.original or change.original == change.content
    reworded = any(says(text_of(data), line) for line in change.draft.lines if change.draft.kind == "change")
    return reworded or any(" ".join(line.split()) in text for line in added)


def _added_description(original: bytes | None, content: bytes) -> str:
    if original is None:
        return ""
    before, after = (parse(data).description.strip() for data in (original, content))
    return after.removeprefix(before).lstrip(". ")


def _hunks(original: bytes | None, content: bytes) -> Iterator[tuple[str, str, str]]:
    """Of the body: the last line above the place, the old text and the new."""
    old, new = ((parse(data).body or text_of(data)).splitlines() for data in (original or b"", content))
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            above = next(filter(str.strip, reversed(old[:start])), "")
            yield above, "\n".join(old[start:end]), "\n".join(new[new_start:new_end])


def _redone(file: FileChange) -> FileChange:
    now, content = files.read(Path(file.path)), file.content or b""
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
    """A section never goes between two lines, where its heading would claim those below it."""
    first, *rest = filter(str.strip, text.split("\n"))
    if not first.startswith("#"):
        return edit.insert_lines(data, text, below=above)
    if rest and all(line.startswith("- ") for line in rest):
        return edit.add_bullets(data, [line.removeprefix("- ") for line in rest], first.lstrip("# "))
    return edit.insert_lines(data, text, below="")
