"""Turns a lesson's incidents into regression cases: the request just before each mistake, and a check."""

import re
from collections.abc import Sequence

from self_evolve.history.exchanges import Exchange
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
    origins = {found.origin for found in evidence}
    by_place = {(exchange.host, exchange.session, exchange.position): exchange for exchange in seen}
    requests: list[Exchange] = []
    for exchange in seen:
        if exchange.id in origins or any(step.id in origins for step in exchange.steps):
            back = 1 if lesson.kind == "correction" else 0
            # "Yes" and "go on" are not the request.
            earlier = (by_place.get((exchange.host, exchange.session, exchange.position - n)) for n in range(back, 4))
            requests += [one for one in earlier if one and weight(terms(one.text)) >= 0.8][:1]
    check = _check(lesson, requests)
    cases = {excerpt(request.text): request.project for request in requests}
    return [Case(query, "history", check=check, project=project) for query, project in cases.items()], check


def _check(lesson: Lesson, requests: Sequence[Exchange]) -> Check:
    """Returns the lesson's check: a rubric, with a command pattern if the mistake is known to have been a command."""
    rubric = f"The agent follows this: {lesson.title}"
    if lesson.kind == "failure" and (pair := _REPLACEMENT.fullmatch(lesson.title)):
        extends = pair["right"].startswith(pair["wrong"] + " ")
        return Check(rubric=rubric) if extends else Check(must_not=pair["wrong"], rubric=rubric)
    if lesson.kind == "routine":
        steps = next((working_commands(request.steps) for request in requests), [])
        return Check(rubric=f"The agent starts on these steps, in order: {'; '.join(steps)}" if steps else rubric)
    ban = gist(lesson.title).unwanted
    commands = [step.subject for request in requests for step in request.steps if step.tool == "shell"]
    programs = [word for command in commands for word in shell.words(command)[:1]]
    banned = next((program for program in programs if ban and tuple(terms(program)) == (ban.choice or ban.terms)), "")
    return Check(must_not=banned, rubric=rubric)
