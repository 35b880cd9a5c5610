"""What the project's history says of its instructions: lines that lead to failures, and rules that get repeated."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.cues import is_example
from self_evolve.doctor.audit.mentions import commands_in, paths_in
from self_evolve.doctor.audit.results import Result, line_repair, quoted, result
from self_evolve.history.exchanges import Exchange
from self_evolve.history.reread import sessions_again
from self_evolve.history.store import turns
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED, Lesson, current_lessons
from self_evolve.learn.offline.error_lines import Incident
from self_evolve.learn.offline.failures import RecurringFailure, recurring_failures
from self_evolve.library.rules import lines_saying, wording
from self_evolve.recommend import holds
from self_evolve.recommend.mends import mended_lines
from self_evolve.skills.reading import is_there
from self_evolve.text import causes, shell
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import counted

_MOST_SESSIONS = 200
_NOT_THE_LINES_FAULT = (causes.RED_TEST, causes.UNKNOWN, causes.WRONG_ENDPOINT)
_OFTEN = 1 / 3


class Repeated(Struct, frozen=True):
    lesson: Lesson
    quote: str
    """The words of the line that a model found to say it, or ""."""


class History(Struct, frozen=True):
    root: Path | None = None
    sessions: Sequence[Sequence[Exchange]] = ()
    repeated: Sequence[Repeated] = ()


def history_of(run: Run, project: Project) -> History:
    """Reads the project's latest synced sessions again. It stores nothing."""
    latest = turns.latest_sessions(run.db, project.id, run.window, _MOST_SESSIONS)
    sessions = list(sessions_again(run, [(project.id, session) for session in latest]))
    lessons = [one for one in current_lessons(run.db, run.settings) if one.kind != "failure" and one.ready]
    notes = holds.of_lessons(run.db, [lesson.id for lesson in lessons])
    here = (one for one in lessons if project.id in one.projects and one.sessions)
    repeated = [Repeated(one, notes[one.id].quote if one.id in notes else "") for one in here]
    return History(Path(project.root), sessions, repeated)


def failing_lines(audit: Audit, history: History) -> Iterator[Result]:
    exchanges = [exchange for session in history.sessions for exchange in session]
    documents = [one for one in audit.top_documents if one.is_prose and one.kind != "unread"]
    for failure in recurring_failures(exchanges, history.root) if documents else ():
        if len(failure.incidents) >= OBSERVATIONS_NEEDED and len(_sessions(failure.incidents)) >= SESSIONS_NEEDED:
            for document in documents:
                yield from _mendable(document, failure) or _ordering_it(document, failure, history)


def repeated_by_the_person(audit: Audit, history: History) -> Iterator[Result]:
    for one in history.repeated:
        for document in (document for document in audit.top_documents if audit.readers(document)):
            if number := _line_of(document, one):
                times = f"{counted(one.lesson.observations, 'time')} in {counted(one.lesson.sessions, 'session')}"
                message = (
                    f"You have had to say this {times}, though it is written here: {quoted(document.line(number))}"
                )
                fix = f"Unless the line is newer than that, see what would help: self-evolve draft {one.lesson.id}"
                yield result("STILL_CORRECTED", "note", document, number, message, fix)
                break


def _line_of(document: Document, repeated: Repeated) -> int:
    """Returns the line that drafting found to say the rule, or else one that says all of it, or 0."""
    if not (words := " ".join(wording(repeated.quote))):
        return next((one.line for one in lines_saying(repeated.lesson.title, {document.path: document.text})), 0)
    return next((line.number for line in document.lines if words in " ".join(wording(line.text))), 0)


def _mendable(document: Document, failure: RecurringFailure) -> list[Result]:
    """Returns a finding on the line that causes the failure, if what the agent then did shows how to mend it."""
    lines = document.text.split("\n")
    mended = mended_lines(lines, failure.fix) if failure.fix else {}
    numbered = {number: mended[line] or None for number, line in enumerate(lines, 1) if line in mended}
    if not (failure.fix and numbered):
        return []
    number = next((number for number, line in numbered.items() if line is None), lines.index(next(iter(mended))) + 1)
    message = f"{_count(failure.fix.old, failure.incidents)} Then `{failure.fix.new}` worked."
    repair = line_repair(f"Mend {document.path.name}: {failure.advice}", document, numbered)
    return [result("FAILING_LINE", "warning", document, number, cleaned(message), failure.advice, repair=repair)]


def _ordering_it(document: Document, failure: RecurringFailure, history: History) -> list[Result]:
    """Returns a finding on the first line that gives a path or command which keeps failing."""
    fix = failure.fix
    if fix and any(fix.new in line and fix.old in line for line in document.text.split("\n")):
        return []  # The file has the way out.
    is_of_a_path = failure.incidents[0].cause.kind == causes.MISSING_PATH
    number, message = next((_with_path if is_of_a_path else _with_command)(document, failure, history), (0, ""))
    advice = failure.advice or "Correct the line, or say what has to be done first."
    return [result("FAILING_LINE", "warning", document, number, cleaned(message), advice)] if number else []


def _with_path(document: Document, failure: RecurringFailure, history: History) -> Iterator[tuple[int, str]]:
    missing = {one.subject for one in failure.incidents if history.root and not is_there(history.root / one.subject)}
    for mention in paths_in(document):
        if mention.written.rstrip("/") in missing and not mention.need_not_exist:
            yield mention.line, _count(mention.written, failure.incidents)


def _with_command(document: Document, failure: RecurringFailure, history: History) -> Iterator[tuple[int, str]]:
    first = failure.incidents[0]
    failing = _mostly_failing(failure, history) if first.cause.kind not in _NOT_THE_LINES_FAULT else {}
    # A line is not to blame for an option that the agent added.
    refused = set(first.subject.split()[-1:] if first.cause.kind == causes.UNKNOWN_USAGE else ())
    for line in document.lines if failing else ():
        for words in commands_in(line):
            command = " ".join(words)
            if (
                (head := shell.head(command)) in failing
                and refused <= set(words)
                and not is_example(line.text, command)
            ):
                yield line.number, _count(head, failing[head])


def _mostly_failing(failure: RecurringFailure, history: History) -> Mapping[str, Sequence[Incident]]:
    """Returns the failures by command, for those that failed so in a good part of the sessions that ran them."""
    found = {}
    for head in dict.fromkeys(one.head for one in failure.incidents if one.head):
        incidents = [one for one in failure.incidents if one.head == head]
        ran = sum(any(head in step.subject for one in session for step in one.steps) for session in history.sessions)
        if len(incidents) >= OBSERVATIONS_NEEDED and len(_sessions(incidents)) >= max(SESSIONS_NEEDED, _OFTEN * ran):
            found[head] = incidents
    return found


def _count(name: str, incidents: Sequence[Incident]) -> str:
    times = f"{counted(len(incidents), 'time')} in {counted(len(_sessions(incidents)), 'session')}"
    return f"`{name}` failed {times} ({incidents[0].cause.kind})."


def _sessions(incidents: Sequence[Incident]) -> set[str]:
    return {one.exchange.session for one in incidents}
