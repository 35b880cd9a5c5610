"""Tests triggering: whether the skill loads for the requests that it should, and for no others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from self_evolve.library.catalog import Skill
from self_evolve.models.prompts import build_prompt
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.testers import AskOne, Host, Outcome, answer_or_none, in_batches
from self_evolve.prove.versions import Version
from self_evolve.text.excerpts import cleaned

_BATCH = 60
_MOST_COMPETITORS = 40


class _Choices(Struct):
    choices: dict[int, Any]


class _TriggerTester:
    kind: Literal["trigger"] = "trigger"

    def control(self, version: Version) -> tuple[Version, Case]:
        return version, Case(f"Load the {version.name} skill now.", "control")


@dataclass
class ReplayedTriggers(_TriggerTester):
    """Tests triggering by running each request on a real host."""

    host: Host
    method: Literal["host_replay"] = "host_replay"

    @property
    def label(self) -> str:
        return self.host.label

    def cost(self, cases: int) -> int:
        return cases

    def run(self, version: Version, cases: Sequence[Case]) -> list[Outcome]:
        stage = self.host.stage(version)
        self.host.spend(len(cases))
        chosen = stage.route([case.query for case in cases])
        return [_passes(version.name, case, names) for case, names in zip(cases, chosen, strict=True)]


@dataclass
class JudgedTriggers(_TriggerTester):
    """Tests triggering by asking a model which skill it would load."""

    ask: AskOne
    label: str
    competitors: Sequence[Skill]
    """The nearest first."""
    method: Literal["llm_judge"] = "llm_judge"

    def cost(self, cases: int) -> int:
        return math.ceil(cases / _BATCH)

    def run(self, version: Version, cases: Sequence[Case]) -> list[Outcome]:
        described = {skill.name: skill.description for skill in self.competitors[:_MOST_COMPETITORS]}
        described |= {version.name: version.description} if version.files else {}
        # By name, so that the judge cannot tell which one is on trial.
        skills = [{"name": name, "description": cleaned(text)[:1024]} for name, text in sorted(described.items())]
        outcomes: list[Outcome] = []
        for batch in in_batches(cases, _BATCH):
            requests = [{"n": number, "request": case.query} for number, case in enumerate(batch, 1)]
            prompt = build_prompt(__package__, "router", {"skills": skills, "requests": requests})
            answer = answer_or_none(_Choices, self.ask, prompt) or _Choices({})
            for number, case in enumerate(batch, 1):
                choice = answer.choices.get(number, ...)
                names = () if choice in (None, "none") else (choice,) if choice in [*described] else None
                outcomes.append(_passes(version.name, case, names))
        return outcomes


def _passes(name: str, case: Case, chosen: tuple[str, ...] | None) -> Outcome:
    """Whether the choice is right for the case, or None if it is unknown. A positive needs this skill and no other."""
    if chosen is None:
        return None
    return set(chosen) == {name} if case.should_trigger else name not in chosen
