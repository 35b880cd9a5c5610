"""`improve`: searches for a better version of one skill, within a plan of calls, and tests the finalist."""

from collections.abc import Callable
from typing import Any

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.history.sync import sync
from self_evolve.prove import verdicts
from self_evolve.prove.cases import synthesis
from self_evolve.prove.cases.cases import (
    OPEN_CASES,
    SEALED_CASES,
    SIBLING_CASES,
    Case,
    Split,
    families,
    split,
    topped_up,
    with_more_open,
    within,
)
from self_evolve.prove.improvement import Improvement
from self_evolve.prove.options import Kind, Options, roles_for
from self_evolve.prove.plan import DEFAULT_LIMIT, Plan, search_calls, verdict_steps
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.search.finalist import FinalistEvaluator
from self_evolve.prove.search.proposals import Proposer
from self_evolve.prove.search.search import Scored, Search
from self_evolve.prove.subject import Subject, find_subject, given_cases, sealed_and_open, stored_cases, trigger_cases
from self_evolve.prove.testers import pass_rate
from self_evolve.prove.versions import Version, read_version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import text_of
from self_evolve.skills.document import parse
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import counted

_MOST_EXAMPLE = 6000
_MORE_OPEN_FAMILIES = 4
_MOST_LOST_CHECKED = 2
_FEWEST_TRIALS = OPEN_CASES + 2 * SEALED_CASES
_SEARCH_ROOM = 6
"""What one iteration takes beyond the least: two more candidates, and the replays that check them."""


def improve_skill(
    run: Run, options: Options, show_plan: Callable[[Plan], None], tell: Callable[[str, str], None]
) -> Improvement:
    subject = find_subject(run.db, run.settings, options.skill, options.skill_path)
    original = _read_original(subject, options)
    if options.sync_first:
        sync(run, force=options.sync_force)
    cases, context = given_cases(run, subject.skill, subject.project, options.eval_set), _prompt_context(options)
    result = Improvement(subject, original)
    with TrialRunner(run, roles_for(options, run.settings), original, subject.others, subject.project, tell) as runner:
        runner.choose_method(options.mode, original)
        _ImproveSteps(runner, options, result, context).run(cases, show_plan)
        runner.finish([result.proof] if result.proof else [])
        result.warnings = [*runner.roles.warnings, *result.warnings]
        result.fallback_reason, result.audit, result.calls = runner.fallback_reason, runner.audit, run.calls
    return result


def _read_original(subject: Subject, options: Options) -> Version:
    skill = subject.skill
    version = read_version(skill.name, skill.path, with_references=options.scope == "package")
    if error := parse(version.main).error:
        raise Problem(
            "NOT_A_TARGET", f"The frontmatter of {skill.path} is malformed. {error}", "Mend it by hand first."
        )
    if skill.not_a_target and not options.dry_run:
        message = f"The {skill.name} skill cannot be changed. {skill.not_a_target}"
        raise Problem("NOT_A_TARGET", message, "`self-evolve allowlist list` may help, and --dry-run works as it is.")
    return version


def _prompt_context(options: Options) -> dict[str, Any]:
    examples = []
    for path in options.few_shot:
        if not path.is_file():
            raise Problem(
                "FILE_NOT_FOUND", f"There is no example skill at {path}.", "Give --few-shot the paths of files."
            )
        with path.open("rb") as file:
            examples.append(cleaned(text_of(file.read(2 * _MOST_EXAMPLE)))[:_MOST_EXAMPLE])
    given = {"purpose": cleaned(options.task_description), "examples": examples}
    return {name: value for name, value in given.items() if value}


class _ImproveSteps:
    """The steps of one `improve`, which fill in its result."""

    def __init__(self, runner: TrialRunner, options: Options, result: Improvement, context: dict[str, Any]) -> None:
        self.runner, self.options, self.result, self.context = runner, options, result, context
        self.original, self.skill = result.original, result.subject.skill
        self.kind: Kind = options.kind
        self.tester = runner.tester(self.kind)
        self.judge = self.tester if runner.host is None else runner.judge(self.kind, runner.roles.judge)
        self.candidates = options.candidates or (5 if options.scope == "package" else 3 if options.pareto else 1)
        self.iterations = options.max_iterations or 3
        self.key = str(self.skill.path)

    def run(self, cases: list[Case], show_plan: Callable[[Plan], None]) -> None:
        runner, result = self.runner, self.result
        result.method = self.tester.method
        if hidden := self.kind == "trigger" and runner.why_hidden(self.original):
            return result.conclude(runner, verdicts.untestable(self.tester, hidden))
        veto_cases = stored_cases(runner.run, self.key) if self.kind == "behaviour" else []
        guards = SIBLING_CASES if self.kind == "trigger" and runner.competitors else len(veto_cases)
        given = self._given(cases, guards)
        result.plan = plan = self._plan(given, guards)
        show_plan(plan)
        if not runner.can_spend(plan.least):
            result.ran, result.reason = False, f"A verdict needs --max-calls {plan.least} or more, so no call was made."
            return None
        runner.run.max_calls = plan.most
        if failed := verdicts.control_failure(self.tester, self.original):
            return result.conclude(runner, failed)
        chosen, veto_cases = self._cases(cases, given, veto_cases)
        chosen, baseline = self._baseline(chosen)
        if spoiled := verdicts.too_many_unknown(self.tester, baseline):
            return result.conclude(runner, spoiled)
        result.open_rate = round(pass_rate(baseline), 3)
        runner.note(
            "measured", f"As it is, the skill passes {result.open_rate:.0%} of {counted(len(baseline), 'open case')}."
        )
        if False not in baseline:
            result.reason = f"The skill passes all {len(baseline)} open cases, so there is no failure to learn from."
            if chosen.spare:
                passed = runner.cache.run(self.judge, self.original, chosen.spare).count(True)
                result.reason += f" A judge passes it on {passed} of your {counted(len(chosen.spare), 'other case')}."
            return None
        runner.mark_cases_used(self.key, chosen.open)
        veto_cases, shown = sealed_and_open(veto_cases) if self.kind == "trigger" else (veto_cases, veto_cases)
        result.finalist = self._search(plan, chosen, shown, baseline)
        if result.finalist is None:
            result.reason = f"None of {counted(len(result.tried), 'candidate')} did better on the open cases."
            return None
        # What it lost during the search is checked too.
        lost = [case for case in shown if case.query in result.finalist.still_failing and case not in veto_cases]
        veto_cases = veto_cases + lost[:_MOST_LOST_CHECKED]
        return FinalistEvaluator(runner, self.options, result).evaluate_finalist(result.finalist, chosen, veto_cases)

    def _given(self, cases: list[Case], guards: int) -> Split:
        """Returns the split of the given cases. On a host, those that would pass the call limit are set aside."""
        if self.kind == "behaviour":  # This only sizes the plan: any of them may end up on either side.
            requests = [case for case in cases if case.should_trigger]
            return Split(requests, requests)
        given = split(cases, self.runner.used_cases(self.key, cases))
        if self.tester is self.judge:
            return given
        limit = max(DEFAULT_LIMIT, self.options.max_calls or 0)
        trials = limit
        while (
            self._plan(fitted := within(given, trials), guards).least > limit - _SEARCH_ROOM and trials > _FEWEST_TRIALS
        ):
            trials -= 2
        return fitted

    def _baseline(self, chosen: Split) -> tuple[Split, list[bool | None]]:
        """Runs the skill as it is on the open cases, and opens more of the given ones while none has failed."""
        while True:
            baseline = self.runner.cache.run(self.tester, self.original, chosen.open)
            more = with_more_open(chosen, _MORE_OPEN_FAMILIES)
            if False in baseline or more == chosen or verdicts.too_many_unknown(self.tester, baseline):
                return chosen, baseline
            chosen = more

    def _plan(self, given: Split, veto_cases: int) -> Plan:
        options, (more_open, more_sealed) = self.options, given.lacking
        opened, sealed = len(given.open) + more_open, len(given.sealed) + more_sealed
        if self.kind == "behaviour":
            opened, sealed = len(given.open) + OPEN_CASES, max(sealed, SEALED_CASES)
        second_opinions = bool(self.runner.roles.gate) + options.with_baseline
        steps = verdict_steps(self.tester, sealed, veto_cases, max(map(len, families(given.sealed)), default=1)) | {
            "open cases": self.tester.cost(opened),
            "other cases": 2 * self.judge.cost(len(given.spare)),
            "gate": 2 * second_opinions * self.judge.cost(sealed) + options.review,
        }
        fixed, shown = sum(steps.values()), opened + veto_cases
        least = fixed + search_calls(self.judge, self.judge, shown, 1, 1)
        wanted = search_calls(self.tester, self.judge, shown, self.candidates, self.iterations)
        if options.max_calls is not None:
            wanted = min(wanted, max(least, options.max_calls) - fixed)
        elif self.kind == "trigger" and not options.candidates and not options.max_iterations:
            wanted = min(
                wanted, max(DEFAULT_LIMIT - fixed, search_calls(self.tester, self.judge, shown, self.candidates, 1))
            )
        steps = {name: calls for name, calls in (steps | {"search": wanted}).items() if calls}
        return Plan(self.tester.method, steps, least, self.runner.destinations, self.runner.cost_of(steps))

    def _cases(self, cases: list[Case], given: Split, veto_cases: list[Case]) -> tuple[Split, list[Case]]:
        """Returns the open and sealed cases, and the veto cases. All are chosen before any candidate exists."""
        runner = self.runner
        earlier = sum(
            one.target == self.key and one.verdict != "untestable" for one in recommendations.in_states(runner.run.db)
        )
        context = {"round": earlier + 1, **{name: self.context[name] for name in self.context.keys() & {"purpose"}}}
        if self.kind == "trigger":
            fresh, veto_cases = trigger_cases(runner, self.original, sum(given.lacking), cases, context, sets=2)
            chosen = topped_up(given, fresh, [*cases, *veto_cases], runner.used_cases(self.key, fresh))
        else:
            requests = [case for case in cases if case.should_trigger]
            ask, count = runner.asking(runner.roles.teacher), max(OPEN_CASES + SEALED_CASES, len(requests))
            written = synthesis.write_behaviour_cases(ask, self.original, count, requests, context)
            used, own = runner.used_cases(self.key, written), [case for case in written if case.is_given]
            if len(own) < len(requests):
                lacking = counted(len(requests) - len(own), "request")
                self.result.warnings.append(f"The model wrote no check for {lacking} of yours, which were not run.")
            chosen = topped_up(
                split(own, used), [case for case in written if not case.is_given], [*own, *veto_cases], used
            )
        if not chosen.open:
            message = "There is no eval set and no history for this skill, and the model wrote no usable case."
            raise Problem("MISSING_DATA", message, "Pass --eval-set, or use --sync-first if the skill has been used.")
        runner.note(
            "cases",
            f"{len(chosen.open)} cases are open, {len(chosen.sealed)} sealed, and {len(veto_cases)} guard the rest.",
        )
        return chosen, veto_cases

    def _search(self, plan: Plan, chosen: Split, veto_cases: list[Case], baseline: list[bool | None]) -> Scored | None:
        runner, options, folder = self.runner, self.options, self.skill.path.parent.name
        ask = runner.asking(runner.roles.teacher)
        search = Search(
            proposer=Proposer(
                ask, self.original, folder, options.scope, options.surface, runner.competitors, self.context
            ),
            cache=runner.cache,
            tester=self.tester,
            judge=self.judge,
            open_cases=chosen.open,
            veto_cases=veto_cases,
            candidates=self.candidates,
            iterations=self.iterations,
            pareto=options.pareto,
            token_efficiency=options.token_efficiency,
            can_spend=lambda calls: runner.can_spend(
                calls + plan.reserved("sealed cases", "other cases", "guards", "gate")
            ),
            note=runner.note,
        )
        finalist = search.finalist(baseline)
        self.result.tried, self.result.front = search.tried, [scored.number for scored in search.front()]
        return finalist
