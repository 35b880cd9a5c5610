"""`retire`: replays a learned skill's incidents without the skill, to see whether the mistake comes back."""

from collections.abc import Callable

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.prove.cases.from_history import incidents_of
from self_evolve.prove.incidents.moments import Moment, incident_moments, stored_moments
from self_evolve.prove.incidents.replayer import routes_in_words
from self_evolve.prove.incidents.trial import IncidentTrial
from self_evolve.prove.options import Options, roles_for
from self_evolve.prove.plan import Plan
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.subject import stored_cases
from self_evolve.prove.versions import MAIN, Version
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.removal import created_a_skill
from self_evolve.recommend.retirement import propose_retirement
from self_evolve.text.excerpts import excerpt
from self_evolve.text.sentences import counted

_CASES_NEEDED = 2
_LEAST_TRIALS = 10
"""The fewest trials without the skill.

Incidents are repeated to reach it, since an agent that errs now and then passes a few by luck.
"""
_MOSTLY = 2 / 3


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
    name, moments = made.draft.skill, _moments(run, made)
    if len(moments) < _CASES_NEEDED:
        return Retested(
            name, None, f"It has {counted(len(moments), 'incident')} to replay, and {_CASES_NEEDED} are needed."
        )
    present, absent = Version(name, {MAIN: made.content}), Version(name, {})
    with TrialRunner(run, roles_for(options, run.settings), present, [], made.project, tell) as runner:
        trial = IncidentTrial(runner, options, moments, [present, *[absent] * -(-_LEAST_TRIALS // len(moments))], None)
        if not runner.can_spend((plan := trial.plan()).most):
            return Retested(name, None, f"It takes up to {plan.most} calls, and fewer are left.")
        show_plan(plan)
        results = trial.run()
        with_it, without = [one.grades[0] for one in results], [grade for one in results for grade in one.grades[1:]]
        if "unknown" in without and "wrong" not in without:
            return Retested(name, None, "A replay timed out or gave no clear answer. Run it again to go on.")
        runner.finish()
    counts = (
        f"Without it: wrong in {without.count('wrong')} of {len(without)}; "
        f"with it: {with_it.count('wrong')} of {len(with_it)}."
    )
    why = " ".join([counts, *routes_in_words([one.route for one in results]), *trial.left_out])
    if "wrong" in without:
        return Retested(name, True, why)
    if without.count("right") < max(_CASES_NEEDED, _MOSTLY * len(without)):
        return Retested(name, None, f"Too few replays got as far as the right action. {why}")
    queued = propose_retirement(run, made, "unneeded", why)
    return Retested(name, False, why, queued.id if queued else None)


def _moments(run: Run, made: Recommendation) -> list[Moment]:
    """Returns the incidents that still have a transcript, and the stored requests of the others."""
    lesson, incidents = incidents_of(run, made)
    found = [one for one in incident_moments(run, lesson, incidents, made.draft, ()) if one.turns] if lesson else []
    replayed = {excerpt(turn.text) for moment in found for turn in moment.turns}
    return found + stored_moments(case for case in stored_cases(run, made.target or "") if case.query not in replayed)
