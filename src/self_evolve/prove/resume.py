"""Keeps the results of a run's calls until it has ended, so that a run which fails midway is not paid for twice.

The same command then asks the same questions in the same order, and is answered from here as far as it got.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.hosts.common.replay.stage import CONCURRENT_TRIALS
from self_evolve.models.prompts import answer_as
from self_evolve.prove import store
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.testers import Outcome, Tester, in_batches
from self_evolve.prove.versions import Version
from self_evolve.text.scrub import scrub

_Question = TypeVar("_Question")


class Journal:
    def __init__(self, run: Run, project: str | None, setting: str) -> None:
        """`setting` names all that a result depends on beside its question."""
        self._run, self._project, self._setting = run, project, setting
        self._times_asked: Counter[str] = Counter()
        self._keys: list[str] = []
        self.calls_saved = 0

    def results(
        self,
        questions: Sequence[_Question],
        name: Callable[[_Question], object],
        answer: Callable[[Sequence[_Question]], Sequence[Any]],
        cost: Callable[[int], int],
        at_once: int,
    ) -> list[Any]:
        """Returns a JSON value for each question: the kept one, else what `answer` gives. None is never kept."""
        keys = [self._next_key(name(question)) for question in questions]
        known = {key: json.loads(text) for key, text in store.kept_results(self._run.db, keys).items()}
        missing = [(key, question) for key, question in zip(keys, questions, strict=True) if key not in known]
        self.calls_saved += cost(len(questions)) - cost(len(missing))
        for batch in in_batches(missing, at_once):
            found = dict(zip((key for key, _ in batch), answer([question for _, question in batch]), strict=True))
            self._keep({key: result for key, result in found.items() if result is not None})
            known |= found
        return [known[key] for key in keys]

    def answer(self, model: object, prompt: str, ask: Callable[[str], str]) -> str:
        """Returns the model's answer to the prompt. One that holds no JSON object is not kept."""
        key = self._next_key((model, prompt))
        if kept := store.kept_results(self._run.db, [key]):
            self.calls_saved += 1
            return kept[key]
        answer = ask(prompt)
        with suppress(Problem):
            self._keep({key: _scrubbed(answer_as(dict[str, Any], answer))})
        return answer

    def forget_last(self) -> None:
        """Drops the last result, so that an answer which stopped the run does not stop the next one too."""
        with self._run.storing():
            store.drop_results(self._run.db, self._keys[-1:])

    def forget_all(self) -> None:
        """The caller holds the transaction."""
        store.drop_results(self._run.db, self._keys)

    def _next_key(self, question: object) -> str:
        """A question that is asked twice, as in a retest, gets two answers."""
        name = hashlib.sha256(repr((self._setting, question)).encode()).hexdigest()
        self._times_asked[name] += 1
        self._keys.append(f"{name} {self._times_asked[name]}")
        return self._keys[-1]

    def _keep(self, results: dict[str, Any]) -> None:
        with self._run.storing():
            store.keep_results(self._run.db, self._project, {key: json.dumps(one) for key, one in results.items()})


@dataclass
class ResumableTester:
    """A tester whose outcomes go through the journal."""

    tester: Tester
    journal: Journal
    effort: str | None = None

    @property
    def kind(self) -> Literal["trigger", "behaviour"]:
        return self.tester.kind

    @property
    def method(self) -> Literal["host_replay", "llm_judge"]:
        return self.tester.method

    @property
    def label(self) -> str:
        return self.tester.label

    def cost(self, cases: int) -> int:
        return self.tester.cost(cases)

    def control(self, version: Version) -> tuple[Version, Case]:
        return self.tester.control(version)

    def run(self, version: Version, cases: Sequence[Case]) -> list[Outcome]:
        if any(case.origin == "control" for case in cases):  # The harness must work now.
            return self.tester.run(version, cases)
        setting = (self.kind, self.method, self.label, self.effort, version.digest)
        # Where each case is a call of its own, little is lost if the host stops answering.
        at_once = CONCURRENT_TRIALS if self.cost(2) == 2 * self.cost(1) else max(1, len(cases))
        return self.journal.results(
            cases, lambda case: (setting, case), lambda some: self.tester.run(version, some), self.cost, at_once
        )


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {scrub(name): _scrubbed(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(inner) for inner in value]
    return scrub(value) if isinstance(value, str) else value
