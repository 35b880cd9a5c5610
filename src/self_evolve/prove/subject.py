"""Finds the skill that a command is about, and the cases that it can be tested on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from msgspec import Struct

from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.library import Library
from self_evolve.prove.cases import synthesis
from self_evolve.prove.cases.cases import SIBLING_CASES, Case, near_duplicates
from self_evolve.prove.cases.eval_sets import find_eval_set, read_eval_set
from self_evolve.prove.cases.from_history import requests_for
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend import proofs
from self_evolve.store.database import Database, transaction

_NEAREST_SIBLINGS = 2


class Subject(Struct, frozen=True):
    skill: Skill
    others: list[Skill]
    """The skills that it competes with."""
    project: str | None


def find_subject(db: Database, settings: Settings, name: str | None, given: Path | None) -> Subject:
    if given is None:
        library = Library.around(db, settings, Path.cwd())
        path = _path_by_name(library, name)
    else:
        path = Path(os.path.realpath(given.expanduser()))
        path = Path(os.path.realpath(path / MAIN)) if path.is_dir() else path
        library = Library.around(db, settings, Path.cwd())
        if all(skill.path != path for skill in library.skills):
            library = Library.around(db, settings, path.parent)
    listed = next((skill for skill in library.skills if skill.path == path), None)
    beside = [] if listed or not path.is_file() else library.skills_beside(path)
    skill = listed or next((skill for skill in beside if skill.path == path), None)
    if skill is None:
        raise Problem(
            "FILE_NOT_FOUND", f"There is no {MAIN} at {given}.", "`self-evolve catalog` lists the known skills."
        )
    with transaction(db):
        project = None if skill.reach == "global" else register(db, str(library.root)).id
    return Subject(skill, [*library.skills, *beside], project)


def given_cases(run: Run, skill: Skill, project: str | None, eval_set: Path | None) -> list[Case]:
    """Returns the cases of the skill's eval set, or with none, those from history."""
    path = eval_set or find_eval_set(skill.name, skill.path.parent)
    return read_eval_set(path, skill.name) if path else requests_for(run, skill.name, project)


def stored_cases(run: Run, target: str) -> list[Case]:
    """Returns the file's stored regression cases, from included projects."""
    included = {project.id for project in run.included_projects()}
    stored = (case for case in proofs.regression_cases(run.db, target) if case.project in included)
    return [Case(case.request, "regression", check=case.expected, project=case.project) for case in stored]


def trigger_cases(
    runner: TrialRunner, version: Version, count: int, have: Sequence[Case], context: dict[str, Any], sets: int = 1
) -> tuple[list[Case], list[Case]]:
    """Returns `count` fresh cases, and so many sets of veto cases: ten requests of the nearest sibling skills."""
    siblings = runner.competitors[:_NEAREST_SIBLINGS]
    veto_cases: list[Case] = []
    lacking: dict[Skill, int] = {}
    for sibling in siblings:
        share, theirs = sets * SIBLING_CASES // len(siblings), []
        with suppress(Problem):  # Another skill's broken eval set is no reason to stop.
            theirs = [case for case in given_cases(runner.run, sibling, runner.project, None) if case.should_trigger]
        theirs = _without_duplicates_of(have, theirs)
        veto_cases += [
            synthesis.sibling_case(case.query, sibling.name, case.project, case.family) for case in theirs[:share]
        ]
        lacking |= {sibling: share - len(theirs)} if len(theirs) < share else {}
    if not count and not lacking:
        return [], veto_cases
    fresh, written = synthesis.write_trigger_cases(
        runner.asking(runner.roles.teacher), version, count, lacking, have, context
    )
    return fresh, _without_duplicates_of(have, [*veto_cases, *written])


def sealed_and_open(veto_cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Splits siblings' requests. A search that saw them all would choose a candidate that passes them by luck."""
    siblings = dict.fromkeys(case.sibling for case in veto_cases)
    by_sibling = ([case for case in veto_cases if case.sibling == name] for name in siblings)
    in_turn = [case for layer in zip_longest(*by_sibling) for case in layer if case]
    return in_turn[:SIBLING_CASES], in_turn[SIBLING_CASES:]


def _without_duplicates_of(cases: Sequence[Case], veto_cases: Sequence[Case]) -> list[Case]:
    """Returns the veto cases that repeat none of `cases`. The search sees them, so none may be one that is sealed."""
    return [group[0] for group in near_duplicates([*cases, *veto_cases]) if group[0] not in cases]


def _path_by_name(library: Library, name: str | None) -> Path:
    if not name:
        raise Problem("MISSING_FLAG", "Say which skill.", "Pass --skill NAME or --skill-path PATH.")
    found = [
        skill
        for skill in library.skills
        if name.casefold() in (skill.name.casefold(), skill.path.parent.name.casefold())
    ]
    if not found:
        raise Problem(
            "FILE_NOT_FOUND", f"No skill here is called {name!r}.", "Pass --skill-path, or see: self-evolve catalog"
        )
    if len(found) > 1:
        paths = ", ".join(str(skill.path) for skill in found)
        raise Problem("MISSING_FLAG", f"More than one skill is called {name!r}: {paths}.", "Pass --skill-path.")
    return found[0].path
