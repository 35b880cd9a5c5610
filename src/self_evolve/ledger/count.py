"""Turns the ledgers' lines into evidence and drafts, for `log`, `learn` and `work`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from self_evolve.control import blockers
from self_evolve.control.project_identity import register
from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import current_lessons
from self_evolve.ledger import folder, legacy, reported
from self_evolve.ledger.counted import Line, cleaned_topic, counted_lines, mark_lines
from self_evolve.ledger.inbox import draft_topics, message_or_raise, notice_draft_files
from self_evolve.ledger.lines import LONGEST_LINE, lines_of, malformed_line_numbers, non_utf8_line_numbers
from self_evolve.ledger.places import LOG
from self_evolve.ledger.roots import ledger_roots
from self_evolve.recommend.support import withdraw_unsupported
from self_evolve.store.database import Database
from self_evolve.text.sentences import listed

_MOST_NAMED = 5


def count_ledgers(run: Run, *, only: str | None = None, include_purged: bool = False) -> list[str]:
    """Counts each included project's ledgers, drafts the ready topics, and returns what could not be read.

    `only` names one project. `include_purged` also counts the lines from before a purge.
    """
    roots: dict[str, list[Path]] = defaultdict(list)
    with run.storing():
        for root in ledger_roots(run.db):
            roots[register(run.db, str(root)).id].append(root)
    problems: list[str] = []
    topics: dict[str, dict[str, list[Line]]] = {}
    for project in (project for project in run.included_projects() if only in (None, project.id)):
        if roots[project.id] or evidence.reported(run.db, project.id):
            topics[project.id] = _count_project(run, project, roots[project.id], problems, include_purged)
    if topics:
        with run.storing():
            withdraw_unsupported(run.db, current_lessons(run.db, run.settings))
            if only is None:  # A reader in another process may be about to support a lesson that has no evidence.
                evidence.drop_unsupported(run.db)
    problems += notice_draft_files(run, include_purged=include_purged)
    if not (only and blockers.stops(run.settings)):
        for project_id, own in topics.items():
            draft_topics(run, project_id, own)
    return list(dict.fromkeys(problems))


def lines_since_purge(db: Database, project: Project, lines: Sequence[Line]) -> list[Line]:
    """Returns the lines that were added after the last purge, or that an explicit `learn` has brought back."""
    stored = {one.origin for one in evidence.reported(db, project.id)}
    return [line for line in lines if line.mark.at > project.purged_at or line.mark.id in stored]


def notes_on_unreadable_lines(root: Path) -> list[str]:
    data, form, notes = folder.read(root / LOG) or b"", "- YYYY-MM-DD | topic | area | summary", []
    if named := _line_numbers_in_words(malformed_line_numbers(data, cleaned_topic)):
        limit = f"has at most {LONGEST_LINE:,} characters, and " if max(map(len, lines_of(data))) > LONGEST_LINE else ""
        notes.append(f"Not counted in {root / LOG}: line {named}. An entry {limit}reads: {form}")
    if named := _line_numbers_in_words(non_utf8_line_numbers(data)):
        notes.append(f"Not UTF-8 in {root / LOG}: line {named}. Type its accents again, and save the file as UTF-8.")
    return notes


def _line_numbers_in_words(lines: Iterable[int]) -> str:
    numbers = [*map(str, islice(lines, _MOST_NAMED + 1))]
    return listed([*numbers[:_MOST_NAMED], *(["others"] if numbers[_MOST_NAMED:] else [])]) if numbers else ""


def _count_project(
    run: Run, project: Project, roots: list[Path], problems: list[str], include_purged: bool
) -> dict[str, list[Line]]:
    lines: list[Line] = []
    # One transaction, so that of two counts at once the later reading is the one that is stored.
    with run.storing():
        for root in roots:
            try:
                mark_lines(run.db, project.id, root)
                with suppress(Problem):  # A project that cannot be written to is counted where its files are.
                    legacy.migrate(root)
                    if (root / LOG).exists():
                        folder.prepare(root)
                lines += counted_lines(run.db, project.id, root)
                problems += notes_on_unreadable_lines(root)
            except Problem as problem:
                problems.append(message_or_raise(problem))
        topics = reported.by_topic(lines if include_purged else lines_since_purge(run.db, project, lines))
        if len(topics) > reported.MOST_TOPICS:
            problems.append(
                f"The ledger in {lines[0].root} has {len(topics):,} topics. Only the {reported.MOST_TOPICS:,} with the "
                "most lines, and then the latest, are lessons. Delete old lines, or give related ones the same topic."
            )
            topics = reported.fullest(topics)
        run.observations += reported.record(run.db, project.id, topics, count_headless=run.settings.count_headless)
    return topics
