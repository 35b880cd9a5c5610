"""Eval sets on disk: finding, checking and saving them."""

import json
import re
from pathlib import Path
from typing import Any

from self_evolve.errors import Problem
from self_evolve.prove.cases.cases import LONGEST_QUERY, Case
from self_evolve.text.excerpts import cleaned
from self_evolve.text.formats import json_value
from self_evolve.text.terms import folded

_LARGEST_FILE = 8 << 20
_INVOCATION_TYPES = ("explicit", "implicit", "contextual", "negative")
_EXPECTED = {"trigger": True, "no-trigger": False}
_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # As it is pasted from a chat.
_SHAPE = 'Use a JSON array of entries such as {"query": "export as PDF", "should_trigger": true}.'


def default_path(name: str) -> Path:
    return Path.cwd() / f"{Path(name).name}_trigger_eval.json"


def personal_path(name: str) -> Path:
    return Path.home() / ".selftune/eval-sets" / f"{Path(name).name}.json"


def find_eval_set(name: str, skill_folder: Path) -> Path | None:
    places = [
        default_path(name),
        personal_path(name),
        skill_folder / "evals/routing.json",
    ]
    found = next((path for path in places if path.is_file()), None)
    # Other tools keep other kinds of test under this name. One that a collection shares says whose each case is.
    common = ((skill_folder / "evals.json", b""), (skill_folder.parent / "evals.json", b'"expect_skill"'))
    return found or next(
        (path for path, sign in common if _is_eval_set(path, name) and sign in path.read_bytes()), None
    )


def read_eval_set(path: Path, name: str) -> list[Case]:
    """Returns the file's cases, labelled for the skill of that name."""
    if not path.is_file():
        raise Problem("FILE_NOT_FOUND", f"There is no eval set at {path}.", "`self-evolve eval generate` writes one.")
    if path.stat().st_size > _LARGEST_FILE:
        raise _invalid(path, "it is larger than 8 MiB")
    data = path.read_bytes()
    try:
        document = json_value(_FENCE.sub("", data.decode(json.detect_encoding(data))))
    except ValueError as error:
        raise _invalid(path, f"it is not JSON in Unicode ({error})") from error
    entries = document.get("cases", document.get("evals")) if isinstance(document, dict) else document
    if not isinstance(entries, list) or not entries:
        raise _invalid(path, "it holds no list of cases")
    by_query: dict[str, Case] = {}
    for number, entry in enumerate(entries, 1):
        case = _case(path, number, entry, name)
        if by_query.setdefault(" ".join(folded(case.query).split()), case).should_trigger != case.should_trigger:
            raise _invalid(path, f"entry {number} repeats an earlier query with the opposite label")
    return list(by_query.values())


def save_eval_set(path: Path, cases: list[Case], created_at: str) -> None:
    entries = [
        {
            "query": case.query,
            "should_trigger": case.should_trigger,
            "invocation_type": case.invocation_type,
            "source": "log" if case.origin == "history" else "synthetic",
            "created_at": created_at,
        }
        for case in cases
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(json.dumps(entries, indent=2, ensure_ascii=False) + "\n")


def _is_eval_set(path: Path, name: str) -> bool:
    try:
        return bool(read_eval_set(path, name))
    except Problem:
        return False


def _case(path: Path, number: int, entry: Any, name: str) -> Case:
    if not isinstance(entry, dict):
        raise _invalid(path, f"entry {number} is not an object")
    query = entry.get("query", entry.get("prompt"))
    label = entry.get("should_trigger", _EXPECTED.get(str(entry.get("expected")).strip().lower()))
    query = cleaned(query.encode(errors="replace").decode().replace("\xa0", " ")) if isinstance(query, str) else ""
    if not query:
        raise _invalid(path, f'entry {number} has no "query" text')
    if not isinstance(label, bool):
        raise _invalid(path, f'entry {number} needs "should_trigger": true or false, without quotes')
    kind = folded(str(entry.get("invocation_type") or "implicit")).strip().rstrip(".")
    if kind not in _INVOCATION_TYPES:
        raise _invalid(path, f'the "invocation_type" of entry {number} is none of {", ".join(_INVOCATION_TYPES)}')
    label = label and str(entry.get("expect_skill") or name).rpartition(":")[2] == name
    return Case(query[:LONGEST_QUERY], "eval-set", label, kind if label else "negative")


def _invalid(path: Path, cause: str) -> Problem:
    return Problem("INVALID_FLAG", f"The eval set {path} cannot be used: {cause}. No call was made.", _SHAPE)
