"""Everything that one run of `improve` found out."""

from typing import Any

from msgspec import Struct

from self_evolve.prove.plan import Plan
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.search.search import Scored
from self_evolve.prove.subject import Subject
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Proof
from self_evolve.recommend.records import Recommendation


class Improvement(Struct):
    subject: Subject
    original: Version
    reason: str = ""
    ran: bool = True
    method: str = ""
    fallback_reason: str | None = None
    plan: Plan | None = None
    open_rate: float | None = None
    tried: list[Scored] = []
    front: list[int] = []
    finalist: Scored | None = None
    proof: Proof | None = None
    gate: dict[str, Any] | None = None
    baseline: dict[str, float] | None = None
    recommendation: Recommendation | None = None
    warnings: list[str] = []
    audit: list[dict[str, str]] = []
    calls: int = 0

    def conclude(self, runner: TrialRunner, proof: Proof) -> None:
        """Sets the proof, and records the verdict in the audit trail."""
        self.proof, self.reason = proof, proof.reason
        runner.note("validated" if proof.verdict == "proven" else "rejected", f"The verdict is {proof.verdict}.")
