"""Checks the veto cases, which a change must not break: sibling skills' requests, or stored regression cases.

A plan's output calls them "guards". Losing one proves nothing, even twice: a model can flip on one text every time. So
`harmful` takes several families, and a lost request is followed up with new ones of its kind.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from self_evolve.prove import statistics
from self_evolve.prove.cases.cases import Case, families
from self_evolve.prove.pairs import HARM_RATE, in_families
from self_evolve.prove.testers import Tester
from self_evolve.prove.verdicts import MOST_UNKNOWN, downgraded, name_of
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Proof

RETESTS = 12
FOLLOW_UPS = 5
_FEWEST_FOLLOW_UPS = 3
_TOO_MANY_LOST = 3


@dataclass
class VetoCheck:
    tester: Tester
    old: Version
    new: Version
    can_spend: Callable[[int], bool]
    more_like: Callable[[list[Case]], list[Case]] | None = None
    """Writes more requests like the lost ones, in one call. There are no more regression cases to be had."""

    def applied_to(self, proof: Proof, cases: Sequence[Case]) -> Proof:
        """Returns the proof, made `harmful` or lowered to `unproven` if the change loses veto cases."""
        if not cases or proof.verdict == "untestable":
            return proof
        outcomes = dict(zip(cases, self.tester.run(self.new, cases), strict=True))
        groups = families(cases)
        suspects = [failed[0] for group in groups if (failed := [case for case in group if outcomes[case] is False])]
        retested = {case: self._is_lost(case) for case in suspects}
        lost = [case for case in suspects if retested[case]]
        is_open = None in retested.values() or [*outcomes.values()].count(None) > MOST_UNKNOWN * len(cases)
        if lost and self.more_like:
            lost, is_harm, is_settled = self._followed_up(proof, lost, len(groups), self.more_like)
        else:
            is_harm, is_settled = statistics.outright_loss_test(len(lost), len(groups)) <= HARM_RATE, not lost
        what = "takes a sibling skill's requests" if self.tester.kind == "trigger" else "breaks stored regression cases"
        proof = replace(proof, regressed=(*(name_of(case) for case in lost if case in outcomes), *proof.regressed))
        if is_harm:
            reason = f"It {what}, in {in_families(len(lost))} and also when retested. {proof.reason.split(',')[0]}."
            return replace(proof, verdict="harmful", reason=reason, more_cases=None, more_families=None)
        if is_open or not is_settled:
            return downgraded(proof, f"It could not be settled whether it {what}.")
        note = f"It lost {len(lost)} of its siblings' requests but kept others like them, which chance can explain."
        return replace(proof, notes=(*proof.notes, note)) if lost else proof

    def _followed_up(
        self, proof: Proof, lost: list[Case], tried: int, more_like: Callable[[list[Case]], list[Case]]
    ) -> tuple[list[Case], bool, bool]:
        """Returns every lost case, whether they show harm, and whether they are few enough to be chance."""
        written = more_like(lost) if self.can_spend(1 + _FEWEST_FOLLOW_UPS * self.tester.cost(1)) else []
        fresh = [group[0] for group in families([*lost, *written]) if group[0] not in lost][:FOLLOW_UPS]
        again: list[Case] = []
        known = 0

        def is_harm() -> bool:
            # Either the new requests show it alone, or the siblings' are lost far more often than the sealed cases.
            alone = statistics.outright_loss_test(len(again), len(fresh))
            elsewhere = min(proof.losses, proof.families), proof.families
            compared = statistics.share_test(len(lost) + len(again), tried + len(fresh), *elsewhere)
            return alone <= HARM_RATE or (bool(again) and compared <= HARM_RATE / 2)

        for case in fresh:
            passed = self._passes(self.new, case)
            is_lost = self._is_lost(case) if passed is False else None if passed is None else False
            known += is_lost is not None
            again += [case] if is_lost else []
            if is_harm():
                break
        return lost + again, is_harm(), known >= _FEWEST_FOLLOW_UPS and len(lost + again) < _TOO_MANY_LOST

    def _is_lost(self, case: Case) -> bool | None:
        """Whether the old version passes a case that the new one has failed, and the new one fails it again."""
        if not (was_passed := self._passes(self.old, case)):
            return was_passed
        passed = self._passes(self.new, case)
        return None if passed is None else not passed

    def _passes(self, version: Version, case: Case) -> bool | None:
        return self.tester.run(version, [case])[0] if self.can_spend(self.tester.cost(1)) else None
