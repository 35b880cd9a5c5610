"""Gives the verdict: compares old and new on cases that neither was tuned on, then checks the veto cases.

A veto case is one that a change must not break: a sibling skill's request, or a stored regression case. A plan's output
calls them "guards".
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from self_evolve.prove import statistics
from self_evolve.prove.cases.cases import Case
from self_evolve.prove.testers import Outcome, Tester, TrialCache, pass_rate
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Proof, Verdict
from self_evolve.text.sentences import counted, one_line

ERROR_RATE = 0.05
CONTROL_TRIES = 3
RETESTS = 12
MOST_UNKNOWN = 0.2
_BLOCKS = 10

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
    shuffled = random.Random(42).sample(list(sealed), len(sealed))
    calls = [shuffled[start :: _separate_runs(tester)] for start in range(min(_separate_runs(tester), len(shuffled)))]
    cases = [case for together in calls for case in together]
    before, after = ([passed for together in calls for passed in tester.run(one, together)] for one in (old, new))
    if spoiled := too_many_unknown(
        tester, [None if None in pair else True for pair in zip(before, after, strict=True)]
    ):
        return spoiled
    known = [(case, a, b) for case, a, b in zip(cases, before, after, strict=True) if a is not None and b is not None]
    wins, lost = sum(b and not a for _, a, b in known), [case for case, a, b in known if a and not b]
    gains = {case: b - a for case, a, b in known}
    blocks = [[case] for case in cases] if _separate_runs(tester) == 1 else calls
    net = [sum(gains.get(case, 0) for case in block) for block in blocks]
    p_value = statistics.sign_flip_test(net)
    verdict: Verdict = "proven" if p_value <= error_rate else "unproven"
    if statistics.sign_flip_test([-gain for gain in net]) <= error_rate:
        verdict = "harmful"
    score = f"It won {wins} and lost {len(lost)} of {counted(len(known), 'unseen case')}"
    ending = {"proven": "which is unlikely to be chance", "harmful": "so it makes things worse"}
    return Proof(
        kind=tester.kind,
        verdict=verdict,
        reason=f"{score}, {ending.get(verdict, 'which could be chance')}.",
        method=tester.method,
        tested_on=tester.label,
        error_rate=error_rate,
        cases=len(cases),
        wins=wins,
        losses=len(lost),
        unknowns=len(cases) - len(known),
        before=round(pass_rate([a for _, a, _ in known]), 3),
        after=round(pass_rate([b for _, _, b in known]), 3),
        p_value=round(p_value, 6),
        interval=statistics.interval(wins, len(lost), len(known)),
        origins=dict(Counter(case.origin for case in cases)),
        regressed=tuple(map(name_of, lost)),
        more_cases=statistics.more_cases_needed(wins, len(lost), len(known), error_rate)
        if verdict == "unproven"
        else None,
    )


def comparison_cost(tester: Tester, sealed: int) -> int:
    return 2 * _separate_runs(tester) * tester.cost(math.ceil(sealed / _separate_runs(tester)))


def check_veto_cases(
    proof: Proof,
    cache: TrialCache,
    tester: Tester,
    versions: tuple[Version, Version],
    veto_cases: Sequence[Case],
    can_spend: Callable[[int], bool],
) -> Proof:
    """Returns the proof, made `harmful` if the change loses a veto case and the loss shows again when retested."""
    if not veto_cases or proof.verdict == "untestable":
        return proof
    old, new = versions
    what = "takes a sibling skill's request" if tester.kind == "trigger" else "breaks a stored regression case"
    outcomes = cache.run(tester, new, veto_cases)
    unsettled = sum(outcome is None for outcome in outcomes) > MOST_UNKNOWN * len(veto_cases)

    def keeps_failing(version: Version, case: Case, lead: int, needed: int) -> bool | None:
        """Retests until failures lead passes by `needed`, or passes lead by one. None if that is not reached."""
        for _ in range(RETESTS):
            if not -1 < lead < needed or not can_spend(tester.cost(1)):
                break
            lead += {False: 1, True: -1, None: 0}[tester.run(version, [case])[0]]
        return None if -1 < lead < needed else lead > 0

    for case in (case for case, outcome in zip(veto_cases, outcomes, strict=True) if outcome is False):
        is_lost = keeps_failing(new, case, lead=1, needed=3)
        was_lost = keeps_failing(old, case, lead=0, needed=2) if is_lost else False
        if is_lost and was_lost is False:
            reason = f"It {what}, also when retested. {proof.reason.split(',')[0]}."
            return replace(
                proof, verdict="harmful", reason=reason, regressed=(name_of(case), *proof.regressed), more_cases=None
            )
        unsettled |= is_lost is None or was_lost is None
    return downgraded(proof, f"It could not be settled whether it {what}.") if unsettled else proof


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
    foreign = {
        name_of(case)
        for case in cases
        if case.project not in (None, project) or (project is None and case.origin != "synthetic")
    }
    return replace(
        proof,
        regressed=tuple("(a request that is not kept here)" if name in foreign else name for name in proof.regressed),
    )


def _separate_runs(tester: Tester) -> int:
    """Returns how many runs the cases are split into.

    The answers in one completion are not independent, so a judge gets the cases in blocks that count once.
    """
    return 1 if (tester.kind, tester.method) == ("trigger", "host_replay") else _BLOCKS
