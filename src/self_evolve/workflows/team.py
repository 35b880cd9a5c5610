"""`share` and `team`, and the part of `learn`, `inbox` and `draft` that concerns the team's files."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from self_evolve.control import blockers, off_periods
from self_evolve.control.git import is_ignored
from self_evolve.control.project_identity import known_project, register
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.hosts.models import open_model
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.records import Form, Recommendation
from self_evolve.skills.roots import folders_in_reach
from self_evolve.store.folder import lock
from self_evolve.store.rows import only_one
from self_evolve.team.checkout import checkout_of, checkout_to_read, has_team_files
from self_evolve.team.format import FOLDER, Entry
from self_evolve.team.person import person_in
from self_evolve.team.receive import Receiver
from self_evolve.team.share import LeftOut, propose_sharing
from self_evolve.team.view import TeamLesson, TeamView
from self_evolve.text.paths import short_path
from self_evolve.workflows.state import open_state


class Shared(Item, frozen=True):
    lessons: list[Entry]
    left_out: list[LeftOut]
    notes: list[str]


class NothingNew(Struct, frozen=True):
    lessons: list[Entry]
    left_out: list[LeftOut]
    notes: list[str]
    id: None = None


class TeamReport(Struct, frozen=True):
    lessons: list[TeamLesson]
    people: int
    problems: list[str]
    is_offline: bool = True
    """Whether no model has compared the lessons."""


def share(drop: Collection[str] = (), include: Collection[str] = ()) -> Shared | NothingNew:
    with open_state() as db, lock("reader"):
        run = Run(db)
        run.require_permissions()
        _library_here(run)
        project = _register_here(run)
        library = Library(db, run.settings, project)
        for blocker in blockers.exclusion(db, project):
            raise blocker.as_problem("Nothing was shared.")
        assert library.root is not None
        person = person_in(library.root)
        sharing = propose_sharing(run, project, person, drop, include)
        notes = (
            [] if person.has_address else ["Set `git config user.email`, so that your machines count as one person."]
        )
        if library.root not in folders_in_reach(resolved(Path.cwd())):
            notes.append(f"Your file is written in {short_path(str(library.root))}. This checkout gets it through git.")
        if is_ignored(library.root / FOLDER / f"{person.name}.json", library.root):
            notes.append(f"Git ignores {FOLDER}, so nobody would get the file. Take it out of .gitignore.")
        if sharing.recommendation is None:
            return NothingNew(sharing.shared, sharing.left_out, notes)
        item = asdict(item_of(sharing.recommendation))
        return Shared(**item, lessons=sharing.shared, left_out=sharing.left_out, notes=notes)


def team(*, offline: bool = False) -> TeamReport:
    """Pools the lessons, and queues those that are ready. In CI, or with read-only state, it only shows them."""
    with open_state(create=False) as db:
        run = Run(db)
        library, known = _library_here(run), known_project(db, str(Path.cwd()))
        is_excluded = known is not None and known.id in off_periods.excluded_projects(db)
        wants_a_model = not offline and run.settings.model_spec not in (None, "", "offline")
        only_shows = (os.environ.get("CI") and not known and not wants_a_model) or not _has_files(run, library)
        if is_excluded or only_shows:
            return _shown(TeamView(run, library, None))
    try:
        return _received(offline=offline)
    except Problem as problem:
        if problem.code != "STATE_UNWRITABLE":
            raise
    with open_state(create=False) as db:
        return _shown(TeamView(Run(db), _library_here(Run(db)), known.id if known else None))


def receive_in_projects(run: Run) -> list[str]:
    """Queues what is ready in each project with team files, the one here too. Returns the problems with the files."""
    with suppress(Problem, OSError):  # This folder may be no project, or be gone.
        if not run.automatic and _has_files(run, _library_here(run)):
            _register_here(run)
    problems = []
    for project in run.included_projects():
        library = Library(run.db, run.settings, project.id)
        with run.skipping_if_unreadable(project.id):
            if _has_files(run, library, project.id):
                view = TeamView(run, library, project.id)
                Receiver(view).receive()
                problems += view.team.problems
    return problems


def withdraw_unreported() -> None:
    """Withdraws the team's pending recommendations whose reports have gone from its files."""
    with suppress(Problem), open_state() as db:
        run = Run(db)
        excluded, done = off_periods.excluded_projects(db), set()
        for pending in recommendations.in_states(db, ["pending"]):
            source = (pending.project, pending.draft.reason.checkout)
            if pending.draft.reason.people and pending.project not in excluded and source not in done:
                done.add(source)
                library = Library(db, run.settings, pending.project)
                if library.root and library.root.is_dir() and not library.unreadable:
                    Receiver(TeamView(run, library, pending.project, checkout_of(pending, library))).withdraw()


def draft_team_lesson(run: Run, id_start: str, form: Form | None, rule: str | None) -> Recommendation | None:
    """Returns None if this project's team has no such lesson."""
    library = Library.around(run.db, run.settings, Path.cwd())
    if not _has_files(run, library):
        return None
    project = _register_here(run)
    for blocker in blockers.exclusion(run.db, project):
        raise blocker.as_problem("Nothing was drafted.")
    view = TeamView(run, Library(run.db, run.settings, project), project)
    found = [one for one in view.lessons if id_start.strip() and one.id.startswith(id_start.strip().lower())]
    return Receiver(view).draft(only_one(found, "lesson", id_start, "self-evolve team"), form, rule) if found else None


def _received(*, offline: bool) -> TeamReport:
    with open_state() as db, lock("reader"):
        run = Run(db)
        run.require_permissions()
        project = _register_here(run)
        run.model = None if offline else open_model(run.settings.model_spec or "offline")
        view = TeamView(run, Library(db, run.settings, project), project)
        if run.model and view.has_work_for_a_model():
            view.ask_the_model()
        return _report(view, Receiver(view).receive())


def _shown(view: TeamView) -> TeamReport:
    return _report(view, [view.shown(lesson) for lesson in view.lessons])


def _report(view: TeamView, lessons: list[TeamLesson]) -> TeamReport:
    people = {name for lesson in lessons for name in lesson.names}
    return TeamReport(lessons, len(people), view.team.problems, is_offline=not view.was_read_by_a_model)


def _library_here(run: Run) -> Library:
    library = Library.around(run.db, run.settings, Path.cwd())
    if library.is_home or library.root is None:
        raise Problem("NO_PROJECT_FOLDER", "This is your home folder, and not a project.", "Run this in the project.")
    return library


def _register_here(run: Run) -> str:
    with run.storing():
        return register(run.db, str(Path.cwd())).id


def _has_files(run: Run, library: Library, project: str | None = None) -> bool:
    return has_team_files(checkout_to_read(run, library, project))
