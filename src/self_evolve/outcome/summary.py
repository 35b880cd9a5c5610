"""Reports the outcome of each applied change from the stored counts. Reads no transcript and changes nothing."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control import settings as settings_store
from self_evolve.control.settings import Settings
from self_evolve.guards.store import Counts
from self_evolve.learn import store as evidence
from self_evolve.library.library import Library
from self_evolve.outcome.statistics import Count, exact_interval
from self_evolve.outcome.tracked import TrackedChange, counted_sessions, opportunities
from self_evolve.outcome.verdict import Baseline, Opportunity, Verdict, baseline_of, judge
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import Database
from self_evolve.text.sentences import counted
from self_evolve.text.times import iso

METHOD = (
    "Observational: sessions before and after are compared, and other things change too. "
    "An opportunity is a session in which the topic came up. Intervals are exact, at 95%."
)


class Alarm(Struct, frozen=True):
    """The settings for when a bad verdict is an alert: only while the friction is still there."""

    window: int = 20
    """How many of the latest opportunities to look at."""
    threshold: float = 0.1
    """The share of them with friction that is tolerated."""


class Rate(Struct, frozen=True):
    opportunities: int
    with_friction: int
    rate: float | None
    interval: tuple[float, float]


class Outcome(Struct, frozen=True):
    id: str
    title: str
    target: str | None
    reach: str
    lesson: str | None
    skill: str | None
    applied_at: str
    verdict: Verdict
    summary: str
    before: Rate
    after: Rate
    loaded: int
    """The number of opportunities after Apply in which the change had loaded."""
    left_out: int
    """Sessions with friction that led to the change, and are not in `before`."""
    p_value: float
    alert: bool
    overwritten: bool = False
    repaired_by: str | None = None
    """A later change for the same friction. The counts are then those of the two together, from that one on."""
    queued: str | None = None
    """A repair, Undo or the like that awaits a decision."""
    advice: str = ""
    """What to do about a bad verdict when nothing is queued."""
    method: str = METHOD
    guard: Counts | None = None
    """For a guard, which has these in place of rates."""


def outcomes_in(db: Database, every: Sequence[TrackedChange], alarm: Alarm) -> list[Outcome]:
    """Returns the outcome of every change in place, the latest first."""
    settings = settings_store.load(db)
    pending = recommendations.in_states(db, ["pending"]) if every else []
    queued = {
        name: one.id for one in pending if one.draft.reason.kind != "change" for name in (*one.draft.ends, one.lesson)
    }
    found = []
    for tracked in every:
        shared = outcome_of(db, settings, tracked, alarm)
        for change in reversed(tracked.in_place):
            own = replace(
                shared,
                id=change.id,
                title=change.draft.title,
                target=change.target,
                applied_at=iso(int(change.applied)),
                overwritten=change.id in tracked.lost,
                repaired_by=None if change is tracked.latest else tracked.latest.id,
                queued=queued.get(change.id) or queued.get(tracked.subject),
            )
            found.append(replace(own, advice=_why_unseen(db, settings, change.project) or _advice(db, own)))
    return found


def _why_unseen(db: Database, settings: Settings, project: str | None) -> str:
    problem = Library(db, settings, project).unreadable
    return f"Its project is skipped. {problem.message} {problem.suggestion}" if problem else ""


def _advice(db: Database, outcome: Outcome) -> str:
    if outcome.queued or outcome.repaired_by or outcome.overwritten or outcome.verdict in ("helped", "too-early"):
        return ""
    hold = holds.find(db, outcome.lesson or "")
    why = f" {hold.reason}" if hold and hold.cause in ("blocked", "declined") else ""
    return f"Nothing is queued for it.{why} Edit the file, or try: self-evolve undo {outcome.id}"


def outcome_of(db: Database, settings: Settings, tracked: TrackedChange, alarm: Alarm) -> Outcome:
    """Returns the outcome of the latest change in the group."""
    latest, chances = tracked.latest, opportunities(tracked, counted_sessions(db, settings, tracked))
    baseline, after = baseline_of(chances, tracked.applied), [one for one in chances if one.at >= latest.applied]
    verdict, p_value = judge(baseline, after)
    summary = _summary(verdict, baseline, after)
    if latest.draft.form == "instruction" and evidence.kind_of(db, latest.lesson) == "routine":
        verdict, summary = "too-early", "Transcripts do not show whether steps in an instruction file were of use."
    lately = Count.of([bool(one.incidents) for one in after[-alarm.window :]])
    return Outcome(
        id=latest.id,
        title=latest.draft.title,
        target=latest.target,
        reach="project" if latest.project else "global",
        lesson=latest.lesson or None,
        skill=latest.draft.skill or None,
        applied_at=iso(int(latest.applied)),
        verdict=verdict,
        summary=summary,
        before=_rate(baseline.fair),
        after=_rate(Count.of([bool(one.incidents) for one in after])),
        loaded=sum(one.loaded for one in after),
        left_out=baseline.whole.hits - baseline.fair.hits,
        p_value=p_value,
        alert=verdict in ("not-helping", "worse") and lately.rate > alarm.threshold,
    )


def _rate(count: Count) -> Rate:
    return Rate(count.total, count.hits, round(count.rate, 3) if count.total else None, exact_interval(count))


def _summary(verdict: Verdict, baseline: Baseline, after: Sequence[Opportunity]) -> str:
    back, loaded = sum(bool(one.incidents) for one in after), sum(one.loaded for one in after)
    since = f"{back} of {counted(len(after), 'relevant session')}"
    if verdict == "helped":
        return f"The friction fell from {baseline.fair.hits} of {baseline.fair.total} to {since}."
    if verdict == "worse":
        return f"The friction rose to {since}, from {baseline.whole.hits} of {baseline.whole.total} with none left out."
    if verdict == "not-helping":
        return f"The friction came back in {since}" + ("." if loaded else ", and the change never loaded in time.")
    if not after:
        return "No relevant session has been read since it was applied."
    if not loaded:
        return f"It has not loaded in {counted(len(after), 'relevant session')}, and no use is no evidence."
    seen = (
        f"The friction came back in {since}." if back else f"No friction in {counted(len(after), 'relevant session')}."
    )
    if not baseline.fair.hits:
        return f"{seen} The only earlier incidents are those that led to it, so there is no fair rate to compare with."
    return f"{seen} That could still be chance."
