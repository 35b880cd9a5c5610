"""`improve`, `prove` and `retire`: opens the state, checks what the person allows, and hands a run to `prove/`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from self_evolve.control import blockers
from self_evolve.control.run import Run
from self_evolve.draft import brief
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.ledger import draft_files
from self_evolve.prove.improve import improve_skill
from self_evolve.prove.improvement import Improvement
from self_evolve.prove.measure import Proved, measure
from self_evolve.prove.options import Options
from self_evolve.prove.plan import Plan
from self_evolve.prove.retest import Retested, retest
from self_evolve.recommend import store as recommendations
from self_evolve.workflows.state import open_state, require_person

ShowPlan = Callable[[Plan], None]
Tell = Callable[[str, str], None]


def improve(options: Options, show_plan: ShowPlan, tell: Tell) -> Improvement:
    options.require_consistent()
    deploys = options.yes and not options.dry_run
    if deploys:
        require_person("deploy a change")
    with _run(options) as run:
        for stop in blockers.stops(run.settings) if deploys else ():
            raise stop.as_problem("Nothing was tried.")
        return improve_skill(run, options, show_plan, tell)


def prove(id_start: str, options: Options, show_plan: ShowPlan, tell: Tell) -> Proved:
    _require_person_for_yes(options)
    with _run(options) as run:
        draft_files.sync_all_with_files(run.db)
        return measure(run, recommendations.find(run.db, id_start), options, show_plan, tell, _shown_to_drafter)


def retire(name: str | None, options: Options, show_plan: ShowPlan, tell: Tell) -> list[Retested]:
    _require_person_for_yes(options)
    with _run(options) as run:
        return retest(run, name, options, show_plan, tell)


def _require_person_for_yes(options: Options) -> None:
    if options.yes:
        require_person("agree to send whole conversations")


def _shown_to_drafter(lesson: Lesson, incidents: Sequence[Observation]) -> list[Observation]:
    """Returns the incidents that the drafter's brief quotes, whichever project it quotes."""
    by_project = ([one for one in incidents if one.excerpt and one.project == name] for name in lesson.projects)
    return [one for quoted in by_project for one in brief.chosen_evidence(lesson, quoted)]


@contextmanager
def _run(options: Options) -> Iterator[Run]:
    with open_state() as db:
        run = Run(db, max_calls=options.max_calls)
        run.require_permissions()
        yield run
