"""Looks for a better version on the open cases. Nothing here is evidence: the verdict comes from the sealed ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct, to_builtins

from self_evolve.errors import Problem
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.search.proposals import Candidate, Proposer
from self_evolve.prove.testers import NO_CLEAR_ANSWER, Outcome, Tester, TrialCache, pass_rate

REPLAYS_PER_CANDIDATE = 4
_GOOD_ENOUGH = 0.95
_PLATEAU = 0.01


class Scored(Struct):
    """A candidate with its scores on the open cases."""

    candidate: Candidate
    number: int
    recall: float = 0
    """The pass rate on the cases where the skill should load, or for behaviour on all."""
    false_triggers: int = 0
    sibling_regressions: int = 0
    rate: float = 0
    gain: int = 0
    still_failing: list[str] = []
    dropped: str = ""

    def axes(self, with_tokens: bool) -> tuple[float, ...]:
        """Returns the scores that the Pareto front compares. More is better on each."""
        tokens = -self.candidate.version.size if with_tokens else 0
        return self.recall, -self.false_triggers, -self.sibling_regressions, tokens


@dataclass
class Search:
    proposer: Proposer
    cache: TrialCache
    tester: Tester
    judge: Tester
    """The tester that screens every candidate in a call or two, so that the host sees only the promising ones."""
    open_cases: Sequence[Case]
    veto_cases: Sequence[Case]
    candidates: int
    iterations: int
    pareto: bool
    token_efficiency: bool
    can_spend: Callable[[int], bool]
    note: Callable[[str, str], None]
    tried: list[Scored] = field(default_factory=list)

    def finalist(self, baseline: Sequence[Outcome]) -> Scored | None:
        """Runs the search, and returns the best candidate, or None if none beats the original."""
        failing = [case for case, passed in zip(self.open_cases, baseline, strict=True) if passed is False]
        passing = [case for case in self.open_cases if case not in failing]
        shown = [*self.open_cases, *self.veto_cases]
        judged = dict(zip(shown, self.cache.run(self.judge, self.proposer.original, shown), strict=True))
        best_rates: list[float] = []
        for iteration in range(1, self.iterations + 1):
            if not self.can_spend(1 + self.judge.cost(len(shown))):
                break
            self.note("searching", f"Iteration {iteration}: asking for {self.candidates} candidates.")
            for candidate in self._proposals(failing, passing):
                self.tried.append(scored := Scored(candidate, len(self.tried) + 1))
                scored.dropped = candidate.fault or self._score(scored, failing, judged)
                outcome = scored.dropped or f"It passes {scored.rate:.0%} of the open cases."
                self.note("rejected" if scored.dropped else "created", f"Candidate {scored.number}: {outcome}")
            best = self._best()
            best_rates.append(best.rate if best else pass_rate(baseline))
            solved = best and best.rate >= _GOOD_ENOUGH and not best.sibling_regressions
            if solved or (len(best_rates) >= 3 and max(best_rates[-3:]) - min(best_rates[-3:]) <= _PLATEAU):
                break
        return self._best()

    def front(self) -> list[Scored]:
        """Returns the candidates that no other beats on every axis. Without Pareto, only the best rate is kept."""
        alive = [scored for scored in self.tried if not scored.dropped]
        if not self.pareto:
            return sorted(alive, key=lambda scored: (-scored.rate, *self._length(scored)))[:1]
        points = [scored.axes(self.token_efficiency) for scored in alive]
        return [
            scored
            for scored, own in zip(alive, points, strict=True)
            if not any(other != own and all(a >= b for a, b in zip(other, own, strict=True)) for other in points)
        ]

    def _proposals(self, failing: Sequence[Case], passing: Sequence[Case]) -> list[Candidate]:
        try:
            return self.proposer.propose(self.candidates, failing, passing, self._feedback())
        except Problem as problem:
            if not self.tried or problem.code not in NO_CLEAR_ANSWER:
                raise
            self.note("rejected", "The proposer gave no usable answer in this iteration.")
            return []

    def _length(self, scored: Scored) -> tuple[int, ...]:
        return (scored.candidate.version.size,) if self.token_efficiency else ()

    def _best(self) -> Scored | None:
        """Returns the best candidate on the front.

        One lost veto case may be the judge's noise, so it counts as one lost case. More puts a candidate last.
        """

        def rank(scored: Scored) -> tuple[float, ...]:
            rate = scored.rate - scored.sibling_regressions / len(self.open_cases)
            return scored.sibling_regressions > 1, -round(rate, 6), *self._length(scored), -scored.gain

        return min(self.front(), key=rank, default=None)

    def _score(self, scored: Scored, failing: Sequence[Case], before: dict[Case, Outcome]) -> str:
        """Fills in the candidate's scores, and returns why it is dropped, or ""."""
        version, shown = scored.candidate.version, [*before]
        if any(other.candidate.version == version for other in self.tried[:-1]):
            return "It was tried before."
        if not self.can_spend(self.judge.cost(len(shown))):
            return "No calls were left to try it."
        after = dict(zip(shown, self.cache.run(self.judge, version, shown), strict=True))
        lost = [case for case in shown if before[case] and after[case] is False and case not in failing]
        scored.sibling_regressions = sum(case in self.veto_cases for case in lost)
        # Where the judge misjudges a case that the original passes, only a change in its answer counts.
        estimate = {case: bool(after[case]) if case in failing else case not in lost for case in self.open_cases}
        # Where the judge cannot see the original's failure, only the host can show a fix.
        unseen = [case for case in failing if before[case] is not False and self.tester is not self.judge]
        sample = unseen[:REPLAYS_PER_CANDIDATE]
        hopeful = len(lost) - scored.sibling_regressions < sum(estimate[case] for case in failing)
        if sample and hopeful and self.can_spend(self.tester.cost(len(sample))):
            replayed = self.cache.run(self.tester, version, sample)
            fixed = round(pass_rate(replayed) * len(unseen))
            in_order = [case for _, case in sorted(zip(replayed, sample, strict=True), key=lambda pair: not pair[0])]
            ranked = in_order[: sum(map(bool, replayed))] + unseen[len(sample) :]
            estimate |= dict.fromkeys(unseen, False) | dict.fromkeys(ranked[:fixed], True)
        scored.recall = pass_rate([passed for case, passed in estimate.items() if case.should_trigger])
        scored.false_triggers = sum(not passed for case, passed in estimate.items() if not case.should_trigger)
        scored.rate = pass_rate([*estimate.values()])
        scored.gain = sum(estimate.values()) - (len(self.open_cases) - len(failing))
        scored.still_failing = [c.query for c in shown if not estimate.get(c, c not in lost)]
        return "" if scored.gain > 0 else "It does no better than the original."

    def _feedback(self) -> list[dict[str, Any]]:
        kept = self.front()
        dropped = [scored for scored in self.tried if scored not in kept][-self.candidates :]
        return [
            {
                "proposal": to_builtins(scored.candidate.proposal),
                "result": scored.dropped or ("among the best so far" if scored in kept else "beaten by another"),
                "gets_wrong": scored.still_failing[:8],
            }
            for scored in [*kept[:5], *dropped]
        ]
