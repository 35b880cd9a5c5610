"""Tests a search's finalist on the sealed cases, and proposes it."""

from typing import Literal

from msgspec import Struct

from self_evolve.library.library import Library
from self_evolve.models.prompts import build_prompt
from self_evolve.prove import gate, verdicts
from self_evolve.prove.cases.cases import Case, Split
from self_evolve.prove.improvement import Improvement
from self_evolve.prove.options import Options
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.search.search import Scored
from self_evolve.prove.testers import answer_or_none
from self_evolve.prove.verdicts import storable_proof
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change, FileChange, diff, text_of
from self_evolve.recommend.edits import MeasuredBytes, SkillNamed
from self_evolve.recommend.proofs import Proof
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Reason, Recommendation
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line


class _Review(Struct):
    verdict: Literal["accept", "reject"]
    reason: str


class FinalistEvaluator:
    def __init__(self, runner: TrialRunner, options: Options, result: Improvement) -> None:
        self.runner, self.options, self.result = runner, options, result
        self.original, self.skill, self.kind = result.original, result.subject.skill, options.kind
        self.key = str(self.skill.path)

    def evaluate_finalist(self, finalist: Scored, chosen: Split, veto_cases: list[Case]) -> None:
        """Gives the finalist its verdict, proposes it, and puts both in the result."""
        runner, options, result, new = self.runner, self.options, self.result, finalist.candidate.version
        change, confidence = self._change(new), finalist.candidate.proposal.confidence
        if confidence < options.confidence:
            result.warnings.append(f"The proposer's confidence, {confidence:.2f}, is below {options.confidence:.2f}.")
        sealed = chosen.sealed
        runner.mark_cases_used(self.key, [*sealed, *chosen.spare])
        earlier = self._already_measured(change)
        reserve = result.plan.reserved("gate", "other cases") if result.plan else 0
        proof = (
            earlier.proofs[0]
            if earlier
            else runner.verdict(self.kind, (self.original, new), sealed, veto_cases, reserve)
        )
        if earlier:
            result.warnings.append(f"These bytes were tested before, as {earlier.id}, and that result stands.")
        elif chosen.spare:
            judge = runner.judge(self.kind, runner.roles.judge)
            proof = verdicts.check_spare_cases(proof, judge, self.original, new, chosen.spare)
        review = ""
        if proof.verdict != "untestable":
            proof = self._second_opinions(proof, new, sealed, confidence)
            proof, review = self._ask_reviewer(proof, change) if options.review else (proof, "")
        result.conclude(runner, proof)
        unchanged = earlier and earlier.proofs == (proof,)
        kept = storable_proof(proof, [*sealed, *veto_cases], runner.project)
        result.recommendation = earlier if unchanged else self._propose(finalist, change, kept, review)

    def _already_measured(self, change: Change) -> Recommendation | None:
        for earlier in recommendations.in_states(self.runner.run.db, ["pending"]):
            same = (
                change.is_based_like(earlier.change) and earlier.content == change.content and len(earlier.proofs) == 1
            )
            # A proof with no families is untestable, or is from a release that did not count them.
            if same and earlier.proofs[0].method == self.result.method and earlier.proofs[0].families:
                return earlier
        return None

    def _second_opinions(self, proof: Proof, new: Version, sealed: list[Case], confidence: float) -> Proof:
        runner, options, role = self.runner, self.options, self.runner.roles.gate
        if options.adaptive_gate and gate.is_risky(proof, self.original, new, confidence, options.confidence):
            role = runner.roles.strict_gate
        if role:
            proof, rates = gate.check_with_gate(proof, runner.judge(self.kind, role), self.original, new, sealed)
            self.result.gate = {"model": role.name or role.tier, "effort": role.effort, **rates}
        if options.with_baseline:
            proof, self.result.baseline = gate.check_against_baseline(
                proof, runner.judge(self.kind, runner.roles.judge), new, sealed
            )
        return proof

    def _ask_reviewer(self, proof: Proof, change: Change) -> tuple[Proof, str]:
        shown = "\n".join(line for line in diff(change).split("\n") if not line.startswith(("--- /", "+++ /")))
        prompt = build_prompt(
            __package__, "reviewer", {"skill": cleaned(text_of(change.original))[:20_000], "diff": cleaned(shown)}
        )
        review = answer_or_none(_Review, self.runner.asking(self.runner.roles.strict_gate), prompt)
        reason = one_line(cleaned(review.reason), 300) if review else "It gave no usable answer."
        if review and review.verdict == "accept":
            return proof, reason or "Accepted."
        return verdicts.downgraded(proof, f"The reviewer did not accept it. {reason}"), ""

    def _change(self, new: Version) -> Change:
        old, folder = self.original.files, self.skill.path.parent
        others = [name for name in new.files if name != MAIN and new.files[name] != old[name]]
        companions = tuple(FileChange(str(folder / name), old[name], new.files[name]) for name in others)
        return Change(self.key, old[MAIN], new.main, (), companions)

    def _propose(self, finalist: Scored, change: Change, proof: Proof, review: str) -> Recommendation:
        run, project, scope, name = self.runner.run, self.runner.project, self.options.scope, self.skill.name
        # The rationale may quote the requests, which a global record may not hold.
        reason = Reason(why=finalist.candidate.proposal.rationale if project else "")
        edits = (MeasuredBytes(SkillNamed(name), scope),)
        draft = Draft(f"Improve the {scope} of the {name} skill.", "model", edits, reason, critic=review)
        published = propose(run, draft, change, Library(run.db, run.settings, project), project=project, proof=proof)
        assert published is not None
        self.runner.note("created", f"Recommendation {published.id} holds the finalist.")
        return published
