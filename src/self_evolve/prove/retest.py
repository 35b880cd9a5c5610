"""`retire`: tests whether the agent passes a learned skill's regression cases without the skill."""

from collections.abc import Callable

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.prove import verdicts
from self_evolve.prove.options import Options, roles_for
from self_evolve.prove.plan import Plan
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.subject import stored_cases
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.removal import created_a_skill
from self_evolve.recommend.retirement import propose_retirement
from self_evolve.text.sentences import counted

_CASES_NEEDED = 2
_LEAST_TRIALS = 10
"""The fewest trials in all.

Cases are repeated to reach it, since an agent that errs now and then passes a few by luck.
"""


class Retested(Struct, frozen=True):
    skill: str
    needed: bool | None
    """None if that could not be told."""
    reason: str
    recommendation: str | None = None


def retest(
    run: Run, name: str | None, options: Options, show_plan: Callable[[Plan], None], tell: Callable[[str, str], None]
) -> list[Retested]:
    """Retests the learned skill of that name, or all of them, and proposes to retire each that is not needed."""
    learned = [one for one in recommendations.in_states(run.db, ["applied"]) if created_a_skill(one)]
    chosen = [one for one in learned if name in (None, one.draft.skill, one.id)]
    if name and not chosen:
        raise Problem("NOT_FOUND", f"self-evolve has made no skill called {name!r}.", "self-evolve outcomes")
    return [_retest(run, made, options, show_plan, tell) for made in chosen]


def _retest(
    run: Run,
    made: Recommendation,
    options: Options,
    show_plan: Callable[[Plan], None],
    tell: Callable[[str, str], None],
) -> Retested:
    name, cases = made.draft.skill, stored_cases(run, made.target or "")
    if len(cases) < _CASES_NEEDED:
        return Retested(name, None, f"It has {counted(len(cases), 'regression case')}, and {_CASES_NEEDED} are needed.")
    present, absent = Version(name, {MAIN: made.content}), Version(name, {})
    others = Library(run.db, run.settings, made.project).skills
    with TrialRunner(run, roles_for(options, run.settings), present, others, made.project, tell) as runner:
        runner.choose_method(options.mode, absent)
        tester, rounds = runner.tester("behaviour"), -(-_LEAST_TRIALS // len(cases))
        steps = {"control": verdicts.CONTROL_TRIES * tester.cost(1), name: rounds * tester.cost(len(cases))}
        if not runner.can_spend(sum(steps.values())):
            return Retested(name, None, f"It takes up to {sum(steps.values())} calls, and fewer are left.")
        show_plan(Plan(tester.method, steps, sum(steps.values()), runner.destinations))
        if failed := verdicts.control_failure(tester, present):
            return Retested(name, None, failed.reason)
        for _ in range(rounds):
            results = tester.run(absent, cases)
            if False in results:
                return Retested(name, True, f"Without it, {results.count(False)} of its {len(cases)} cases failed.")
            if None in results:
                return Retested(name, None, "A case timed out or gave no clear answer.")
    method = "replay on" if tester.method == "host_replay" else "a judge, not a real host:"
    why = f"Without it, its {len(cases)} regression cases passed {rounds} times each, by {method} {tester.label}."
    queued = propose_retirement(run, made, "unneeded", why)
    return Retested(name, False, why, queued.id if queued else None)
