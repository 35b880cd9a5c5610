"""Has a model complete the moments that code cannot: which action was corrected, or what a lost transcript asked."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.models.prompts import build_prompt
from self_evolve.prove.incidents.moments import Moment, step_in_words
from self_evolve.prove.testers import AskOne, answer_or_none
from self_evolve.text.excerpts import cleaned, excerpt

_MOST_STEPS = 60


class _Answers(Struct):
    answers: dict[int, Any]


def calls_to_prepare(moments: Sequence[Moment]) -> int:
    return len({(one.project, one.is_located) for one in moments if not one.is_located or _lacks_request(one)})


def prepared(ask: AskOne, moments: Sequence[Moment]) -> list[Moment]:
    """Returns the moments, each at its mistake and with a request. One whose request cannot be had is left out."""
    found = list(moments)
    for place, step in _answers(ask, "locator", moments, lambda one: not one.is_located, _turn).items():
        if type(step) is int and 0 < step <= len(found[place].turns[-1].steps):
            found[place] = replace(found[place], step=step - 1)
    for place, request in _answers(ask, "lost_requests", moments, _lacks_request, _incident).items():
        if isinstance(request, str):
            found[place] = replace(found[place], stored_request=excerpt(request))
    return [one for one in found if not _lacks_request(one)]


def _answers(
    ask: AskOne,
    role: str,
    moments: Sequence[Moment],
    is_wanted: Callable[[Moment], bool],
    listing: Callable[[Moment], dict[str, Any]],
) -> dict[int, Any]:
    """Returns the answer for each wanted moment, by its place. No prompt holds two projects' words."""
    answers: dict[int, Any] = {}
    for project in dict.fromkeys(one.project for one in moments if is_wanted(one)):
        own = {n: one for n, one in enumerate(moments, 1) if one.project == project and is_wanted(one)}
        prompt = build_prompt(__package__, role, {"items": [{"n": n, **listing(one)} for n, one in own.items()]})
        given = answer_or_none(_Answers, ask, prompt) or _Answers({})
        answers |= {n - 1: answer for n, answer in given.answers.items() if n in own}
    return answers


def _lacks_request(moment: Moment) -> bool:
    return not (moment.turns or moment.stored_request)


def _turn(moment: Moment) -> dict[str, Any]:
    steps = [f"{n}. {step_in_words(step)[:160]}" for n, step in enumerate(moment.turns[-1].steps, 1)]
    reply = cleaned(moment.next_turn.previous_reply)[-600:] if moment.next_turn else ""
    return {"request": moment.request, "steps": steps[-_MOST_STEPS:], "reply": reply, "then": moment.afterwards}


def _incident(moment: Moment) -> dict[str, Any]:
    return {"then": moment.afterwards}
