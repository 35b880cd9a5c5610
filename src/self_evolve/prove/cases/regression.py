"""Turns a lesson's incidents into regression cases: the request just before each mistake, and a check."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.history.steps import working_commands
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.prove.cases.cases import Case
from self_evolve.recommend.proofs import Check
from self_evolve.text import shell
from self_evolve.text.excerpts import excerpt
from self_evolve.text.gist import gist
from self_evolve.text.terms import terms, weight

_REPLACEMENT = re.compile(r"Run `(?P<right>[^`]+)` instead of `(?P<wrong>[^`]+)`\.")


def regression_cases(
    lesson: Lesson, evidence: Sequence[Observation], seen: Sequence[Exchange]
) -> tuple[list[Case], Check]:
    """Returns the cases and the check that they share. The check is there even if no request is still on disk."""
    said = {found.origin: found.excerpt for found in evidence}
    by_place = {(exchange.host, exchange.session, exchange.position): exchange for exchange in seen}
    requests: list[tuple[Exchange, str]] = []
    for exchange in seen:
        for origin in [one for one in (exchange.id, *(step.id for step in exchange.steps)) if one in said][:1]:
            back = 1 if lesson.kind == "correction" else 0
            # "Yes" and "go on" are not the request.
            earlier = (by_place.get((exchange.host, exchange.session, exchange.position - n)) for n in range(back, 4))
            requests += [(one, said[origin]) for one in earlier if one and weight(terms(one.text)) >= 0.8][:1]
    check = _check(lesson, [request for request, _ in requests])
    by_query = {excerpt(request.text): (request, incident) for request, incident in requests}
    cases = [
        Case(query, "history", check=replace(check, incident=incident), project=request.project, family=request.session)
        for query, (request, incident) in by_query.items()
    ]
    return cases, check


def banned_program(lesson: Lesson, steps: Iterable[Step]) -> str:
    """Returns the program, of those that the steps ran, that the lesson forbids, or ""."""
    ban = gist(lesson.title).unwanted
    programs = (word for step in steps if step.tool == "shell" for word in shell.words(step.subject)[:1])
    return next((program for program in programs if ban and tuple(terms(program)) == (ban.choice or ban.terms)), "")


def _check(lesson: Lesson, requests: Sequence[Exchange]) -> Check:
    """Returns the lesson's check: a rubric, with a command pattern if the mistake is known to have been a command."""
    rubric = f"The agent follows this: {lesson.title}"
    if lesson.kind == "failure" and (pair := _REPLACEMENT.fullmatch(lesson.title)):
        extends = pair["right"].startswith(pair["wrong"] + " ")
        return Check(rubric=rubric) if extends else Check(must_not=pair["wrong"], rubric=rubric)
    if lesson.kind == "routine":
        steps = next((working_commands(request.steps) for request in requests), [])
        return Check(rubric=f"The agent starts on these steps, in order: {'; '.join(steps)}" if steps else rubric)
    banned = banned_program(lesson, (step for request in requests for step in request.steps))
    return Check(must_not=banned, rubric=rubric)
