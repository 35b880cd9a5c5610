"""`prove`: measures a recommendation that is already in the inbox, for trigger and for behaviour."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.prove import verdicts
from self_evolve.prove.cases import synthesis
from self_evolve.prove.cases.cases import SEALED_CASES, SIBLING_CASES, Case, near_duplicates
from self_evolve.prove.cases.from_history import cases_for_recommendation
from self_evolve.prove.measurable import why_unmeasurable
from self_evolve.prove.options import Kind, Options, roles_for
from self_evolve.prove.plan import Plan, verdict_steps
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.subject import stored_cases, trigger_cases
from self_evolve.prove.testers import pass_rate
from self_evolve.prove.verdicts import storable_proof
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.proofs import Proof, Verdict
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.refresh import refresh
from self_evolve.skills.document import parse

_LOAD_SAMPLE = 10


class Proved(Struct, frozen=True):
    id: str
    state: str
    verdict: Verdict
    proofs: tuple[Proof, ...]
    llm_calls: int
    validation_fallback_reason: str | None


def measure(
    run: Run,
    recommendation: Recommendation,
    options: Options,
    show_plan: Callable[[Plan], None],
    tell: Callable[[str, str], None],
) -> Proved:
    """Measures a pending recommendation, and stores its verdict and proofs."""
    db, library = run.db, Library(run.db, run.settings, recommendation.project)
    recommendation = refresh(db, recommendation, library)
    if recommendation.state != "pending":
        message = f"Recommendation {recommendation.id} is {recommendation.state}, not pending."
        raise Problem("WRONG_STATE", message, "self-evolve inbox")
    if reason := why_unmeasurable(recommendation):
        raise Problem("UNTESTABLE", reason, f"self-evolve review {recommendation.id}")
    old, new = _versions(recommendation)
    with TrialRunner(
        run, roles_for(options, run.settings), new, library.skills, recommendation.project, tell
    ) as runner:
        runner.choose_method(options.mode, new)
        proving = _ProofSteps(runner, recommendation, old, new)
        show_plan(plan := proving.plan())
        if not runner.can_spend(plan.least):
            message = f"A verdict takes up to {plan.least} calls, so none was made."
            raise Problem("INVALID_FLAG", message, plan.remedy)
        run.max_calls = plan.most
        found = proving.proofs()
        verdict = verdicts.overall(found)
        runner.note("validated", f"Recommendation {recommendation.id} was measured: {verdict}.")
    with run.storing():
        current = recommendations.find(db, recommendation.id)
        if (current.content, current.original) != (recommendation.content, recommendation.original):
            message = "The recommendation changed while it was being measured, so the verdict was not kept."
            raise Problem("TARGET_CHANGED", message, f"self-evolve prove {current.id}", retryable=True)
        kept = tuple(storable_proof(proof, proving.cases, current.project) for proof in found)
        recommendations.revise(db, current, verdict=verdict, proofs=kept)
    return Proved(current.id, current.state, verdict, tuple(found), run.calls, runner.fallback_reason)


def _versions(recommendation: Recommendation) -> tuple[Version, Version]:
    is_skill, folder = recommendation.draft.form == "skill", Path(recommendation.target or MAIN).parent
    name = parse(recommendation.content).name if is_skill else recommendation.draft.skill
    old = {} if recommendation.original is None else {MAIN: recommendation.original}
    new = {MAIN: recommendation.content}
    for one in recommendation.companions:
        inside = Path(one.path).relative_to(folder).as_posix()
        old[inside], new[inside] = one.original or b"", one.content or b""
    return Version(name, old, is_skill), Version(name, new, is_skill)


class _ProofSteps:
    """The steps that measure one recommendation."""

    def __init__(self, runner: TrialRunner, recommendation: Recommendation, old: Version, new: Version) -> None:
        self.runner, self.recommendation, self.old, self.new = runner, recommendation, old, new
        changes: dict[Kind, bool] = {
            "behaviour": old.instructions != new.instructions,
            "trigger": new.is_skill and old.description != new.description,
        }
        self.kinds = [kind for kind, changed in changes.items() if changed]
        self.stored = stored_cases(runner.run, recommendation.target or "")
        self.cases: list[Case] = []
        self.requests: list[Case] = []

    def plan(self) -> Plan:
        steps: dict[str, int] = {}
        for kind in self.kinds:
            veto_cases = len(self.stored) if kind == "behaviour" else SIBLING_CASES * bool(self.runner.competitors)
            parts = verdict_steps(self.runner.tester(kind), SEALED_CASES, veto_cases)
            steps |= {f"{kind}: {name}": calls for name, calls in parts.items() if calls}
        if self._only_the_body_changes:
            steps["does it load"] = self.runner.tester("trigger").cost(_LOAD_SAMPLE)
        return Plan(self.runner.tester("trigger").method, steps, sum(steps.values()), self.runner.destinations)

    def proofs(self) -> list[Proof]:
        found = [self._behaviour() if kind == "behaviour" else self._trigger() for kind in self.kinds]
        if self._only_the_body_changes and found[0].verdict == "proven" and self.recommendation.lesson:
            loaded = self.runner.tester("trigger").run(
                self.new, [replace(c, check=None) for c in self.requests[:_LOAD_SAMPLE]]
            )
            if pass_rate(loaded) < 0.5:
                reason = f"But the skill loaded for only {sum(map(bool, loaded))} of {len(loaded)} such requests."
                found[0] = verdicts.downgraded(found[0], reason)
        # Harm that was shown is not undone by a test that misses it.
        harm = [proof for proof in self.recommendation.proofs if proof.verdict == "harmful"]
        return found if verdicts.overall(found) == "harmful" else found + harm

    @property
    def _only_the_body_changes(self) -> bool:
        return self.new.is_skill and self.kinds == ["behaviour"]

    def _behaviour(self) -> Proof:
        runner, tester = self.runner, self.runner.tester("behaviour")
        if failed := verdicts.control_failure(tester, self.new):
            return failed
        real, check = cases_for_recommendation(runner.run, self.recommendation)
        ask = runner.asking(runner.roles.teacher)
        if check:
            written = synthesis.restate(ask, self.recommendation.draft.title, real, check, SEALED_CASES - len(real))
        else:
            written = synthesis.write_behaviour_cases(ask, self.old, SEALED_CASES, [], {})
        self.requests = self._independent_cases([*real, *written])
        return self._verdict("behaviour", self.requests, self.stored)

    def _trigger(self) -> Proof:
        """Returns the trigger proof.

        A new skill is tried on requests like those behind its lesson, and on near misses.
        """
        runner, tester = self.runner, self.runner.tester("trigger")
        if hidden := self.old.files and runner.why_hidden(self.new):
            return verdicts.untestable(tester, hidden)
        if failed := verdicts.control_failure(tester, self.new):
            return failed
        own = [replace(case, check=None) for case in self.requests[: SEALED_CASES // 2]]
        # The writer must not see the description that is on trial.
        without_new_description = (
            self.old if self.old.files else Version(self.new.name, {MAIN: self.new.instructions.encode()}, False)
        )
        fresh, veto_cases = trigger_cases(runner, without_new_description, SEALED_CASES, own, {})
        cases = self._independent_cases([*own, *(case for case in fresh if not own or not case.should_trigger), *fresh])
        return self._verdict("trigger", cases, veto_cases)

    def _independent_cases(self, cases: list[Case]) -> list[Case]:
        """Returns one of each group of near-duplicates, and none that a search has seen."""
        seen = self.runner.used_cases(self.recommendation.target or "", cases)
        chosen = [group[0] for group in near_duplicates(cases) if seen.isdisjoint(group)][:SEALED_CASES]
        self.cases += chosen
        return chosen

    def _verdict(self, kind: Kind, sealed: list[Case], veto_cases: list[Case]) -> Proof:
        self.cases += veto_cases
        later = (calls for step, calls in self.plan().steps.items() if not step.startswith("behaviour"))
        return self.runner.verdict(
            kind, (self.old, self.new), sealed, veto_cases, sum(later) if kind == "behaviour" else 0
        )
