"""Deletes data that is older than the retention settings allow."""

from collections import Counter

from msgspec.structs import replace

from self_evolve.control import clock
from self_evolve.control import settings as settings_store
from self_evolve.control.limits import DAY, HOUR
from self_evolve.guards import store as guard_store
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import current_lessons
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import IN_PLACE
from self_evolve.store.database import Database, erase_deleted_text, transaction
from self_evolve.store.folder import export_files
from self_evolve.workflows.data import erasure


def expire(db: Database) -> None:
    with transaction(db):
        settings = settings_store.load(db)
        now = clock.current(settings.clock)
        deleted = erasure.expire_evidence(db, _ago(now, settings.evidence_days * DAY))
        if expired := _expire_lessons(db, _ago(now, settings.lesson_days * DAY)):
            support.withdraw_unsupported(db, current_lessons(db, settings))
        deleted += expired + erasure.expire_decisions(db, _ago(now, settings.decision_days * DAY))
        if deleted:
            evidence.drop_unsupported(db)
    if deleted:
        erase_deleted_text(db)
    guard_store.expire_hook_files(
        (one.project or "", one.draft.guard) for one in recommendations.with_guards(db) if one.draft.guard
    )
    for export in export_files():
        written = export.stat().st_mtime
        if written < _ago(now, settings.export_hours * HOUR) or written > now.latest + DAY:
            export.unlink(missing_ok=True)


def _ago(now: clock.Clock, seconds: float) -> float:
    """Returns the time that is surely that long ago. What is kept for no time at all goes whatever the clock says."""
    return now.earliest - seconds if seconds else now.latest


def _expire_lessons(db: Database, moment: float) -> int:
    """Deletes the observations of lessons with no support since `moment`, and returns how many.

    A lesson stays while any project supports it anew, or its change is in place.
    """
    lessons = evidence.project_lessons(db)
    alive = {found.lesson for found in recommendations.in_states(db, IN_PLACE)}
    counts: Counter[str] = Counter()
    for row in evidence.support(db, 0, headless=True):
        counts[row.lesson] += row.observations
        if row.recorded >= moment:
            alive.add(lessons[row.lesson].global_lesson or row.lesson)
    expired = [lessons[name] for name in counts if not {name, lessons[name].global_lesson} & alive]
    held = holds.every(db)
    for lesson in expired:
        # A rejection outlives the evidence, and still waits for as much new support as it did.
        for name in {lesson.id, lesson.global_lesson or ""} & held.keys():
            held[name] = replace(held[name], until_support=max(0, held[name].until_support - counts[lesson.id]))
            holds.put(db, held[name])
    return erasure.expire_observations_of(db, [lesson.id for lesson in expired])
