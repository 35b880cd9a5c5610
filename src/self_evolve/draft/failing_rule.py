"""Finds out whether a lesson's rule is written down already, and if so what kept it from working."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from self_evolve.control.run import Run
from self_evolve.draft.diagnosis import diagnose, without
from self_evolve.draft.own_words import lines_for
from self_evolve.draft.repair import FailingRule
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED, Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.coverage import files_saying, says
from self_evolve.library.library import Library
from self_evolve.outcome.overwritten import lost_changes, was_absent
from self_evolve.prove.cases.from_history import cases_of
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.records import Recommendation


def examine(
    run: Run, lesson: Lesson, evidence: Sequence[Observation], library: Library, *, requested: bool
) -> FailingRule | None:
    """None if nothing has the rule. Raises if something has, and too little has gone wrong since to blame it."""
    decided = recommendations.of_lessons(run.db, lesson.ids, ["applied", "superseded"])
    own = _in_order_applied(one for one in decided if one.state == "applied" and one.project == lesson.project)
    lines = next((one.draft.lines for one in own if one.draft.kind != "repair" and one.draft.lines), ())
    lines = lines or lines_for(lesson, evidence, run.project_roots)
    lost = lost_changes(run.db, own)
    own = [one for one in own if one.id not in lost]
    holders = [Path(one.target or "") for one in own[-1:]]
    holders = [*filter(Path.exists, holders), *_holders(lesson, lines, library)]
    if not holders:
        return None
    # The rule cannot be blamed for what happened before it was written, by self-evolve or by the person.
    since = [one.applied for one in own]
    recent = [one for one in _after(since, evidence) if not any(was_absent(change, one.at) for change in own)]
    # Nor for what happened in a host whose folders are unknown, since it may never have seen the rule.
    recent = [one for one in recent if one.host in hosts_with("layout") or one.host not in HOSTS]
    path = min(holders, key=lambda holder: len(without(holder, recent, library)))
    applied = _in_order_applied(recommendations.in_states(run.db, ["applied"]))
    if not own and lesson.kind != "missed-skill":
        since += [one.applied for one in applied if one.target == str(path) and one.draft.kind != "fix"]
        since += [one.updated for one in decided if one.state == "superseded" and one.draft.kind == "change"]
    if path in library.instructions | library.unread_instructions and not own and not requested:
        since.append(path.stat().st_mtime)  # No transcript shows what an instruction file said at the time.
    incidents = _after(since, recent)
    is_ready = len(incidents) >= OBSERVATIONS_NEEDED and len({one.session for one in incidents}) >= SESSIONS_NEEDED
    if not incidents or (since and not is_ready and not requested):
        if own:
            raise Problem("ALREADY_APPLIED", "This lesson's change is in place.", f"self-evolve undo {own[-1].id}")
        raise Problem(ALREADY_WRITTEN, f"{path} already says this.", "If it comes back, a repair will be offered.")
    diagnosis = diagnose(lesson, incidents, path, library)
    return FailingRule(lesson, lines, diagnosis, library, applied, _requests(run, lesson, incidents), run.project_roots)


def _after(moments: Sequence[float], incidents: Sequence[Observation]) -> list[Observation]:
    """One that had been read by then came before, whatever its host's clock said."""
    return [one for one in incidents if min(one.at, one.recorded) >= max(moments, default=0)]


def _in_order_applied(changes: Iterable[Recommendation]) -> list[Recommendation]:
    return sorted(changes, key=lambda one: one.applied)


def _holders(lesson: Lesson, lines: Sequence[str], library: Library) -> Iterable[Path]:
    if lesson.kind == "missed-skill":
        return (skill.path for skill in library.own_skills if skill.name == lesson.members[0].subject)
    unread = library.unread_instructions.items() if lines else ()
    return [*files_saying(lines, library), *(path for path, text in unread if all(says(text, one) for one in lines))]


def _requests(run: Run, lesson: Lesson, incidents: Sequence[Observation]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    if lesson.kind in ("missed-skill", "routine"):
        for incident in incidents:
            found[incident.project].append(incident.excerpt)
    else:
        for case in cases_of(run, lesson, incidents)[0]:
            found[case.project or ""].append(case.query)
    return found
