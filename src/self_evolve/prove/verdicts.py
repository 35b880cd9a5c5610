"""Gives the verdict: compares old and new on cases that neither was tuned on, and counts each family of them once."""

import math
import random
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from self_evolve.prove import pairs as paired
from self_evolve.prove import statistics
from self_evolve.prove.cases.cases import Case, families
from self_evolve.prove.pairs import Pair, in_families
from self_evolve.prove.testers import Outcome, Tester, pass_rate, run_in_turns
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Proof, Verdict
from self_evolve.text.sentences import counted, one_line

ERROR_RATE = 0.05
CONTROL_TRIES = 3
MOST_UNKNOWN = 0.2
_BLOCKS = 10
_GIVEN_SHARE = 0.7
"""The part of the error rate that goes to the given cases alone, where there are generated ones too."""

_WORST_FIRST: tuple[Verdict, ...] = ("harmful", "untestable", "unproven", "untested", "proven")


def untestable(tester: Tester, reason: str) -> Proof:
    return Proof(tester.kind, "untestable", reason, tester.method, tester.label)


def control_failure(tester: Tester, version: Version) -> Proof | None:
    """Returns an `untestable` proof if the control case fails. It is never cached: the harness must work now."""
    staged, case = tester.control(version)
    if any(tester.run(staged, [case])[0] for _ in range(CONTROL_TRIES)):
        return None
    unseen = (
        "a request that names the skill did not load it"
        if tester.kind == "trigger"
        else "a plain order was not followed"
    )
    return untestable(tester, f"The control failed {CONTROL_TRIES} times: {unseen}. No result could be trusted.")


def too_many_unknown(tester: Tester, outcomes: Sequence[Outcome]) -> Proof | None:
    """Returns an `untestable` proof if there are no outcomes, or too many are unknown."""
    unknown = sum(outcome is None for outcome in outcomes)
    if outcomes and unknown <= MOST_UNKNOWN * len(outcomes):
        return None
    reason = f"{unknown} of {counted(len(outcomes), 'case')} timed out or gave no clear answer."
    return replace(
        untestable(tester, reason if outcomes else "There are no unused cases to test on."), unknowns=unknown
    )


def compare(
    tester: Tester, old: Version, new: Version, sealed: Sequence[Case], error_rate: float = ERROR_RATE
) -> Proof:
    """Returns the proof of new against old.

    Every case is run once on each side, and the test is taken once, at the end.
    """
    results = _paired(tester, old, new, sealed, _separate_runs(tester))
    if spoiled := too_many_unknown(tester, [None if None in (p.before, p.after) else True for p in results.values()]):
        return spoiled
    known = {case: pair for case, pair in results.items() if None not in (pair.before, pair.after)}
    pairs, given = [*known.values()], [pair for case, pair in known.items() if case.is_given]
    generated = [pair for case, pair in known.items() if not case.is_given]
    wins, lost = sum(pair.gain > 0 for pair in pairs), [case for case, pair in known.items() if pair.gain < 0]
    p_value, counted_rate = _p_value(pairs, given, error_rate)
    verdict: Verdict = "harmful" if paired.shows_harm(pairs) else "proven" if p_value <= error_rate else "unproven"
    found = len(paired.family_gains(pairs))
    more = paired.families_needed(given if counted_rate < error_rate else pairs, counted_rate)
    more = more or paired.families_needed(pairs, error_rate)
    more = more if verdict == "unproven" else None
    score = f"It won {wins} and lost {len(lost)} of {counted(len(known), 'unseen case')} in {in_families(found)}"
    ending = {"proven": "which is unlikely to be chance", "harmful": "so it makes things worse"}
    groups = (("given", "Your cases", given), ("generated", "Generated cases", generated))
    return Proof(
        kind=tester.kind,
        verdict=verdict,
        reason=f"{score}, {ending.get(verdict, 'which could be chance')}.{more_needed(more)}",
        method=tester.method,
        tested_on=tester.label,
        error_rate=error_rate,
        cases=len(results),
        wins=wins,
        losses=len(lost),
        unknowns=len(results) - len(known),
        before=round(pass_rate([pair.before for pair in pairs]), 3),
        after=round(pass_rate([pair.after for pair in pairs]), 3),
        p_value=round(p_value, 6),
        interval=paired.interval(pairs),
        origins=dict(Counter(case.origin for case in results)),
        regressed=tuple(map(name_of, lost)),
        more_cases=more and 5 * math.ceil(more * len(pairs) / found / 5),
        families=found,
        more_families=more,
        tallies=tuple(paired.tally(*group) for group in groups if group[2]),
    )


def more_needed(families_lacking: int | None) -> str:
    return f" A proof would take about {in_families(families_lacking, 'more')}." if families_lacking else ""


def comparison_cost(tester: Tester, sealed: int, largest_family: int = 1) -> int:
    runs = _separate_runs(tester)
    return 2 * runs * tester.cost(math.ceil(sealed / runs) + (largest_family - 1 if runs > 1 else 0))


def check_spare_cases(proof: Proof, judge: Tester, old: Version, new: Version, spare: Sequence[Case]) -> Proof:
    """Returns the proof with a judge's count of the given cases that were too many to replay. They can only object."""
    pairs = [*_paired(judge, old, new, spare, 1).values()]
    tally = paired.tally("given-judged", "Your other cases, by a judge, since replay would pass the call limit", pairs)
    proof = replace(proof, tallies=(*proof.tallies, tally))
    is_worse = paired.chance_of_loss(pairs) <= ERROR_RATE
    return downgraded(proof, "A judge finds it worse on your other cases.") if is_worse else proof


def downgraded(proof: Proof, reason: str) -> Proof:
    """Returns the proof with `proven` lowered to `unproven`.

    A check can only do that, so it never adds to the error rate.
    """
    return replace(proof, verdict="unproven", reason=f"{proof.reason} {reason}") if proof.verdict == "proven" else proof


def overall(proofs: Sequence[Proof]) -> Verdict:
    """Returns the worst of the verdicts. `proven` needs every part to be, which keeps the error rate of one test."""
    return min((proof.verdict for proof in proofs), key=_WORST_FIRST.index, default="untested")


def name_of(case: Case) -> str:
    return one_line(case.query, 200)


def storable_proof(proof: Proof, cases: Sequence[Case], project: str | None) -> Proof:
    """Returns the proof without the requests that its record may not quote.

    A project's record quotes no other project's history, and a global one only what a model made up.
    """
    kept = {
        name_of(case)
        for case in cases
        if case.project in (None, project) and (project is not None or case.origin == "synthetic")
    }
    return replace(
        proof,
        regressed=tuple(name if name in kept else "(a request that is not kept here)" for name in proof.regressed),
    )


def _paired(tester: Tester, old: Version, new: Version, cases: Sequence[Case], runs: int) -> dict[Case, Pair]:
    """Runs both versions on the cases, in so many separate runs. No family is divided between runs."""
    groups = families(cases)
    numbers = {case: number for number, group in enumerate(groups) for case in group}
    random.Random(42).shuffle(groups)
    blocks: list[list[Case]] = [[] for _ in range(min(runs, len(groups)))]
    for group in groups:
        min(blocks, key=len).extend(group)
    before, after = run_in_turns(tester, old, new, blocks)
    placed = ((case, number if runs > 1 else None) for number, block in enumerate(blocks) for case in block)
    return {
        case: Pair(numbers[case], was, now, block)
        for (case, block), was, now in zip(placed, before, after, strict=True)
    }


def _p_value(pairs: Sequence[Pair], given: Sequence[Pair], error_rate: float) -> tuple[float, float]:
    """Returns the p-value, and the error rate at which the given cases were tested.

    Generated cases that miss the real gap only add noise. So given cases that are enough for a proof get a test of
    their own, and the two tests share the error rate.
    """
    overall, own_rate = paired.chance_of_gain(pairs), _GIVEN_SHARE * error_rate
    if sum(pair.gain for pair in given) < 0:
        return max(overall, paired.chance_of_gain(given)), error_rate
    if len(given) == len(pairs) or len(paired.family_gains(given)) < statistics.fewest_families(own_rate):
        return overall, error_rate
    return min(1, paired.chance_of_gain(given) / _GIVEN_SHARE, overall / (1 - _GIVEN_SHARE)), own_rate


def _separate_runs(tester: Tester) -> int:
    """Returns how many runs the cases are split into.

    The answers in one completion are not independent, so a judge gets the cases in blocks that count once.
    """
    return 1 if (tester.kind, tester.method) == ("trigger", "host_replay") else _BLOCKS
