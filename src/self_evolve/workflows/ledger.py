"""What a person or an agent does with a project's ledger: opt in, log a correction, promote a draft."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from self_evolve.control import blockers, off_periods, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.ledger import folder as ledger_folder
from self_evolve.ledger import legacy, reported
from self_evolve.ledger import store as ledgers
from self_evolve.ledger.count import count_ledgers, lines_since_purge, notes_on_unreadable_lines
from self_evolve.ledger.counted import counted_lines, prepare_for_line
from self_evolve.ledger.drafts import skill_name
from self_evolve.ledger.git import CommittedFiles
from self_evolve.ledger.inbox import propose_draft_file, register_and_migrate, slug_for
from self_evolve.ledger.lines import Entry, covered_topics, kebab
from self_evolve.ledger.places import (
    FOLDER,
    LOG,
    draft_path,
    draft_paths,
    has_ledger_folder,
    is_home,
    ledger_root,
    repository_top,
)
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import Database, transaction
from self_evolve.text.commands import command_line
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import listed, one_line
from self_evolve.workflows.state import open_state

_LONGEST_TOPIC, _LONGEST_AREA, _LONGEST_SUMMARY = 80, 200, 1000


class Logged(Struct, frozen=True):
    recorded: bool
    topic: str
    count: int = 0
    topics: dict[str, int] = {}
    """Every known topic, with its count."""
    draft: str | None = None
    """The topic's draft file, while it awaits a decision."""
    covered_by: str | None = None
    reason: str | None = None
    """Why nothing was recorded."""
    notes: list[str] = []


def opt_in(folder: Path) -> Path:
    """Gives the project around `folder` a ledger folder, and returns it."""
    root = ledger_root(folder)
    ledger_folder.prepare(root)
    return root / FOLDER


def log(topic: str, area: str, summary: str) -> Logged:
    """Adds a correction to the project's ledger, unless it may not be recorded, and counts its topic."""
    entry, root = _entry(topic, area, summary), ledger_root(Path.cwd())
    with open_state(create=False) as db:
        reason = _why_not_recorded(db, root)
    if reason:
        return Logged(False, entry.topic, reason=reason)
    ledger_folder.prepare(root)
    project = None
    with _unless_sandboxed(), open_state() as db:
        project = register_and_migrate(Run(db), root)
        with transaction(db):
            prepare_for_line(db, project, root, entry)
    legacy.migrate(root)
    ledger_folder.append(root, entry.as_line())
    if project:
        with _unless_sandboxed(), open_state() as db:
            count_ledgers(Run(db), only=project)
    with open_state(create=False) as db:
        return _logged_with_counts(db, root, entry.topic)


def promotable(slug: str) -> str:
    """Returns the id of the recommendation for a draft in this project. It is put in the inbox if it is not there."""
    roots = list(dict.fromkeys(filter(None, [ledger_root(Path.cwd()), repository_top(Path.cwd())])))
    with open_state() as db:
        run = Run(db)
        run.require_permissions()
        if _is_excluded(db):
            raise Problem(
                "PROJECT_EXCLUDED", "The project is excluded.", "self-evolve include", consequence="Nothing was read."
            )
        for root in filter(has_ledger_folder, roots):
            register_and_migrate(run, root)
        paths = [path for root in roots for path in draft_paths(root)]
        exact = (path for path in paths if path.parent.name == slug)
        alike = (path for path in paths if skill_name(path.parent.name) == skill_name(slug))
        if (path := next(exact, None) or next(alike, None)) is None:
            raise _no_such_draft(db, slug, roots, paths)
        return propose_draft_file(run, path).id


def _no_such_draft(db: Database, slug: str, roots: list[Path], paths: list[Path]) -> Problem:
    for applied in recommendations.in_states(db, ["applied"]):
        file = applied.draft.file
        if file and applied.draft.skill == skill_name(slug) and Path(file.path).parents[4] in roots:
            return Problem(
                "ALREADY_APPLIED", f"It is a skill already: {applied.target}.", f"self-evolve undo {applied.id}"
            )
    others = f"There are: {listed([path.parent.name for path in paths])}." if paths else "It has no drafts."
    return Problem("NOT_FOUND", f"{roots[0]} has no draft called {slug!r}. {others}", "self-evolve inbox")


def _entry(topic: str, area: str, summary: str) -> Entry:
    """Returns today's entry, scrubbed.

    The format has no escaping: only the last field may hold a `|`, and none a line break.
    """
    entry = Entry(
        datetime.now().astimezone().date(),
        kebab(cleaned(topic))[:_LONGEST_TOPIC].rstrip("-"),
        one_line(cleaned(area).replace("|", "/"), _LONGEST_AREA) or "-",
        one_line(cleaned(summary), _LONGEST_SUMMARY),
    )
    if not entry.topic or not entry.summary:
        message = f"The {'summary is empty' if entry.topic else 'topic has no letters or digits'}."
        raise Problem(
            "INVALID_FLAG",
            message,
            "self-evolve log --topic use-pnpm --area - 'Use pnpm, not npm.'",
            consequence="Nothing was logged.",
        )
    return entry


def _why_not_recorded(db: Database, root: Path) -> str:
    settings = settings_store.load(db)
    if held := blockers.off(settings) + blockers.revocations(settings):
        return held[0].reason
    if _is_excluded(db):
        return "The project is excluded."
    if os.path.lexists(root / LOG) and root / LOG in CommittedFiles(root):
        untrack = f"If it is yours, run: {command_line('-C', root, 'rm', '--cached', LOG, program='git')}"
        return f"{root / LOG} is committed to the repository, or git could not tell, so it does not count. {untrack}"
    return ""


def _is_excluded(db: Database) -> bool:
    """Whether the working directory's project is excluded, or lies inside an excluded folder."""
    here, excluded = Path.cwd(), off_periods.excluded_projects(db)
    outer = (Path(projects.get(db, project).root) for project in excluded)
    own = known_project(db, str(here))
    return bool(own and own.id in excluded) or any(here.is_relative_to(root) and not is_home(root) for root in outer)


@contextmanager
def _unless_sandboxed() -> Iterator[None]:
    """Ignores a failure to write the state.

    An agent's sandbox may write to the project and not to the state. The next `work` then counts the line.
    """
    try:
        yield
    except Problem as problem:
        if problem.code not in ("STATE_UNWRITABLE", "STATE_BUSY", "SUPERSEDED"):
            raise


def _logged_with_counts(db: Database, root: Path, topic: str) -> Logged:
    project = known_project(db, str(root))
    project_id = project.id if project else ""
    lines = []
    for one in {root, *(Path(other) for other, owner in ledgers.roots(db).items() if owner == project_id)}:
        with suppress(Problem):
            lines += counted_lines(db, project_id, one)
    topics = reported.by_topic(lines_since_purge(db, project, lines) if project else lines)
    path = str(draft_path(root, slug_for(db, root, topic)))
    awaits = any(one.draft.file and one.draft.file.path == path for one in recommendations.in_states(db, ["pending"]))
    return Logged(
        recorded=True,
        topic=topic,
        count=len(topics.get(topic, ())),
        topics={name: len(own) for name, own in topics.items()},
        draft=path if awaits else None,
        covered_by=covered_topics(ledger_folder.read(root / LOG) or b"").get(topic),
        notes=notes_on_unreadable_lines(root),
    )
