"""Reads and edits a project's guard file. It is TOML with a guard on each line, so that Undo takes back just one."""

import json
import re
from collections.abc import Collection
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.guards.places import FILE, MOST_BYTES, tables_in
from self_evolve.guards.rules import Guard, require_valid
from self_evolve.skills.reading import read, read_regular
from self_evolve.text.sentences import one_line

BROKEN = "GUARD_FILE_BROKEN"
_HEADER = "# Guards for coding agents. Each takes effect for you once you have accepted it: self-evolve review\n"
_MOST_NAME_WORDS = 6


class Entries(Struct, frozen=True):
    guards: dict[str, Guard]
    faults: dict[str, str]
    """Why each of the other entries is no guard, by name."""


class Fault(Struct, frozen=True):
    """Why a file, or one entry of it, guards nothing."""

    message: str
    line: int | None = None


def entries_in(data: bytes | None, checked: Collection[Guard] = ()) -> Entries:
    """Raises if the file as a whole cannot be read. The guards in `checked` are known to be valid."""
    found = Entries({}, {})
    for name, table in _tables(data).items():
        try:
            guard = msgspec.convert(table, Guard)
            if guard not in checked:
                require_valid(guard)
            found.guards[name] = guard
        except (msgspec.ValidationError, Problem) as error:
            found.faults[name] = _shown(error)
    return found


def entries_of(root: str) -> Entries:
    return entries_in(read(Path(root, FILE).resolve()))


def faults_of(path: Path, checked: Collection[Guard] = ()) -> list[Fault]:
    """Returns what keeps the file's guards from working. The hook is silent about it, and lets the calls go ahead."""
    try:
        data = read_regular(path)
        faults = entries_in(data, checked).faults
    except OSError as error:
        return [Fault(_unreadable(error.strerror or "it cannot be opened"))]
    except Problem as problem:
        at = re.search(r"\(at line (\d+)", problem.message)
        return [Fault(problem.message, int(at[1]) if at else None)]
    too_long = [Fault("It is larger than 1 MiB, and the hook reads no further.")] * (len(data) > MOST_BYTES)
    return too_long + [
        Fault(f"`{_shown(name)}` is no valid guard, so it stops nothing: {why}", _line_of(data, name))
        for name, why in faults.items()
    ]


def with_guard(data: bytes | None, guard: Guard) -> bytes:
    """Returns the file with the guard, in place of one that stops the same calls. Every other line stays as it is."""
    guards = entries_in(data).guards
    if data and guard in guards.values():
        return data
    old = next((name for name, other in guards.items() if other.stops_the_same_as(guard)), None)
    name = old or _free_name(guard, set(_tables(data)))
    lines = _lines(_without(data, old) if data and old else data or _HEADER.encode())
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    # Below a `[table]`, a line would belong to that table.
    at = next((n for n, line in enumerate(lines) if line.lstrip().startswith("[")), len(lines))
    if at and not lines[at - 1].endswith(("\n", "\r")):
        lines[at - 1] += newline
    fields = ", ".join(f"{field} = {json.dumps(value, ensure_ascii=False)}" for field, value in guard.table.items())
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
    lines.insert(at, f"{key} = {{ {fields} }}{newline}")
    return _checked(_joined(lines, data), _tables(data) | {name: guard.table})


def without_guard(data: bytes | None, guard: Guard) -> bytes | None:
    """Returns the file without the guard, or None if nothing of the person's is left in it."""
    if data is None:
        return None
    for name in (name for name, other in entries_in(data).guards.items() if other == guard):
        data = _without(data, name)
    return None if "".join(_lines(data)).strip() in ("", _HEADER.strip()) else data


def name_for(guard: Guard) -> str:
    words = [*re.findall(r"[a-z0-9]+", (guard.command or guard.path).lower())[:_MOST_NAME_WORDS]]
    words += ["needs", *re.findall(r"[a-z0-9]+", guard.needs.lower())[-2:]] if guard.needs else []
    return "-".join(words) or "guard"


def _free_name(guard: Guard, taken: set[str]) -> str:
    names = (name_for(guard) + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def _without(data: bytes, name: str) -> bytes:
    lines, key = _lines(data), rf"""\s*["']?{re.escape(name)}["']?\s*"""
    kept, is_in_table = [], False
    for line in lines:
        if line.lstrip().startswith("["):
            is_in_table = bool(re.match(rf"\s*\[{key}\]", line))
        is_own = not line.lstrip().startswith("#") if is_in_table else re.match(rf"{key}(?:= *\{{|\.)", line)
        kept += [] if is_own else [line]
    return _checked(_joined(kept, data), {other: table for other, table in _tables(data).items() if other != name})


def _tables(data: bytes | None) -> dict[str, object]:
    try:
        return tables_in(data or b"")
    except (ValueError, RecursionError) as error:
        why = "it is not UTF-8 text" if isinstance(error, UnicodeError) else _shown(error)
        raise Problem(BROKEN, _unreadable(why), "Correct the file, then run the command again.") from error


def _unreadable(why: str) -> str:
    return f"{FILE} cannot be read, so none of its guards is in force: {why}."


def _shown(said: object) -> str:
    from self_evolve.text.excerpts import cleaned

    return one_line(cleaned(str(said)), 200)


def _line_of(data: bytes, name: str) -> int | None:
    start = re.compile(rf"""[\s\[]*["']?{re.escape(name)}["']?\s*[=.\]]""")
    return next((number for number, line in enumerate(_lines(data), 1) if start.match(line)), None)


def _encoding(data: bytes | None) -> tuple[bytes, str]:
    marks = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
    return next(((mark, name) for mark, name in marks.items() if (data or b"").startswith(mark)), (b"", "utf-8"))


def _lines(data: bytes) -> list[str]:
    mark, encoding = _encoding(data)
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", data.removeprefix(mark).decode(encoding))


def _joined(lines: list[str], like: bytes | None) -> bytes:
    mark, encoding = _encoding(like)
    return mark + "".join(lines).encode(encoding)


def _checked(edited: bytes, expected: dict[str, object]) -> bytes:
    try:
        if tables_in(edited) == expected:
            return edited
    except ValueError:
        pass
    raise Problem("CANNOT_EDIT", f"{FILE} is laid out in a way that cannot be edited safely.", "Edit it by hand.")
