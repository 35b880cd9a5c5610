"""`prove`: measures a recommendation that is already in the inbox, for trigger and for behaviour."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.library import Library
from self_evolve.prove import verdicts
from self_evolve.prove.cases import synthesis
from self_evolve.prove.cases.cases import SEALED_CASES, SIBLING_CASES, Case, Split, families
from self_evolve.prove.cases.eval_sets import find_eval_set, read_eval_set
from self_evolve.prove.cases.from_history import cases_for_recommendation, incidents_of
from self_evolve.prove.incidents.moments import Moment, incident_moments, ordinary_moments, stored_moments
from self_evolve.prove.incidents.trial import IncidentTrial
from self_evolve.prove.incidents.verdict import proof_of, replays_of
from self_evolve.prove.measurable import why_unmeasurable
from self_evolve.prove.options import Kind, Options, roles_for
from self_evolve.prove.plan import Plan, verdict_steps
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.subject import stored_cases, trigger_cases
from self_evolve.prove.testers import pass_rate
from self_evolve.prove.verdicts import storable_proof
from self_evolve.prove.versions import MAIN, Version, as_known_before
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.proofs import Proof, Replay, Verdict, replace_replays
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.refresh import refresh
from self_evolve.skills.document import parse

_LOAD_SAMPLE = 10
_MOST_STORED = 20

ShownToDrafter = Callable[[Lesson, Sequence[Observation]], Sequence[Observation]]
"""Returns those of a lesson's incidents that a model is shown when it drafts the lesson."""


class Proved(Struct, frozen=True):
    id: str
    state: str
    verdict: Verdict
    proofs: tuple[Proof, ...]
    llm_calls: int
    validation_fallback_reason: str | None
    replays: tuple[Replay, ...] = ()


def measure(
    run: Run,
    recommendation: Recommendation,
    options: Options,
    show_plan: Callable[[Plan], None],
    tell: Callable[[str, str], None],
    shown_to_drafter: ShownToDrafter = lambda _lesson, incidents: incidents,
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
        proving = _ProofSteps(runner, options, recommendation, (old, new), shown_to_drafter)
        show_plan(plan := proving.plan())
        if not runner.can_spend(plan.least):
            message = f"A verdict takes up to {plan.least} calls, so none was made."
            raise Problem("INVALID_FLAG", message, plan.remedy)
        run.max_calls = plan.most
        found = proving.proofs()
        verdict = verdicts.overall(found)
        runner.note("validated", f"Recommendation {recommendation.id} was measured: {verdict}.")
        runner.finish(found)
    with run.storing():
        current = recommendations.find(db, recommendation.id)
        if (current.content, current.original) != (recommendation.content, recommendation.original):
            message = "The recommendation changed while it was being measured, so the verdict was not kept."
            raise Problem("TARGET_CHANGED", message, f"self-evolve prove {current.id}", retryable=True)
        kept = tuple(
            one if one in current.proofs else storable_proof(one, proving.cases, current.project) for one in found
        )
        recommendations.revise(db, current, verdict=verdict, proofs=kept)
        replace_replays(db, current.id, proving.replays)
    return Proved(
        current.id, current.state, verdict, tuple(found), run.calls, runner.fallback_reason, tuple(proving.replays)
    )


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

    def __init__(
        self,
        runner: TrialRunner,
        options: Options,
        recommendation: Recommendation,
        versions: tuple[Version, Version],
        shown_to_drafter: ShownToDrafter,
    ) -> None:
        self.runner, self.recommendation, (self.old, self.new) = runner, recommendation, versions
        changes: dict[Kind, bool] = {
            "behaviour": self.old.instructions != self.new.instructions,
            "trigger": self.new.is_skill and self.old.description != self.new.description,
        }
        self.kinds = [kind for kind, changed in changes.items() if changed]
        self.stored = stored_cases(runner.run, recommendation.target or "")
        self.cases: list[Case] = []
        self.replays: list[Replay] = []
        self.trial: IncidentTrial | None = None
        # The finalist of a search has no incidents. It is tested as the search tests it.
        if changes["behaviour"] and not recommendation.draft.is_measured:
            target = None if self.new.is_skill else Path(recommendation.target or "")
            self.trial = IncidentTrial(runner, options, self._moments(shown_to_drafter), versions, target)
        if self.new.is_skill:
            runner.choose_method(options.mode, self.new)
        real = cases_for_recommendation(runner.run, recommendation)[0] if self.new.is_skill else []
        self.requests = [replace(case, check=None) for case in real]
        self.given = self._unseen(self._eval_set()) if changes["trigger"] else []

    def plan(self) -> Plan:
        on_cases, runner = self._steps_on_cases(), self.runner
        method, destinations = runner.tester("trigger").method, runner.destinations if on_cases else []
        plan = Plan(method, on_cases, sum(on_cases.values()), destinations, runner.cost_of(on_cases))
        return self.trial.plan() + plan if self.trial else plan

    def proofs(self) -> list[Proof]:
        found = [self._behaviour() if kind == "behaviour" else self._trigger() for kind in self.kinds]
        if self._only_the_body_changes and found[0].verdict == "proven" and self.requests:
            loaded = self.runner.tester("trigger").run(self.new, self.requests[:_LOAD_SAMPLE])
            if pass_rate(loaded) < 0.5:
                reason = f"But the skill loaded for only {sum(map(bool, loaded))} of {len(loaded)} such requests."
                found[0] = verdicts.downgraded(found[0], reason)
        # Harm that was shown is not undone by a test that misses it.
        harm = [proof for proof in self.recommendation.proofs if proof.verdict == "harmful"]
        return found if verdicts.overall(found) == "harmful" else found + harm

    @property
    def _only_the_body_changes(self) -> bool:
        return self.new.is_skill and self.kinds == ["behaviour"]

    def _steps_on_cases(self) -> dict[str, int]:
        steps: dict[str, int] = {}
        for kind in (kind for kind in self.kinds if kind == "trigger" or not self.trial):
            veto_cases = len(self.stored) if kind == "behaviour" else SIBLING_CASES * bool(self.runner.competitors)
            given = self.given if kind == "trigger" else []
            largest = max(map(len, families(given)), default=1)
            parts = verdict_steps(self.runner.tester(kind), max(SEALED_CASES, len(given)), veto_cases, largest)
            steps |= {f"{kind}: {name}": calls for name, calls in parts.items() if calls}
        if self._only_the_body_changes and self.requests:
            steps["does it load"] = self.runner.tester("trigger").cost(_LOAD_SAMPLE)
        return steps

    def _moments(self, shown_to_drafter: ShownToDrafter) -> list[Moment]:
        run, recommendation = self.runner.run, self.recommendation
        lesson, incidents = incidents_of(run, recommendation)
        wrote = self._wrote(lesson, incidents, shown_to_drafter) if lesson else ()
        own = incident_moments(run, lesson, incidents, recommendation.draft, wrote) if lesson else []
        reached = [one.id for one in run.included_projects() if recommendation.project in (None, one.id)]
        ordinary = ordinary_moments(run, reached, [moment.commands for moment in own])
        return [*own, *stored_moments(self.stored[:_MOST_STORED]), *ordinary]

    def _wrote(
        self, lesson: Lesson, incidents: Sequence[Observation], shown_to_drafter: ShownToDrafter
    ) -> Sequence[Observation]:
        """Returns the incidents from which the wording came: those that a model saw, or the one that is quoted."""
        draft = self.recommendation.draft
        if draft.author == "model":
            earlier = [one for one in incidents if one.recorded <= self.recommendation.created]
            return [*shown_to_drafter(lesson, earlier), *shown_to_drafter(lesson, incidents)]
        return [one for one in incidents if lesson.title.rstrip(".").casefold() in one.excerpt.casefold()][-1:]

    def _behaviour(self) -> Proof:
        runner, tester = self.runner, self.runner.tester("behaviour")
        if self.trial:
            results = self.trial.run()
            self.replays = replays_of(results, self.recommendation.id)
            # A try that has nothing held back can prove nothing, and so costs none of the error rate.
            may_prove = any(one.moment.part == "held-back" for one in results)
            error_rate = runner.next_error_rate("incidents", self.old, self.new) if may_prove else verdicts.ERROR_RATE
            return proof_of(results, self.trial.tested_on(results), error_rate, self.trial.left_out)
        if failed := verdicts.control_failure(tester, self.new):
            return failed
        written = synthesis.write_behaviour_cases(runner.asking(runner.roles.teacher), self.old, SEALED_CASES, [], {})
        return self._verdict("behaviour", self._filled([], written), self.stored)

    def _trigger(self) -> Proof:
        """Returns the trigger proof. It is tried on the skill's eval set, its lesson's requests, then written ones."""
        runner, tester = self.runner, self.runner.tester("trigger")
        if hidden := self.old.files and runner.why_hidden(self.new):
            return verdicts.untestable(tester, hidden)
        if failed := verdicts.control_failure(tester, self.new):
            return failed
        own, lacking = self.requests[: SEALED_CASES // 2], Split([], self.given).lacking[1]
        fresh, veto_cases = trigger_cases(runner, as_known_before(self.old, self.new), lacking, [*self.given, *own], {})
        return self._verdict("trigger", self._filled(self.given, [*own, *fresh]), veto_cases)

    def _eval_set(self) -> list[Case]:
        path = find_eval_set(self.new.name, Path(self.recommendation.target or MAIN).parent) if self.old.files else None
        return read_eval_set(path, self.new.name) if path else []

    def _unseen(self, cases: list[Case]) -> list[Case]:
        """Returns the cases of the families that no search has seen."""
        seen = self.runner.used_cases(self.recommendation.target or "", cases)
        return [case for group in families(cases) if seen.isdisjoint(group) for case in group]

    def _filled(self, given: list[Case], more: list[Case]) -> list[Case]:
        """Returns the given cases, with one of each further family until there are enough."""
        others = [group[0] for group in families([*given, *self._unseen(more)]) if group[0] not in given]
        return given + others[: max(0, SEALED_CASES - len(given))]

    def _verdict(self, kind: Kind, sealed: list[Case], veto_cases: list[Case]) -> Proof:
        later = (calls for step, calls in self._steps_on_cases().items() if not step.startswith("behaviour"))
        proof = self.runner.verdict(
            kind, (self.old, self.new), sealed, veto_cases, sum(later) if kind == "behaviour" else 0
        )
        self.cases += sealed + veto_cases
        return proof
