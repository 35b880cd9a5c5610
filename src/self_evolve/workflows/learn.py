"""`learn` and `draft`: the commands that a person runs to get recommendations."""

from collections.abc import Callable
from functools import cache, partial

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.control.run import Progress, Run
from self_evolve.draft.due import lessons_due
from self_evolve.draft.eligibility import UNDRAFTED, Eligibility, eligibility_in
from self_evolve.draft.on_request import draft_now
from self_evolve.draft.typed_rule import checked_rule
from self_evolve.history.short_history import ShortHistory, left_out_by_exclusions, why_history_is_short
from self_evolve.history.store import turns
from self_evolve.history.store.turns import Coverage
from self_evolve.history.sync import Synced
from self_evolve.hosts.models import open_model
from self_evolve.learn import run as reading
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, current_lessons
from self_evolve.learn.offline.whole_rules import is_whole_rule
from self_evolve.ledger.inbox import write_draft_files
from self_evolve.models.base import Model
from self_evolve.outcome.count import count_sessions
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.records import Form
from self_evolve.store.database import Database
from self_evolve.store.folder import is_locked, lock
from self_evolve.workflows.data.retention import expire
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.one_pass import run_pass
from self_evolve.workflows.state import open_state
from self_evolve.workflows.team import draft_team_lesson


class Estimate(Struct, frozen=True):
    destination: str
    turns: int
    projects: int
    reading_calls: int
    max_calls: int | None


class Learned(Struct, frozen=True):
    recommendations: list[Item]
    llm_calls: int
    reader: str
    newly_read: Synced
    covered: Coverage
    headless_counted: bool
    short_history: ShortHistory
    observations: int
    turns_waiting: int
    """The turns that the model has yet to read, because `--max-calls` was reached."""
    drafts_waiting: int
    lessons: list[Eligibility]
    """The lessons that are ready or nearly so."""
    ledger_problems: list[str]
    team_problems: list[str]
    skipped_projects: list[str]
    left_out: ShortHistory
    """What an exclusion kept from being read, outside the excluded project."""


def learn(
    since: float,
    *,
    offline: bool,
    max_calls: int | None,
    progress: Progress,
    agree: Callable[[Estimate], bool],
) -> Learned:
    """Runs one pass over the history since `since`.

    `agree` is shown the estimate before the first call. If it declines, the run is an offline one.
    """
    if is_locked("reader"):
        progress("Waiting for another run to finish", 0, 1)
    with open_state() as db, lock("reader"):
        run = Run(db, since=since, model=_model(db, offline), max_calls=max_calls, progress=progress)
        run.require_permissions()
        expire(db)
        passed = run_pass(run, partial(_confirm_model, agree))
        lessons = eligibility_in(db)
        undrafted = {lesson.id for lesson in lessons if lesson.status == UNDRAFTED}
        covered = turns.coverage(db, since)
        return Learned(
            recommendations=inbox(),
            llm_calls=run.calls,
            reader="model" if run.model else "offline",
            newly_read=passed.synced,
            covered=covered,
            headless_counted=run.settings.count_headless,
            short_history=why_history_is_short(covered, since, headless_counted=run.settings.count_headless),
            observations=run.observations,
            turns_waiting=sum(count for count, _ in reading.waiting_for_model(run).values()) if run.model else 0,
            drafts_waiting=len(undrafted),
            ledger_problems=passed.ledger_problems,
            team_problems=passed.team_problems,
            skipped_projects=passed.skipped_projects,
            left_out=left_out_by_exclusions(db),
            lessons=[lesson for lesson in lessons if _is_worth_naming(lesson, by_model=run.model is not None)],
        )


def draft(id_start: str, *, form: Form | None = None, rule: str | None = None, offline: bool = False) -> Item:
    with open_state() as db, lock("reader"):
        run = Run(db, model=_model(db, offline))
        run.require_permissions()
        own = (name for lesson in current_lessons(db, run.settings) for name in lesson.ids)
        is_own = any(name.startswith(id_start.strip().lower()) for name in own)
        drafted = None if is_own else draft_team_lesson(run, id_start, form, rule and checked_rule(rule))
        drafted = drafted or draft_now(run, id_start, form, rule)
        write_draft_files(run)
        return item_of(recommendations.find(db, drafted.id))


def _confirm_model(agree: Callable[[Estimate], bool], run: Run) -> bool:
    """Returns whether to use the model. It asks now if there is work for it, or else before any call that comes up.

    Declining makes the whole run offline, drafting included.
    """
    if run.model is None:
        return False
    tracked = tracked_changes(run.db)
    count_sessions(Run(run.db), tracked)  # Whether a repair is due depends on these counts.
    waiting = reading.waiting_for_model(run)
    count = sum(turn_count for turn_count, _ in waiting.values())
    estimate = Estimate(run.model.destination, count, len(waiting), reading.reading_calls(run), run.max_calls)
    run.person_agrees = cache(partial(agree, estimate))
    return run.may_call() if reading.has_work_for_model(run) or lessons_due(run, tracked) else True


def _is_worth_naming(lesson: Eligibility, *, by_model: bool) -> bool:
    """Whether the lesson is listed in the result.

    A remark that the offline reader has met only twice is most often a coincidence of words.
    """
    if lesson.loosely_related:
        return False
    if (
        lesson.observations >= OBSERVATIONS_NEEDED
        or lesson.conflicts
        or lesson.recommendation
        or lesson.already_written
    ):
        return True
    is_clear = by_model or lesson.kind != "correction" or bool(lesson.reported) or is_whole_rule(lesson.title)
    return is_clear and lesson.observations == OBSERVATIONS_NEEDED - 1


def _model(db: Database, offline: bool) -> Model | None:
    return None if offline else open_model(settings_store.load(db).model_spec or "offline")
