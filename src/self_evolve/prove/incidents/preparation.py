"""Has a model complete the moments that code cannot: which action was corrected, or what a lost transcript asked."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.models.prompts import build_prompt
from self_evolve.prove.incidents.moments import Moment, step_in_words
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.testers import answer_or_none
from self_evolve.text.excerpts import cleaned, excerpt

_MOST_STEPS = 60


class _Answers(Struct):
    answers: dict[int, Any]


def calls_to_prepare(moments: Sequence[Moment]) -> int:
    return len({(one.project, one.is_located) for one in moments if not one.is_ready})


def prepared(runner: TrialRunner, moments: Sequence[Moment]) -> list[Moment]:
    """Returns the moments, each at its mistake and with a request. One with no usable answer is left unready."""
    found = list(moments)
    for place, step in _answers(runner, "locator", moments, lambda one: not one.is_located, _turn, _step).items():
        found[place] = replace(found[place], step=step, is_located=True)
    lost = _answers(runner, "lost_requests", moments, lambda one: one.lacks_request, _incident, _request)
    for place, request in lost.items():
        found[place] = replace(found[place], stored_request=request)
    return found


def _answers(
    runner: TrialRunner,
    role: str,
    moments: Sequence[Moment],
    is_wanted: Callable[[Moment], bool],
    listing: Callable[[Moment], dict[str, Any]],
    usable: Callable[[Moment, Any], object],
) -> dict[int, Any]:
    """Returns the usable answers for the wanted moments, by their places. No prompt holds two projects' words."""

    def ask(places: Sequence[int]) -> list[object]:
        numbered = {n: moments[place] for n, place in enumerate(places, 1)}
        prompt = build_prompt(__package__, role, {"items": [{"n": n, **listing(one)} for n, one in numbered.items()]})
        given = (answer_or_none(_Answers, runner.asking_afresh(runner.roles.judge), prompt) or _Answers({})).answers
        return [usable(one, given[n]) if n in given else None for n, one in numbered.items()]

    def name(place: int) -> object:
        return runner.roles.judge.label, role, moments[place].session, listing(moments[place])

    answers: dict[int, Any] = {}
    for project in dict.fromkeys(one.project for one in moments if is_wanted(one)):
        own = [place for place, one in enumerate(moments) if one.project == project and is_wanted(one)]
        found = runner.journal.results(own, name, ask, cost=lambda count: min(1, count), at_once=len(own))
        answers |= {place: answer for place, answer in zip(own, found, strict=True) if answer is not None}
    return answers


def _step(moment: Moment, answer: Any) -> int | None:
    """A model's null says that the mistake lies where the moment already is."""
    if answer is None:
        return moment.step
    return {str(n + 1): n for n in range(len(moment.turns[-1].steps))}.get(str(answer))


def _request(_moment: Moment, answer: Any) -> str | None:
    return excerpt(answer) if isinstance(answer, str) and answer.strip() else None


def _turn(moment: Moment) -> dict[str, Any]:
    steps = [f"{n}. {step_in_words(step)[:160]}" for n, step in enumerate(moment.turns[-1].steps, 1)]
    reply = cleaned(moment.next_turn.previous_reply)[-600:] if moment.next_turn else ""
    return {"request": moment.request, "steps": steps[-_MOST_STEPS:], "reply": reply, "then": moment.afterwards}


def _incident(moment: Moment) -> dict[str, Any]:
    return {"then": moment.afterwards}
