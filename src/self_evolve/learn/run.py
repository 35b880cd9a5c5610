"""Turns synced activity into observations and lessons, one project at a time."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from self_evolve.control import settings
from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.history.cache import ExchangeCache
from self_evolve.history.exchanges import Exchange
from self_evolve.history.reread import project_again
from self_evolve.history.store import sources, turns
from self_evolve.history.store.turns import Reader
from self_evolve.learn import linking
from self_evolve.learn import store as evidence
from self_evolve.learn.model.batches import next_batch, turns_a_batch
from self_evolve.learn.model.consolidate import Consolidation, has_new_lessons
from self_evolve.learn.model.read import FindingsRecorder, findings_in
from self_evolve.learn.model.unsolved import UnsolvedFailures
from self_evolve.learn.offline.corrections import (
    find_more_occurrences,
)
from self_evolve.learn.offline.failures import read_failures
from self_evolve.learn.offline.missed_skills import read_missed_skills
from self_evolve.learn.offline.reversals import end_reversed_rules
from self_evolve.learn.offline.turns import read_turns
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import GlobalLesson, ProjectLesson
from self_evolve.library.catalog import Skill
from self_evolve.library.library import Library

_LONGEST_RETYPED = 400


class Established(Struct, frozen=True):
    """What has come of earlier lessons. The readers must not regroup those, or learn from their own results."""

    decided: Collection[str]
    """Lessons that the person has applied, rejected or undone."""
    drafted: Collection[str]
    """Lessons with a pending recommendation."""
    made_skills: Collection[str]
    """The paths of the skills that self-evolve created."""


def waiting_for_model(run: Run) -> dict[str, tuple[int, float]]:
    """Returns, by project, how many turns the model has yet to read, and the time of the oldest."""
    found = {p.id: turns.waiting(run.db, p.id, run.window, Reader.MODEL) for p in run.included_projects()}
    return {project: waiting for project, waiting in found.items() if waiting[0]}


def reading_calls(run: Run) -> int:
    """Estimates the calls needed. The model is asked for its room only if turns wait, since that may load it."""
    return sum(math.ceil(count / turns_a_batch(run.prompt_room())) for count, _ in waiting_for_model(run).values())


def read_offline(run: Run, cache: ExchangeCache, established: Callable[[], Established]) -> None:
    """Runs the offline readers on each project with new activity. They cost nothing, so they precede a model too."""
    included = run.included_projects()
    is_owed = not run.automatic and run.window.since < run.settings.reread_before
    for done, project in enumerate(included):
        changed = sources.changes(run.db, project.id, run.window.since)
        is_due = is_owed or changed or turns.waiting(run.db, project.id, run.window, Reader.OFFLINE)[0]
        if run.is_overdue or not is_due:
            continue
        run.progress("Looking for lessons", done, len(included))
        with run.skipping_if_unreadable(project.id):
            _read_project_offline(run, cache, project, changed, established)
    if is_owed:
        with run.storing():
            settings.change(run.db, reread_before=run.window.since)


def read_with_model(run: Run, cache: ExchangeCache, established: Callable[[], Established]) -> None:
    """Has the model read the waiting turns. Each batch is stored at once, so a run cut short loses one call at most."""
    total, done = reading_calls(run), 0
    waiting = waiting_for_model(run)
    for project in run.included_projects():
        if run.calls_left() <= 0 or not (project.id in waiting or _awaits_consolidation(run, project)):
            continue
        seen, cursors = project_again(run, cache, project, Reader.MODEL)
        said = without_repeats(seen)
        new = {exchange.id for exchange in seen if cursors[exchange.id].reader < Reader.MODEL}
        with run.storing():
            turns.mark_read(run.db, new - {exchange.id for exchange in said}, Reader.NEVER)
        unread = [exchange for exchange in said if exchange.id in new]
        recorder, skills = EvidenceRecorder(run.db, project.id), _skills_for(run, project, established())
        while unread and run.calls_left() > 0:
            run.progress("Reading with the model", done, max(total, done + 1))
            unread = unread[run.within_room(partial(_read_batch, run, recorder, unread, skills, established())) :]
            done += 1
        recent = [exchange for exchange in said if cursors[exchange.id].has_receipt]
        with run.storing():
            find_more_occurrences(recorder, recent, by_model=True)
            end_reversed_rules(recorder, recent)
        if not unread and run.calls_left() > 0:
            steps = [exchange for exchange in seen if cursors[exchange.id].has_receipt]
            run.within_room(partial(_consolidate, run, recorder, steps, new, established))
        run.observations += recorder.newly_observed


def has_work_for_model(run: Run) -> bool:
    return bool(waiting_for_model(run)) or any(_awaits_consolidation(run, one) for one in run.included_projects())


def connect_lessons(run: Run) -> None:
    """Drops the lessons without evidence, marks opposites, and joins the same lesson across projects."""
    with run.storing():
        evidence.drop_unsupported(run.db)
        linking.mark_opposites(run.db)
        if run.may_share:
            linking.join_across_projects(run.db, run.project_roots)


def _read_project_offline(
    run: Run, cache: ExchangeCache, project: Project, changed: dict[int, int], established: Callable[[], Established]
) -> None:
    seen, cursors = project_again(run, cache, project, Reader.OFFLINE)
    unread = {exchange.id for exchange in seen if cursors[exchange.id].reader == Reader.NONE}
    skills = _skills_for(run, project, established())
    with run.storing():
        recorder = EvidenceRecorder(run.db, project.id)
        recent = [exchange for exchange in seen if exchange.id in unread or cursors[exchange.id].has_receipt]
        unread |= {exchange.id for exchange in recent if recorder.withdraw_misquoted(exchange)}
        said = without_repeats(recent)
        unjudged = [exchange for exchange in said if cursors[exchange.id].reader < Reader.MODEL]
        read_failures(recorder, recent, _root_of(project), quotes_output=run.sends_error_lines)
        read_turns(recorder, unjudged, [exchange for exchange in unjudged if exchange.id in unread])
        read_missed_skills(recorder, unjudged, unread, skills)
        turns.mark_read(run.db, unread, Reader.OFFLINE)
        sources.settle_changes(run.db, project.id, changed)
    run.observations += recorder.newly_observed


def _read_batch(
    run: Run, recorder: EvidenceRecorder, unread: Sequence[Exchange], skills: Sequence[Skill], earlier: Established
) -> int:
    """Returns how many of the turns the model has read."""
    established = {*earlier.decided, *earlier.drafted}
    # What the offline reader merely guessed would lead the model, so it is shown only once something hangs on it.
    own = [
        lesson
        for lesson in recorder.lessons.values()
        if not lesson.subject and (lesson.author != "offline" or {lesson.id, lesson.global_lesson} & established)
    ]
    known: list[ProjectLesson | GlobalLesson] = [*own]
    if run.may_share:
        linked = {lesson.global_lesson for lesson in own}
        shared = evidence.global_lessons(run.db).values()
        known += [one for one in shared if one.id not in linked and one.author != "offline"]
    room, with_error_lines = run.prompt_room(), run.sends_error_lines
    batch = next_batch(unread, known, established, skills, room=room, with_error_lines=with_error_lines)
    findings = findings_in(run.ask(batch.prompt(), "cheap"))
    with run.storing():
        FindingsRecorder(recorder, batch, run.project_roots, may_share=run.may_share).record(findings)
        turns.mark_read(run.db, [exchange.id for exchange in batch.exchanges], Reader.MODEL)
    return len(batch.exchanges)


def _awaits_consolidation(run: Run, project: Project) -> bool:
    return has_new_lessons(evidence.project_lessons(run.db, project.id).values())


def _consolidate(
    run: Run,
    recorder: EvidenceRecorder,
    exchanges: Sequence[Exchange],
    new: set[int],
    established: Callable[[], Established],
) -> None:
    unsolved = UnsolvedFailures(recorder, exchanges, run.prompt_room(), with_error_lines=run.sends_error_lines)
    if has_new_lessons(recorder.lessons.values()) or unsolved.has_any_of(new):
        run.progress("Comparing the lessons", 0, 1)
        consolidation = Consolidation(recorder, unsolved, run.prompt_room())
        answer = run.ask(consolidation.prompt(), "strong")
        with run.storing():
            earlier = established()  # The person may have decided while the model was answering.
            consolidation.record(answer, earlier.decided, earlier.drafted, run.project_roots)


def without_repeats(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Drops resent turns, and all but the first copy of a long text, which is a template or a script's prompt."""
    first: dict[str | int, Exchange] = {}
    for exchange in (exchange for exchange in exchanges if not exchange.repeated):
        first.setdefault(exchange.text if len(exchange.text) > _LONGEST_RETYPED else exchange.id, exchange)
    return list(first.values())


def _root_of(project: Project) -> Path | None:
    return Path(project.root) if Path(project.root).is_absolute() else None


def _skills_for(run: Run, project: Project, established: Established) -> list[Skill]:
    """Returns the project's skills, except those that self-evolve made, which most of the history predates."""
    skills = Library(run.db, run.settings, project.id).skills
    return [skill for skill in skills if str(skill.path) not in established.made_skills]
