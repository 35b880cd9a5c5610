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
_EXPECTED = {
    **dict.fromkeys(("trigger", "should-trigger", "true", "yes"), True),
    **dict.fromkeys(("no-trigger", "not-trigger", "should-not-trigger", "false", "no", "none"), False),
}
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
        skill_folder / "evals/trigger-fixtures.json",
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
    entries = _first_of(document, "cases", "evals", "queries") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not entries:
        raise _invalid(path, "it holds no list of cases")
    by_query: dict[str, Case] = {}
    for number, entry in enumerate(entries, 1):
        case = _case(path, number, entry, name)
        if by_query.setdefault(" ".join(folded(case.query).split()), case).should_trigger != case.should_trigger:
            raise _invalid(path, f"entry {number} repeats an earlier query with the opposite label")
    return list(by_query.values())


def save_eval_set(path: Path, cases: list[Case], created_at: str) -> None:
    # Numbers stand for the families, which may be sessions' ids.
    numbers = {family: n for n, family in enumerate(dict.fromkeys(case.family for case in cases), 1) if family}
    entries = [
        {
            "query": case.query,
            "should_trigger": case.should_trigger,
            "invocation_type": case.invocation_type,
            "source": "log" if case.origin == "history" else "synthetic",
            "created_at": created_at,
            **({"family": numbers[case.family]} if case.family else {}),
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
    query, label = _first_of(entry, "query", "prompt", "q"), entry.get("should_trigger")
    if label is None and (expected := _first_of(entry, "expected", "expect")) is not None:
        label = _EXPECTED.get(re.sub(r"[\W_]+", "-", folded(str(expected))).strip("-"), expected == name or None)
        if label is None:
            raise _invalid(path, f'entry {number} must expect "trigger" or "no-trigger"')
    query = cleaned(query.encode(errors="replace").decode().replace("\xa0", " ")) if isinstance(query, str) else ""
    if not query:
        raise _invalid(path, f'entry {number} has no "query" text')
    if not isinstance(label, bool):
        raise _invalid(path, f'entry {number} needs "should_trigger": true or false, without quotes')
    kind = folded(str(entry.get("invocation_type") or "implicit")).strip().rstrip(".")
    if kind not in _INVOCATION_TYPES:
        raise _invalid(path, f'the "invocation_type" of entry {number} is none of {", ".join(_INVOCATION_TYPES)}')
    label = label and str(entry.get("expect_skill") or name).rpartition(":")[2] == name
    family = str(_first_of(entry, "family", "seed") or "").strip()
    return Case(query[:LONGEST_QUERY], "eval-set", label, kind if label else "negative", family=family)


def _first_of(fields: dict[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if name in fields), None)


def _invalid(path: Path, cause: str) -> Problem:
    return Problem("INVALID_FLAG", f"The eval set {path} cannot be used: {cause}. No call was made.", _SHAPE)
