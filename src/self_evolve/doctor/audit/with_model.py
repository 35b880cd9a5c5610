"""Has a model look for contradictions and stale statements. A finding counts only if its quotes are in the files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.repository import Repository
from self_evolve.doctor.audit.results import Result, quoted, result
from self_evolve.doctor.audit.tasks import Tasks
from self_evolve.library.rules import wording
from self_evolve.models.prompts import answer_as, build_prompt, valid_items
from self_evolve.text.excerpts import cleaned
from self_evolve.text.paths import short_path
from self_evolve.text.scrub import scrub
from self_evolve.text.sentences import one_line

_MOST_CHARACTERS = 120_000
_AROUND_THE_FILES = 4000
_MOST_NAMES = 400
_FEWEST_WORDS = 2
_MOST_FINDINGS = 20


class _Quote(Struct, frozen=True):
    file: int
    line: int
    text: str


class _Claim(Struct, frozen=True):
    kind: Literal["contradiction", "stale"]
    quote: _Quote
    reason: str
    fix: str
    other: _Quote | None = None
    evidence: str = ""
    """A path or task of the repository."""


class _Answer(Struct):
    findings: list[Any]


def read_by_a_model(audit: Audit, run: Run) -> list[Result]:
    """Makes one call, or more if the files do not fit in one."""
    documents = [
        one for one in audit.top_documents if one.is_prose and one.kind in ("shared", "personal", "user", "unread")
    ]
    room = min(_MOST_CHARACTERS, run.prompt_room() or _MOST_CHARACTERS) - _AROUND_THE_FILES
    facts = _facts(audit.repository, room // 5)
    found: list[Result] = []
    for batch in _batches(documents, room - sum(len(name) + 4 for name in facts)):
        files = [
            {"file": number, "name": _name(documents[number - 1], audit), "lines": "\n".join(lines)}
            for number, lines in batch.items()
        ]
        answer = answer_as(
            _Answer, run.ask(build_prompt(__package__, "auditor", {"repository": facts, "files": files}), "strong")
        )
        for claim in valid_items(_Claim, answer.findings)[:_MOST_FINDINGS]:
            found += _verified(claim, documents, facts)
    return found


def _facts(repository: Repository | None, room: int) -> list[str]:
    """Returns the repository's tasks, then its files, the outermost first."""
    if repository is None:
        return []
    tasks = Tasks(repository)
    facts = [
        f"{kind} task: {name}" for kind in ("package", "make", "just", "mise") for name in sorted(tasks.of(kind) or ())
    ]
    parts = {"/".join(name.split("/")[:3]) for name in repository.files}
    facts += sorted(parts, key=lambda name: (name.count("/"), name))
    kept = []
    for fact in facts[:_MOST_NAMES]:
        if (room := room - len(fact) - 4) > 0:
            kept.append(scrub(fact))
    return kept


def _batches(documents: Sequence[Document], room: int) -> Iterator[dict[int, list[str]]]:
    batch: dict[int, list[str]] = {}
    size = 0
    for number, document in enumerate(documents, 1):
        for place, line in enumerate(_scrubbed_lines(document), 1):
            shown = f"{place}: {line[:1000]}"
            if batch and size + len(shown) > room:
                yield batch
                batch, size = {}, 0
            if line.strip():
                batch.setdefault(number, []).append(shown)
                size += len(shown) + 4
    if batch:
        yield batch


def _scrubbed_lines(document: Document) -> list[str]:
    """Scrubs the text whole, since a secret may span lines. The numbers below one may then be off."""
    return scrub(document.text).split("\n")


def _name(document: Document, audit: Audit) -> str:
    inside = document.folder and document.path.is_relative_to(document.folder)
    name = (
        document.path.relative_to(document.folder)
        if inside and document.folder
        else Path(short_path(str(document.path)))
    )
    return f"{name.as_posix()} ({'for all projects' if document.folder is None else document.kind})"


def _verified(claim: _Claim, documents: Sequence[Document], facts: Sequence[str]) -> Iterator[Result]:
    first, second = _found(claim.quote, documents), _found(claim.other, documents) if claim.other else None
    is_shown = claim.kind == "stale" and claim.evidence in facts
    if first is None or first == second or not (second or is_shown):
        return
    (document, number), reason = first, one_line(cleaned(claim.reason), 300)
    if second and claim.other:
        place = f"line {second[1]}" + ("" if second[0] is document else f" of {second[0].path}")
        against = f"{place}: {quoted(claim.other.text)}"
    else:
        against = f"`{claim.evidence}`"
    message = f"{quoted(claim.quote.text)} does not fit {against}. The model's reason: {reason}"
    code = "CONTRADICTION" if claim.kind == "contradiction" else "STALE_STATEMENT"
    related = (str(second[0].path),) if second else ()
    yield result(code, "note", document, number, message, one_line(cleaned(claim.fix), 200), related=related)


def _found(quote: _Quote, documents: Sequence[Document]) -> tuple[Document, int] | None:
    """Returns the line with the quoted words that is nearest to the one that the model names."""
    words = wording(quote.text)
    if not 0 < quote.file <= len(documents) or len(words) < _FEWEST_WORDS:
        return None
    document, wanted = documents[quote.file - 1], f" {' '.join(words)} "
    numbers = [n for n, line in enumerate(document.text.split("\n"), 1) if wanted in f" {' '.join(wording(line))} "]
    return (document, min(numbers, key=lambda number: abs(number - quote.line))) if numbers else None
