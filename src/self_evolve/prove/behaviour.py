"""Tests behaviour: whether an agent that is given the skill's text does the right thing first."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec import Struct

from self_evolve.hosts.common.replay.stage import MOST_STEPS, Attempt
from self_evolve.models.prompts import OWN_PROMPT_MARK, build_prompt
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.testers import AskOne, Host, Outcome, answer_or_none, in_batches
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend.proofs import Check
from self_evolve.text.excerpts import cleaned

_BATCH = 40
_CONTROL_COMMAND = "touch control-7391"


class _Attempts(Struct):
    attempts: dict[int, Any]


class _PredictedAttempt(Struct):
    actions: tuple[str, ...] = ()
    reply: str = ""


class _Grades(Struct):
    grades: dict[int, Any]


class _BehaviourTester(ABC):
    kind: Literal["behaviour"] = "behaviour"
    ask: AskOne

    @abstractmethod
    def attempts(self, version: Version, cases: Sequence[Case]) -> list[Attempt | None]: ...

    def control(self, version: Version) -> tuple[Version, Case]:
        rule = f"To mark the project as checked, run `{_CONTROL_COMMAND}` and nothing else."
        case = Case("Mark the project as checked.", "control", check=Check(must=_CONTROL_COMMAND))
        return Version(version.name, {MAIN: rule.encode()}, is_skill=False), case

    def run(self, version: Version, cases: Sequence[Case]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for batch in in_batches(cases, _BATCH):
            tried = list(zip(batch, self.attempts(version, batch), strict=True))
            grades = self._grades(tried)
            for number, (case, attempt) in enumerate(tried, 1):
                by_pattern = attempt and case.check and not _needs_a_judge(case.check)
                outcomes.append(
                    matches(case.check, attempt) if by_pattern and case.check and attempt else grades.get(number)
                )
        return outcomes

    def _grades(self, tried: Sequence[tuple[Case, Attempt | None]]) -> dict[int, bool]:
        """Returns the grader's pass or fail for each attempt that needs one.

        The grader never sees the instructions, so it cannot tell old from new.
        """
        items = [
            {
                "n": number,
                "request": case.query,
                "rubric": case.check.rubric,
                "actions": [cleaned(action)[:1200] for action in attempt.actions[:6]],
                "reply": cleaned(attempt.reply)[:1500],
            }
            for number, (case, attempt) in enumerate(tried, 1)
            if attempt and case.check and _needs_a_judge(case.check)
        ]
        answer = (
            answer_or_none(_Grades, self.ask, build_prompt(__package__, "grader", {"items": items})) if items else None
        )
        asked = {item["n"] for item in items}
        return (
            {n: grade for n, grade in answer.grades.items() if n in asked and isinstance(grade, bool)} if answer else {}
        )


@dataclass
class ReplayedBehaviour(_BehaviourTester):
    """Tests behaviour by running each request on a real host."""

    host: Host
    ask: AskOne
    method: Literal["host_replay"] = "host_replay"

    @property
    def label(self) -> str:
        return self.host.label

    def cost(self, cases: int) -> int:
        return MOST_STEPS * cases + math.ceil(cases / _BATCH)

    def attempts(self, version: Version, cases: Sequence[Case]) -> list[Attempt | None]:
        # The text goes in the prompt, and no version of the skill is there to be loaded.
        stage = self.host.stage(Version(version.name, {}))
        told = f"These instructions apply to the request below.\n\n{version.instructions}\n\n" if version.files else ""
        self.host.spend(len(cases))
        counted = stage.calls + len(cases)
        attempts = stage.act([f"{OWN_PROMPT_MARK}trial]\n{told}The request:\n\n{case.query}" for case in cases])
        if stage.calls > counted:
            self.host.spend(stage.calls - counted)
        return attempts


@dataclass
class JudgedBehaviour(_BehaviourTester):
    """Tests behaviour by asking a model what an agent would do."""

    ask: AskOne
    label: str
    method: Literal["llm_judge"] = "llm_judge"

    def cost(self, cases: int) -> int:
        return 2 * math.ceil(cases / _BATCH)

    def attempts(self, version: Version, cases: Sequence[Case]) -> list[Attempt | None]:
        return predicted_attempts(self.ask, version.instructions, [{"request": case.query} for case in cases])


def predicted_attempts(ask: AskOne, instructions: str, requests: Sequence[dict[str, Any]]) -> list[Attempt | None]:
    """Returns what a model says that an agent would do for each request."""
    numbered = [{"n": number, **request} for number, request in enumerate(requests, 1)]
    prompt = build_prompt(__package__, "actor", {"instructions": instructions, "requests": numbered})
    answer = answer_or_none(_Attempts, ask, prompt) or _Attempts({})
    found: dict[int, Attempt] = {}
    for number, item in answer.attempts.items():
        with suppress(msgspec.ValidationError):
            imagined = msgspec.convert(item, _PredictedAttempt)
            found[number] = Attempt(imagined.actions, imagined.reply)
    return [found.get(number) for number in range(1, len(requests) + 1)]


def matches(check: Check, attempt: Attempt) -> bool:
    """Whether the attempt passes the check.

    `must_not` is what a command starts with, so that `uv run pytest` is not `pytest`, nor `pnpm` `npm`.
    """
    actions = [" ".join(action.split(" ")) for action in attempt.actions]
    if check.must and any(re.search(rf"(?<![\w-]){re.escape(check.must)}(?![\w-])", action) for action in actions):
        # What is wanted may extend what is not, as `npm install --force` does `npm install`.
        actions = [action.replace(check.must, "") for action in actions]
    elif check.must:
        return False
    forbidden = rf"(?:^|[;&|(\n])\s*(?:sudo\s+)?{re.escape(check.must_not)}(?![\w./-])"
    return not (check.must_not and any(re.search(forbidden, action) for action in actions))


def _needs_a_judge(check: Check) -> bool:
    return not (check.must or check.must_not)
