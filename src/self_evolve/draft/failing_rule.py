"""Finds out whether a lesson's rule is written down already, and if so what kept it from working."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.draft.diagnosis import Diagnosis, diagnose, incidents_without_file_loaded
from self_evolve.draft.own_words import lines_for
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED, Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.coverage import files_saying, says
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.outcome.overwritten import overwritten_changes, was_absent
from self_evolve.prove.cases.from_history import cases_for_incidents
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.records import Recommendation


class FailingRule(Struct, frozen=True):
    """A rule that is written down and did not stop the friction, with what a repair needs to know."""

    lesson: Lesson
    lines: tuple[str, ...]
    """The rule."""
    diagnosis: Diagnosis
    library: Library
    applied: Sequence[Recommendation]
    """Every change that is in place."""
    requests: Mapping[str, list[str]]
    """By project, what had been asked when the friction occurred."""
    project_roots: Collection[str]

    @property
    def tried(self) -> list[Recommendation]:
        """The changes in place for this lesson."""
        return [one for one in self.applied if one.lesson in self.lesson.ids]

    @property
    def is_personal(self) -> bool:
        """Whether the rule is one person's habit. For a host with no personal file, it is in the user-level one."""
        path = self.diagnosis.path
        applied_there = any(one.draft.is_personal and one.target == str(resolved(path)) for one in self.tried)
        return applied_there or self.library.targets.is_personal(path)


def find_failing_rule(
    run: Run, lesson: Lesson, evidence: Sequence[Observation], library: Library, *, requested: bool
) -> FailingRule | None:
    """Returns the written rule that did not work, with its diagnosis, or None if no file has the rule.

    Raises if a file has it, and too little has gone wrong since to blame it.
    """
    decided = recommendations.of_lessons(run.db, lesson.ids, ["applied", "superseded"])
    decided = [one for one in decided if not one.draft.guard]
    own = _in_order_applied(one for one in decided if one.state == "applied" and one.project == lesson.project)
    lines = next((one.draft.lines for one in own if one.draft.reason.kind != "repair" and one.draft.lines), ())
    lines = lines or lines_for(lesson, evidence, run.project_roots)
    lost = overwritten_changes(run.db, own)
    own = [one for one in own if one.id not in lost]
    holders = [Path(one.target or "") for one in own[-1:]]
    holders = [*filter(Path.exists, holders), *_files_with_rule(lesson, lines, library)]
    if not holders:
        return None
    # The rule cannot be blamed for what happened before it was written, by self-evolve or by the person.
    since = [one.applied for one in own]
    recent = [one for one in _incidents_after(since, evidence) if not any(was_absent(change, one.at) for change in own)]
    # Nor for what happened in a host whose folders are unknown, since it may never have seen the rule.
    recent = [one for one in recent if one.host in hosts_with("layout") or one.host not in HOSTS]
    path = min(holders, key=lambda holder: len(incidents_without_file_loaded(holder, recent, library)))
    applied = _in_order_applied(recommendations.in_states(run.db, ["applied"]))
    if not own and lesson.kind != "missed-skill":
        since += [one.applied for one in applied if one.target == str(path) and one.draft.reason.kind != "fix"]
        since += [one.updated for one in decided if one.state == "superseded" and one.draft.reason.kind == "change"]
    if path in library.instructions | library.unread_instructions and not own and not requested:
        since.append(path.stat().st_mtime)  # No transcript shows what an instruction file said at the time.
    incidents = _incidents_after(since, recent)
    is_ready = len(incidents) >= OBSERVATIONS_NEEDED and len({one.session for one in incidents}) >= SESSIONS_NEEDED
    if not incidents or (since and not is_ready and not requested):
        if own:
            raise Problem("ALREADY_APPLIED", "This lesson's change is in place.", f"self-evolve undo {own[-1].id}")
        raise Problem(ALREADY_WRITTEN, f"{path} already says this.", "If it comes back, a repair will be offered.")
    diagnosis = diagnose(lesson, incidents, path, library)
    return FailingRule(
        lesson, lines, diagnosis, library, applied, _requests_by_project(run, lesson, incidents), run.project_roots
    )


def _incidents_after(moments: Sequence[float], incidents: Sequence[Observation]) -> list[Observation]:
    """Returns the incidents after the last of those moments.

    One that had been read by then counts as earlier, whatever its host's clock said.
    """
    return [one for one in incidents if min(one.at, one.recorded) >= max(moments, default=0)]


def _in_order_applied(changes: Iterable[Recommendation]) -> list[Recommendation]:
    return sorted(changes, key=lambda one: one.applied)


def _files_with_rule(lesson: Lesson, lines: Sequence[str], library: Library) -> Iterable[Path]:
    if lesson.kind == "missed-skill":
        return (skill.path for skill in library.own_skills if skill.name == lesson.members[0].subject)
    unread = library.unread_instructions.items() if lines else ()
    return [*files_saying(lines, library), *(path for path, text in unread if all(says(text, one) for one in lines))]


def _requests_by_project(run: Run, lesson: Lesson, incidents: Sequence[Observation]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    if lesson.kind in ("missed-skill", "routine"):
        for incident in incidents:
            found[incident.project].append(incident.excerpt)
    else:
        for case in cases_for_incidents(run, lesson, incidents)[0]:
            found[case.project or ""].append(case.query)
    return found
