"""Checks the skill library, and on request queues the mechanical repairs."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from self_evolve.control import blind
from self_evolve.control import settings as stored
from self_evolve.doctor.cost import HostView, host_view
from self_evolve.doctor.examination import examine
from self_evolve.doctor.findings import SEVERITIES, Finding, Severity, by_harm
from self_evolve.doctor.places import hosts_missing
from self_evolve.doctor.repairs import Repairs
from self_evolve.doctor.survey import Survey
from self_evolve.doctor.usage import never_used
from self_evolve.errors import Problem
from self_evolve.hosts.shelf import Shelf, SkillFile, folders_in_reach
from self_evolve.learn.projects import known_project
from self_evolve.recommend.library import Library
from self_evolve.store import turns
from self_evolve.store.database import Database
from self_evolve.text.sentences import listed
from self_evolve.workflows.inbox import Item, item_of
from self_evolve.workflows.state import open_state


class Examined(Struct, frozen=True):
    name: str
    path: str
    description: str
    reach: str
    hosts: list[str]
    """Those that offer it to their model."""


class Unfixed(Struct, frozen=True):
    path: str
    reason: str


class Checkup(Struct):
    skills: list[Examined]
    findings: list[Finding]
    hosts: list[HostView]
    counts: dict[Severity, int]
    passed: bool
    """There is no error and no warning."""
    sessions: int | None
    """How many the stored history holds. None where it was not consulted."""
    state_problem: str | None
    recommendations: list[Item] = []
    not_fixed: list[Unfixed] = []


def doctor(
    paths: Sequence[Path] = (), hosts: Collection[str] = (), ignored: Collection[str] = (), *, fix: bool = False
) -> Checkup:
    wanted = "Name a repository, a folder of skills or a SKILL.md."
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110
            raise Problem("NOT_FOUND", f"There is no {path}.", wanted)
        if not path.is_dir() and path.name.upper() != "SKILL.MD":
            raise Problem("INVALID_FLAG", f"{path} is not a SKILL.md.", wanted)
    alone = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    survey = Survey(Shelf(alone=alone) if alone else Shelf(folders_in_reach(Path.cwd())), hosts)
    findings, sessions, state_problem = list(examine(survey)), None, None
    try:
        unused, sessions = ([], None) if alone else _unused(survey)
        findings += unused
    except Problem as problem:
        state_problem = f"{problem.message} {problem.suggestion}"
    findings = by_harm(finding for finding in findings if finding.code not in ignored)
    counts = {severity: sum(one.severity == severity for one in findings) for severity in SEVERITIES}
    checkup = Checkup(
        skills=[Examined(f.name, str(f.real), f.description, f.reach, survey.listing(f)) for f in survey.files],
        findings=findings,
        hosts=[host_view(survey, host) for host in survey.hosts],
        counts=counts,
        passed=not counts["error"] and not counts["warning"],
        sessions=sessions,
        state_problem=state_problem,
    )
    if fix and any(finding.fixable for finding in findings):
        with open_state() as db:
            for result in _queue_repairs(db, survey, findings):
                if isinstance(result, Item):
                    checkup.recommendations.append(result)
                else:
                    checkup.not_fixed.append(result)
    return checkup


def _unused(survey: Survey) -> tuple[list[Finding], int]:
    with open_state(create=False) as db:
        excluded, project = blind.excluded_projects(db), known_project(db, str(Path.cwd()))
        sessions = [one for one in turns.session_starts(db) if one.project not in excluded]
        loaded = turns.skills_loaded(db)
    return list(never_used(survey, sessions, loaded, project.id if project else None)), len(sessions)


def _queue_repairs(db: Database, survey: Survey, findings: Sequence[Finding]) -> Iterator[Item | Unfixed]:
    """One recommendation for each file, in the order of harm."""
    settings, files = stored.load(db), {str(file.real): file for file in survey.files}
    everywhere = Library(db, settings, None)
    around = cache(lambda folder: Library.around(db, settings, folder))
    repairs_in = cache(lambda library: Repairs(survey, library))
    reasons: dict[str, list[Finding]] = {}
    for finding in findings:
        for path in (finding.related or [finding.path]) if finding.fixable else ():
            reasons.setdefault(path, []).append(finding)
    for path, found in reasons.items():
        file = files[path]
        library = around(file.root) if file.reach == "project" else everywhere
        try:
            yield _queue(db, survey, repairs_in(library), library, file, found)
        except Problem as problem:
            if problem.code not in ("UNSAFE_PATH", "CHECK_FAILED"):
                raise
            yield Unfixed(path, f"{problem.message.removesuffix(' Nothing was written.')} {problem.suggestion}")


def _queue(
    db: Database, survey: Survey, repairs: Repairs, library: Library, file: SkillFile, found: Sequence[Finding]
) -> Item | Unfixed:
    from self_evolve.workflows.upkeep import offer

    path, to_link = str(file.real), any(finding.code == "NOT_READ" for finding in found)
    if library.root and not file.root.resolve().is_relative_to(library.root) and not file.path.is_symlink():
        return Unfixed(path, f"Changes are made in the main worktree. Run this in {library.root}.")
    if obstacle := repairs.obstacle(file):
        return Unfixed(path, obstacle)
    repair = repairs.of(file, hosts_missing(survey, file) if to_link else ())
    if repair is None:
        return Unfixed(path, "The place for its link is taken, or is not one that self-evolve may write to.")
    title = f"Fix the {file.path.parent.name} skill: {listed(repair.steps)}."
    why = " ".join(one.message if one.path == path else f"No host of yours reads {one.path}." for one in found)
    queued = offer(db, library, kind="fix", title=title, why=why, change=repair.change)
    return item_of(queued) if queued else Unfixed(path, "You have turned this repair down before.")
