"""`guard add`, `test`, `list` and `remove`, and a guard for a rule that is typed by hand."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from self_evolve.control import blockers, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project, register, root_of
from self_evolve.control.projects import Project
from self_evolve.control.run import Progress, Run
from self_evolve.draft.guard import guard_for_rule, propose_requested
from self_evolve.draft.guard_patterns import PatternFinder
from self_evolve.draft.received_guards import offer_received
from self_evolve.errors import Problem
from self_evolve.guards import store as guard_store
from self_evolve.guards.file import Entries, entries_of, name_for
from self_evolve.guards.in_force import Concerned, reason_for
from self_evolve.guards.places import FILE, top_of
from self_evolve.guards.rules import INVALID, Guard, require_valid
from self_evolve.history.store import turns
from self_evolve.hosts.models import open_model
from self_evolve.library.library import Library
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.guards import accepted_guards, propose_removal
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.records import Recommendation
from self_evolve.store.database import Database, transaction
from self_evolve.store.rows import only_one
from self_evolve.workflows.guard_hooks import hook_projects
from self_evolve.workflows.guard_review import Tested, backtest_shown, guard_notes
from self_evolve.workflows.state import open_state

Standing = Literal["in-force", "lifted", "not-accepted", "not-in-file", "invalid"]


class ProposedGuard(Item, frozen=True):
    guard: Guard | None
    backtest: Tested | None
    notes: list[str]


class Verdict(Struct, frozen=True):
    blocked: bool
    reason: str | None
    """What the model would be told."""
    note: str = ""
    """Why the project's guards, or some of them, had no say."""


class Listed(Struct, frozen=True):
    id: str
    """Its name in the file."""
    state: Standing
    title: str
    command: str | None = None
    unless: tuple[str, ...] = ()
    needs: str | None = None
    path: str | None = None
    say: str = ""
    always: bool = False
    recommendation: str | None = None
    """The one by which it was accepted, or which awaits that decision."""
    fired: int = 0
    complied: int = 0
    insisted: int = 0


def add(guard: Guard, progress: Progress) -> ProposedGuard:
    with _in_this_project(progress) as (run, project):
        guard = replace(guard, path=_from_the_top(guard.path, project))
        require_valid(guard)
        Library(run.db, run.settings, project.id).project_file(FILE)
        in_file = entries_of(project.root).guards.values()
        for earlier, other in accepted_guards(run.db, project.id):
            if other == guard and guard in in_file:
                raise Problem("ALREADY_APPLIED", "This guard is in force.", f"self-evolve review {earlier.id}")
        backtest = PatternFinder(run, project.id).past.backtest(guard)
        return _shown(run.db, propose_requested(run, project.id, guard, backtest, "person"))


def add_for_rule(rule: str, *, offline: bool = False, progress: Progress = lambda *_: None) -> ProposedGuard:
    """Proposes a guard for a rule's sentence, in the working directory's project. Raises NO_PATTERN if none fits.

    Unless `offline`, the chosen model is asked when the code spans give no pattern. The caller has asked for consent.
    """
    with _in_this_project(progress) as (run, project):
        Library(run.db, run.settings, project.id).project_file(FILE)
        run.model = None if offline else open_model(run.settings.model_spec or "offline")
        return _shown(run.db, guard_for_rule(run, project.id, rule))


def try_call(command: str, path: str) -> Verdict:
    """Returns what the hook would tell a new session in the working directory. Nothing is noted or counted."""
    with open_state(create=False) as db:
        settings = settings_store.load(db)
        if settings.emergency_stop or settings.stopped_by_variable:
            return Verdict(False, None, "Emergency Stop has lifted all guards.")
        concerned = Concerned(hook_projects(db), str(Path.cwd()), command, [path] if path else [])
        if stopping := concerned.stopping(lambda _: False):
            return Verdict(True, reason_for([guard for guard, _ in stopping]))
        try:
            idle = [one.id for one, _ in _standings(db) if one.state != "in-force"]
        except Problem as problem:
            return Verdict(False, None, problem.message)
        return Verdict(False, None, f"Not in force: {', '.join(idle)}. See: self-evolve guard list --all" * bool(idle))


def every_guard() -> list[Listed]:
    """Returns the guards of the working directory's project, in force or not. Raises if its file is broken."""
    notice_guard_files()
    with open_state(create=False) as db:
        return [listed for listed, _ in _standings(db)]


def remove(id_start: str) -> Item:
    with _in_this_project() as (run, project):
        known = [(listed, guard) for listed, guard in _standings(run.db) if guard]
        found = [pair for pair in known if id_start in (pair[0].id, pair[0].recommendation)] or [
            (listed, guard)
            for listed, guard in known
            if id_start and any(name.startswith(id_start) for name in (listed.id, listed.recommendation or ""))
        ]
        only_one([listed for listed, _ in found], "guard", id_start, "self-evolve guard list --all")
        proposed = propose_removal(run, project.id, found[0][1], "You asked to remove it.", requested=True)
        assert proposed is not None
        return item_of(proposed)


def notice_guard_files() -> None:
    """Brings into the inbox the guards that have come by a pull. A read-only state shows what was known before."""
    with suppress(Problem, OSError), open_state() as db:
        if Path(root_of(db, str(Path.cwd())), FILE).is_file():
            with transaction(db):
                register(db, str(Path.cwd()))
        for project in Run(db).included_projects():
            if project.root:
                run = Run(db, since=turns.first_read(db, project.id) or math.inf)
                run.require_permissions()
                offer_received(run, project)


def backtest_again(db: Database, edited: Recommendation) -> None:
    if edited.project and edited.draft.guard:
        run = _run_for(db, projects.get(db, edited.project))
        backtest = PatternFinder(run, edited.project).past.backtest(edited.draft.guard)
        with run.storing():
            guard_store.put_backtest(db, edited.id, edited.project, backtest)


@contextmanager
def _in_this_project(progress: Progress = lambda *_: None) -> Iterator[tuple[Run, Project]]:
    with open_state() as db:
        yield run_in_this_project(db, progress)


def run_in_this_project(db: Database, progress: Progress = lambda *_: None) -> tuple[Run, Project]:
    with transaction(db):
        project = register(db, str(Path.cwd()))
    for blocker in blockers.exclusion(db, project.id):
        raise blocker.as_problem("Nothing was read.")
    run = _run_for(db, project, progress)
    run.require_permissions()
    return run, project


def _run_for(db: Database, project: Project, progress: Progress = lambda *_: None) -> Run:
    """Returns a run for a backtest. From before set-up or a purge, it sees only what `learn` or `sync` has read."""
    limit = max(settings_store.load(db).boundary or 0, project.purged_at)
    return Run(db, since=min(limit, turns.first_read(db, project.id) or math.inf), progress=progress)


def _from_the_top(glob: str, project: Project) -> str:
    """Respells a full path, or one from the working directory such as `./a`, as .gitignore would have it."""
    if not glob.startswith(("./", "../", "~/")) and not Path(glob).is_absolute():
        return glob
    full = Path(os.path.normpath(Path(glob).expanduser().absolute()))
    tops = [Path(project.root)]
    if Path(top := top_of(str(Path.cwd())), ".git").is_file():  # A linked worktree, which may lie in the main one.
        tops.insert(0, Path(top))
    for folder in (folder for top_folder in tops for folder in full.parents if folder.resolve() == top_folder):
        inside = full.relative_to(folder).as_posix()
        return inside if "/" in inside else f"/{inside}"
    if not glob.startswith("/") or (len(full.parts) > 2 and Path(*full.parts[:3]).exists()):
        message = f"{glob} is outside the project {project.root}."
        raise Problem(INVALID, message, "Run the command in the project that has those files.")
    return glob


def _shown(db: Database, proposed: Recommendation) -> ProposedGuard:
    shown = backtest_shown(db, proposed)
    return ProposedGuard(
        **asdict(item_of(proposed)), guard=proposed.draft.guard, backtest=shown, notes=guard_notes(db, proposed)
    )


def _standings(db: Database) -> list[tuple[Listed, Guard | None]]:
    project, settings = known_project(db, str(Path.cwd())), settings_store.load(db)
    entries: Entries = entries_of(project.root if project else root_of(db, str(Path.cwd())))
    accepted = {guard: one.id for one, guard in accepted_guards(db, project.id)} if project else {}
    own = (one for one in recommendations.with_guards(db, "pending") if project and one.project == project.id)
    pending = {one.draft.guard: one.id for one in own}
    working: Standing = "lifted" if settings.emergency_stop or settings.stopped_by_variable else "in-force"

    def listed(name: str, guard: Guard, state: Standing) -> tuple[Listed, Guard | None]:
        counts = asdict(guard_store.counts_of(project.id, guard)) if project else {}
        decision = accepted.get(guard) or pending.get(guard)
        fields: dict[str, Any] = {**guard.table, "unless": guard.unless}
        return Listed(name, state, guard.title, **fields, recommendation=decision, **counts), guard

    def former_name(guard: Guard) -> str:
        """A guard that was edited has left its name to the new wording."""
        return accepted[guard] if name_for(guard) in in_file else name_for(guard)

    in_file = entries.guards
    return [
        *(listed(name, guard, working if guard in accepted else "not-accepted") for name, guard in in_file.items()),
        *(listed(former_name(guard), guard, "not-in-file") for guard in accepted if guard not in in_file.values()),
        *((Listed(name, "invalid", fault), None) for name, fault in entries.faults.items()),
    ]


def known_guards() -> list[Listed]:
    """Returns what `every_guard` does, without first looking for new guards, which would create the state."""
    with open_state(create=False) as db:
        return [listed for listed, _ in _standings(db)]
