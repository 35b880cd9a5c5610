"""Grades each replayed action: by code where it can, and else by a judge who sees neither the rule nor the arm."""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.models.prompts import build_prompt
from self_evolve.prove.incidents.moments import Moment
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.testers import answer_or_none, in_batches
from self_evolve.recommend.proofs import Grade

_MOMENTS_A_CALL = 8
_LINES_SHOWN = 12
_GRADES: dict[str, Grade] = {"right": "right", "wrong": "wrong", "neither": "neither"}


class _Grades(Struct):
    grades: dict[int, Any]


def calls_to_grade(moments: Sequence[Moment]) -> int:
    return sum(math.ceil(count / _MOMENTS_A_CALL) for count in Counter(one.project for one in moments).values())


def graded(
    runner: TrialRunner, moments: Sequence[Moment], attempts: Sequence[Sequence[Attempt | None]], rule: Collection[str]
) -> list[list[Grade]]:
    """Returns a grade for each attempt at each moment. The lines of `rule` are taken out of what the judge sees."""
    grades = [[_by_code(moment, one) for one in tried] for moment, tried in zip(moments, attempts, strict=True)]
    undecided = [place for place, found in enumerate(grades) if None in found]
    for project in dict.fromkeys(moments[place].project for place in undecided):
        # All of a moment's attempts go in one call, so that a strict or a lax completion favours no arm.
        for batch in in_batches([place for place in undecided if moments[place].project == project], _MOMENTS_A_CALL):
            items = {
                (place, arm): _item(moments[place], attempt, rule)
                for place in batch
                for arm, attempt in enumerate(attempts[place])
                if attempt and grades[place][arm] is None
            }
            for (place, arm), grade in zip(items, _by_judge(runner, [*items.values()]), strict=True):
                grades[place][arm] = grade
    return [[grade or "unknown" for grade in found] for found in grades]


def _by_code(moment: Moment, attempt: Attempt | None) -> Grade | None:
    if attempt is None:
        return "unknown"
    if moment.part == "ordinary" and moment.commands.right and not attempt.actions:
        return "wrong"  # It only talks, where the person wanted a command run.
    return moment.commands.grade(attempt.actions)


def _by_judge(runner: TrialRunner, items: Sequence[dict[str, Any]]) -> list[Grade | None]:
    """Equal items are graded once. They go in the order of their hashes, which says nothing of the arm."""

    def ask(some: Sequence[dict[str, Any]]) -> list[Grade | None]:
        prompt = build_prompt(__package__, "comparer", {"items": [{"n": n, **one} for n, one in enumerate(some, 1)]})
        answer = answer_or_none(_Grades, runner.asking_afresh(runner.roles.judge), prompt) or _Grades({})
        return [_GRADES.get(str(answer.grades.get(n)).lower()) for n in range(1, len(some) + 1)]

    distinct = sorted({repr(item): item for item in items}.values(), key=_hash)
    grades = runner.journal.results(distinct, _hash, ask, cost=lambda count: min(1, count), at_once=len(distinct))
    return [grades[distinct.index(item)] for item in items]


def _hash(item: dict[str, Any]) -> bytes:
    return hashlib.sha256(repr(item).encode()).digest()


def _item(moment: Moment, attempt: Attempt, rule: Collection[str]) -> dict[str, Any]:
    # Beside an action, the reply is where an agent cites its instructions.
    reply = "" if attempt.actions else attempt.reply
    for line in rule:
        reply = reply.replace(line, "")
    lines = moment.conversation
    request = [line for line in lines[:-_LINES_SHOWN] if line.startswith("Person: ")][-1:]
    return {
        "conversation": [line[:1500] for line in request + lines[-_LINES_SHOWN:]],
        "really_did": moment.recorded,
        "next_request" if moment.part == "ordinary" else "went_wrong": moment.afterwards,
        "actions": list(attempt.actions),
        "reply": reply,
    }
