"""`doctor`: runs the checks, adds what the stored history shows, and on request queues the repairs."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.checks.cost import HostView, host_view
from self_evolve.doctor.findings import SEVERITIES, Finding, Severity, by_harm
from self_evolve.doctor.run import Examined, Unfixed, examine, queue_repairs, unused_skills
from self_evolve.doctor.survey import Survey
from self_evolve.errors import Problem
from self_evolve.hosts.common.view.shelf import Shelf, folders_in_reach
from self_evolve.recommend.items import Item
from self_evolve.workflows.state import open_state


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
        if not alone:
            with open_state(create=False) as db:
                unused, sessions = unused_skills(db, survey)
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
            for result in queue_repairs(db, survey, findings):
                if isinstance(result, Item):
                    checkup.recommendations.append(result)
                else:
                    checkup.not_fixed.append(result)
    return checkup
