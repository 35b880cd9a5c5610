"""`doctor`: runs the checks, adds what the stored history shows, and on request queues the repairs."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from self_evolve.control import blockers, off_periods
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.control.run import Run
from self_evolve.doctor.audit.audit import Audit
from self_evolve.doctor.audit.history import History, history_of
from self_evolve.doctor.audit.results import Result
from self_evolve.doctor.audit.size import FileCost, file_costs
from self_evolve.doctor.checks.cost import HostReport, host_report
from self_evolve.doctor.checks.usage import Usage, stored_usage
from self_evolve.doctor.findings import SEVERITIES, Finding, Severity, by_harm
from self_evolve.doctor.queue import Unfixed, queue_instruction_repairs, queue_repairs
from self_evolve.doctor.run import run_audit, run_checks
from self_evolve.doctor.silence import silenced
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.hosts.names import HOSTS
from self_evolve.library.host_views import HostViews
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.recommend.items import Item
from self_evolve.skills.reading import is_prose
from self_evolve.skills.roots import folders_in_reach
from self_evolve.workflows.state import open_state

_WANTED = "Name a repository, a folder of skills, a SKILL.md or an instruction file."


class CheckedSkill(Struct, frozen=True):
    name: str
    path: str
    description: str
    reach: str
    hosts: list[str]
    """The hosts that offer it to their model."""


class Checkup(Struct):
    skills: list[CheckedSkill]
    instructions: list[FileCost]
    findings: list[Finding]
    hosts: list[HostReport]
    counts: dict[Severity, int]
    passed: bool
    """Whether there is no error and no warning."""
    sessions: int | None
    """How many the stored history holds. None where it was not consulted."""
    state_problem: str | None
    llm_calls: int = 0
    recommendations: list[Item] = []
    not_fixed: list[Unfixed] = []


def doctor(
    paths: Sequence[Path] = (),
    hosts: Collection[str] = (),
    ignored: Collection[str] = (),
    *,
    fix: bool = False,
    budget: int | None = None,
    with_model: bool = False,
) -> Checkup:
    only, named = _skills_and_instruction_files(paths)
    views = Library.without_state(Path(), only).host_views(hosts)
    audits = _audits(views, only, named)
    usage, history, state_problem = None, History(), None
    try:
        usage, history = (None, history) if paths else _stored(audits[0])
    except Problem as problem:
        state_problem = f"{problem.message} {problem.suggestion}"
    results = [one for audit in audits for one in run_audit(audit, history, budget)]
    read, calls = _read_by_a_model(audits, results) if with_model else ([], 0)
    is_silenced = silenced()

    def is_asked_about(path: str) -> bool:
        return not named or Path(path) in named or any(Path(path).is_relative_to(resolved(one)) for one in only)

    def is_wanted(finding: Finding) -> bool:
        return finding.code not in ignored and not is_silenced(finding)

    results = [one for one in (*results, *read) if is_wanted(one.finding) and is_asked_about(one.finding.path)]
    has_skills = bool(only) or not named
    on_skills = list(filter(is_wanted, run_checks(views, usage))) if has_skills else []
    findings = by_harm(dict.fromkeys([*on_skills, *(one.finding for one in results)]))
    counts = {severity: sum(one.severity == severity for one in findings) for severity in SEVERITIES}
    files = views.files if has_skills else []
    checkup = Checkup(
        skills=[CheckedSkill(f.name, str(f.real), f.description, f.reach, views.listing(f)) for f in files],
        instructions=[one for audit in audits for one in file_costs(audit) if is_asked_about(one.path)],
        findings=findings,
        hosts=_host_reports(views, audits) if has_skills else [],
        counts=counts,
        passed=not counts["error"] and not counts["warning"],
        sessions=len(usage.sessions) if usage else None,
        state_problem=state_problem,
        llm_calls=calls,
    )
    if fix and any(finding.fixable for finding in findings):
        with open_state() as db:
            for queued in (*queue_instruction_repairs(db, results), *queue_repairs(db, views, on_skills)):
                if isinstance(queued, Item):
                    checkup.recommendations.append(queued)
                else:
                    checkup.not_fixed.append(queued)
    return checkup


def _skills_and_instruction_files(paths: Sequence[Path]) -> tuple[list[Path], dict[Path, Path]]:
    """Returns the folders and skills among the paths, and for each instruction file, by real path, the one given."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110
            raise Problem("NOT_FOUND", f"There is no {path}.", _WANTED)
        if not path.is_dir() and not is_prose(path):
            raise Problem("INVALID_FLAG", f"{path} is not a SKILL.md.", _WANTED)
    every = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    only = [path for path in every if path.is_dir() or path.name.upper() == "SKILL.MD"]
    return only, {resolved(path): path for path in every if path not in only}


def _audits(views: HostViews, only: Sequence[Path], named: dict[Path, Path]) -> list[Audit]:
    if not only and not named:
        return [Audit(views, views.search.projects)]
    audits = {folder: Audit(views, [folder], alone=True) for folder in only if folder.is_dir()}
    for real, given in named.items():
        folders = [*folders_in_reach(given.parent)[-1:], *given.parents[:2]]
        tries = (audits.get(one) or Audit(views, [one], alone=True) for one in folders)
        having = (one for one in (*tries, Audit(views, [])) if any(each.path == real for each in one.documents))
        if (audit := next(having, None)) is None:
            raise Problem("INVALID_FLAG", f"{given} is not a SKILL.md, and no host loads it as instructions.", _WANTED)
        audits[audit.folders[0] if audit.folders else Path.home()] = audit
    return list(audits.values())


def _stored(audit: Audit) -> tuple[Usage, History]:
    with open_state(create=False) as db:
        usage, project, run = stored_usage(db, Path.cwd()), known_project(db, str(Path.cwd())), Run(db)
        may_read = set(run.settings.revoked) <= {"cross-repo"} and audit.folders and audit.top_documents
        if project is None or project.id in off_periods.excluded_projects(db) or not may_read:
            return usage, History()
        audit.used_here = sources.hosts_in(db, [project.id])
        return usage, history_of(run, project)


def _read_by_a_model(audits: Sequence[Audit], found: Sequence[Result]) -> tuple[list[Result], int]:
    """Returns what the model finds on lines that code has no such finding for, and the number of calls."""
    from self_evolve.doctor.audit.with_model import read_by_a_model
    from self_evolve.hosts.models import open_model

    with open_state() as db:
        run = Run(db, model=open_model(settings_store.load(db).model_spec or "offline"))
        if run.model is None:
            raise Problem("MODEL_NEEDED", "--with-model needs a model, and none is chosen.", "self-evolve model")
        run.require_permissions()
        for project in (known_project(db, str(audit.folders[0])) for audit in audits if audit.folders):
            for blocker in blockers.exclusion(db, project.id if project else None):
                raise blocker.as_problem("Nothing was sent.")
        read = [one for audit in audits for one in run.within_room(partial(read_by_a_model, audit, run))]
    known = {(one.finding.code, one.finding.path, one.finding.line) for one in found}
    return [one for one in read if (one.finding.code, one.finding.path, one.finding.line) not in known], run.calls


def _host_reports(views: HostViews, audits: Sequence[Audit]) -> list[HostReport]:
    judged = {*views.hosts, *(host for audit in audits for host in audit.hosts)}
    loads = {host: [load for audit in audits for load in audit.loads.get(host, ())] for host in judged}
    return [host_report(views, host, loads[host]) for host in HOSTS if host in judged and host in views.all]
