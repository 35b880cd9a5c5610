"""Reads chosen sessions again, for words that are not stored: the requests around a correction or a skill's use."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.exchanges import Exchange
from self_evolve.history.reread import sessions_again
from self_evolve.history.store import turns
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.learn.records import Observation
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.cases.regression import regression_cases
from self_evolve.recommend import proofs
from self_evolve.recommend.proofs import Check
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.support import lesson_of
from self_evolve.store.database import Database
from self_evolve.text.excerpts import excerpt
from self_evolve.text.terms import terms, weight

_MOST_CASES = 50
_MOST_CORRECTIONS = 20


def requests_for(run: Run, skill: str, only_project: str | None) -> list[Case]:
    """Returns a positive case for each past request that loaded the skill, or for which it was missed."""
    included = {project.id for project in run.included_projects() if only_project in (None, project.id)}
    used = [use for use in turns.with_skill(run.db, skill) if use[1] in included][:_MOST_CASES]
    wanted = {turn for turn, _, _ in used}
    # Typing the skill's name, or "yes", says nothing about its description.
    found = {
        excerpt(exchange.text): (exchange.project, exchange.session)
        for exchange in _sessions(run, ((project, session) for _, project, session in used))
        if exchange.id in wanted
        and exchange.via != "command"
        and weight(set(terms(exchange.text)) - {*terms(skill), "skill"}) >= 0.5
    }
    lessons = [
        one for one in evidence.project_lessons(run.db).values() if one.kind == "missed-skill" and one.subject == skill
    ]
    misses = evidence.supporting(run.db, [lesson.id for lesson in lessons if lesson.project in included])
    found = {miss.excerpt: (miss.project, miss.session) for miss in misses[:_MOST_CASES] if miss.excerpt} | found
    return [Case(query, "history", project=project, family=session) for query, (project, session) in found.items()]


def incidents_of(run: Run, recommendation: Recommendation) -> tuple[Lesson | None, list[Observation]]:
    """Returns a recommendation's lesson, and its incidents in included projects, the newest first."""
    lesson = lesson_of(recommendation, current_lessons(run.db, run.settings))
    if lesson is None or lesson.kind == "missed-skill":
        return lesson, []
    included = {project.id for project in run.included_projects()}
    return lesson, evidence.supporting(run.db, [member.id for member in lesson.members if member.project in included])


def cases_for_recommendation(run: Run, recommendation: Recommendation) -> tuple[list[Case], Check | None]:
    """Returns the cases from the incidents of a recommendation's lesson, and the check that they share."""
    lesson, incidents = incidents_of(run, recommendation)
    return cases_for_incidents(run, lesson, incidents) if lesson and lesson.kind != "missed-skill" else ([], None)


def cases_for_incidents(run: Run, lesson: Lesson, incidents: Sequence[Observation]) -> tuple[list[Case], Check]:
    found = incidents[:_MOST_CORRECTIONS]
    return regression_cases(lesson, found, _sessions(run, ((one.project, one.session) for one in found)))


def keep_regression_cases(db: Database, applied: Recommendation) -> None:
    """Stores an applied change's cases, so that they outlive the transcripts.

    A problem is ignored: the change is in place by now, and Apply must not seem to fail.
    """
    run = Run(db)
    with suppress(Problem):
        cases, _ = cases_for_recommendation(run, applied)
        with run.storing():
            in_file = proofs.regression_cases(db, applied.target or "")
            is_new_rule = applied.draft.reason.kind == "change"
            kept = {one.request for one in in_file if one.recommendation == applied.id or not is_new_rule}
            for case in cases:
                if case.project and case.check and case.query not in kept:
                    proofs.add_regression_case(db, case.project, applied.id, case.query, case.check)


def _sessions(run: Run, wanted: Iterable[tuple[str, str]]) -> list[Exchange]:
    return [exchange for session in sessions_again(run, wanted) for exchange in session]
