"""The files in `.self-evolve/team/`, one for each person. Each may hold anything, and is checked as it is read."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.models.prompts import valid_items
from self_evolve.skills.reading import matching, read_regular
from self_evolve.text.excerpts import cleaned
from self_evolve.text.formats import lenient_json
from self_evolve.text.scrub import has_secret, scrub
from self_evolve.text.sentences import counted
from self_evolve.text.visible import spelled_out, without_controls

FOLDER = Path(".self-evolve", "team")
FORMAT = 1
MOST_LESSONS, LONGEST_RULE = 200, 600
_MOST_FILES, _MOST_BYTES = 500, 256 * 1024
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)

_Count = Annotated[int, Meta(ge=1, le=100_000)]
_Month = Annotated[str, Meta(pattern=r"\A(?:\d{4}-\d\d)?\Z")]
_Name = Annotated[str, Meta(pattern=r"\A[\w-]{0,40}\Z")]


class Entry(Struct, frozen=True, omit_defaults=True):
    """One lesson of one person. Fields that a later release adds are ignored."""

    rule: Annotated[str, Meta(min_length=1, max_length=LONGEST_RULE)]
    kind: Literal["correction", "routine", "failure"]
    times: _Count
    sessions: _Count
    first: _Month = ""
    last: _Month = ""
    status: Literal["", "written", "applied", "rejected"] = ""
    outcome: Literal["", "helped", "not-helping", "worse"] = ""
    fix: tuple[str, str, str] | None = None
    """For a failure: the kind of fix, what failed and what worked. Both stand in the rule too."""
    id: _Name = ""
    machine: _Name = ""
    """A name for the machine that wrote it, so that sharing from one machine keeps another's lessons."""


class Team(Struct, frozen=True):
    entries: dict[str, list[Entry]]
    """By person, which is the file's name without its extension."""
    problems: list[str]


def read_team(root: Path) -> Team:
    """Reads every file, and scrubs its rules. One that cannot be used is named, and costs no other."""
    paths, team = matching(root / FOLDER, "*.json"), Team({}, [])
    if len(paths) > _MOST_FILES:
        team.problems.append(f"{root / FOLDER} has {len(paths):,} files. Only the first {_MOST_FILES} were read.")
    for path in paths[:_MOST_FILES]:
        try:
            entries, left_out = entries_in(_bytes_of(path))
        except Problem as problem:
            team.problems.append(f"Skipped {spelled_out(scrub(str(path)))}. {problem.message} {problem.suggestion}")
        else:
            team.entries[path.stem] = [_tidied(replace(one, rule=cleaned(one.rule))) for one in entries]
            if left_out:
                team.problems.append(f"Left out {counted(left_out, 'lesson')} of {path}: invalid, or past the limit.")
    return team


def entries_in(data: bytes) -> tuple[list[Entry], int]:
    """Returns the valid entries, and the number of the others. Raises if it is no team file of this format."""
    text = data.decode("utf-8-sig", errors="replace")
    if _CONFLICT.search(text):
        raise _unusable("It has a merge conflict.", "Resolve it, or have its owner delete it and share again.")
    document: Any = lenient_json(text)
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is int and version > FORMAT:
        raise _unusable(f"It is in format {version}, from a newer release.", "Upgrade self-evolve.")
    if version != FORMAT or not isinstance(document.get("lessons"), list):
        raise _unusable("It is not a team file.", "Have its owner delete it and share again.")
    valid = valid_items(Entry, document["lessons"][:MOST_LESSONS])
    entries = [_tidied(one) for one in valid if one.sessions <= one.times and _is_plain(one.rule)]
    return entries, len(document["lessons"]) - len(entries)


def file_with(entries: Sequence[Entry]) -> bytes:
    """Returns the file, with a line for each lesson, so that a diff shows which have changed."""
    lines = ",\n".join(f"  {json.dumps(msgspec.to_builtins(one), ensure_ascii=False)}" for one in entries)
    return "\n".join(filter(None, [f'{{"format": {FORMAT}, "lessons": [', lines, "]}\n"])).encode()


def _bytes_of(path: Path) -> bytes:
    if not path.stem.isprintable() or has_secret(path.stem):
        raise _unusable("Its name is not a person's.", "Have its owner delete it and share again.")
    if os.path.islink(path):  # noqa: PTH114
        raise _unusable("It is a link.", "Put the file itself there.")
    try:
        data = read_regular(path)
    except OSError as error:
        raise _unusable(f"It cannot be read: {error.strerror}.", "Make it an ordinary, readable file.") from error
    if len(data) > _MOST_BYTES:
        raise _unusable(f"It is larger than {_MOST_BYTES // 1024} KiB.", "Have its owner share fewer lessons.")
    return data


def _is_plain(rule: str) -> bool:
    return bool(rule.strip()) and without_controls(rule) == rule and not re.search(r"[\n\r\ud800-\udfff]", rule)


def _tidied(entry: Entry) -> Entry:
    """Drops a fix that says more than the rule, which is all that a reader is shown."""
    is_shown = entry.fix and all(side and f"`{side}`" in entry.rule for side in entry.fix[1:])
    return replace(entry, rule=entry.rule.strip(), fix=entry.fix if is_shown else None)


def _unusable(cause: str, step: str) -> Problem:
    return Problem("BAD_TEAM_FILE", cause, step)
