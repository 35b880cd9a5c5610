"""Checks a finalist again with a judge: against the original (the gate), and against an empty baseline."""

from collections.abc import Sequence

from self_evolve.prove.cases.cases import Case
from self_evolve.prove.testers import Tester, pass_rate, run_in_turns
from self_evolve.prove.verdicts import downgraded, too_many_unknown
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend.proofs import Proof

_LEAST_LIFT = 0.05


def is_risky(proof: Proof, old: Version, new: Version, confidence: float, threshold: float) -> bool:
    """Whether the adaptive gate should use the strong model."""
    gain = (proof.after or 0) - (proof.before or 0)
    before, after = (len((v.description if proof.kind == "trigger" else v.instructions).split()) for v in (old, new))
    doubts = (
        gain < 0.15,
        confidence < max(threshold + 0.05, 0.75),
        after > 1.8 * before or after - before > 32,
        (proof.after or 0) < 0.9,
    )
    return bool(proof.regressed) or gain < 0.10 or sum(doubts) >= 2


def check_with_gate(
    proof: Proof, gate: Tester, old: Version, new: Version, sealed: Sequence[Case]
) -> tuple[Proof, dict[str, float]]:
    """Returns the proof, no longer `proven` if the gate finds the finalist worse, and the gate's pass rates."""
    before, after = run_in_turns(gate, old, new, [sealed])
    rates = {"before": round(pass_rate(before), 3), "after": round(pass_rate(after), 3)}
    if too_many_unknown(gate, [*before, *after]):
        return downgraded(proof, "The gate gave no usable answer."), rates
    if rates["after"] < rates["before"]:
        return downgraded(proof, f"The gate finds it worse: {rates['after']:.0%} against {rates['before']:.0%}."), rates
    return proof, rates


def check_against_baseline(
    proof: Proof, judge: Tester, new: Version, sealed: Sequence[Case]
) -> tuple[Proof, dict[str, float]]:
    """Returns the proof, no longer `proven` unless the finalist beats the baseline, and the pass rates.

    The baseline is the skill's name with an empty description, or for behaviour no instructions at all.
    """
    empty = Version(new.name, {MAIN: b"---\ndescription: ''\n---\n"} if judge.kind == "trigger" else {})
    without, finalist = map(pass_rate, run_in_turns(judge, empty, new, [sealed]))
    rates = {"empty": round(without, 3), "finalist": round(finalist, 3), "lift": round(finalist - without, 3)}
    enough = rates["lift"] >= _LEAST_LIFT
    return proof if enough else downgraded(proof, "It does not beat the empty baseline by 5 points."), rates
