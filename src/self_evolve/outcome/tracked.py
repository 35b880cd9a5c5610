"""The applied changes whose effect can be followed, grouped by the friction that they are meant to end."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from math import inf
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control import off_periods
from self_evolve.control.settings import Settings
from self_evolve.outcome import store as outcome_store
from self_evolve.outcome.overwritten import overwritten_changes, was_absent
from self_evolve.outcome.store import CountedSession
from self_evolve.outcome.verdict import Opportunity
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import Recommendation
from self_evolve.store.database import Database
from self_evolve.text.topics import topic_of

_FOLLOWED = ("change", "repair", "reapply")


class TrackedChange(Struct, frozen=True):
    """An applied change and its repairs, which are judged together."""

    subject: str
    """The lesson's id, or for a change without one, a name for its skill."""
    changes: tuple[Recommendation, ...]
    """A change and its repairs, the oldest first. A repair may have taken an earlier one out."""
    lost: Mapping[str, float]
    """Since when each overwritten change has been missing from its file, by id."""

    @property
    def latest(self) -> Recommendation:
        return self.changes[-1]

    @property
    def in_place(self) -> list[Recommendation]:
        return [change for change in self.changes if change.state == "applied"]

    @property
    def applied(self) -> list[float]:
        return sorted({change.applied for change in self.changes})

    @property
    def is_gone(self) -> bool:
        return len(self.lost) == len(self.in_place)

    def was_absent(self, moment: float) -> bool:
        is_lost = moment >= min(self.lost.values(), default=inf)
        return is_lost or any(was_absent(change, moment) for change in self.changes)

    @property
    def skills(self) -> set[str]:
        """The names of its skills. Hosts name a skill by its frontmatter or by its folder, so both are here."""
        changes = [change for change in self.changes if change.draft.form == "skill"]
        return {name for one in changes for name in (one.draft.skill, Path(one.target or "").parent.name)}


def tracked_changes(db: Database) -> list[TrackedChange]:
    """Returns the applied changes, grouped by subject, the latest first."""
    applied = [one for one in recommendations.in_states(db, ["applied"]) if one.draft.reason.kind in _FOLLOWED]
    applied = [one for one in applied if not one.draft.guard]  # A guard has exact counts: see `guards.py`.
    replaced = recommendations.with_ids(db, [name for one in applied for name in one.draft.ends])
    groups: dict[str, list[Recommendation]] = defaultdict(list)
    for change in sorted([*replaced, *applied], key=lambda one: (one.applied, one.created)):
        groups[change.lesson or f"{change.project or 'global'}:{change.draft.skill}"].append(change)
    lost = overwritten_changes(db, applied)
    found = [
        TrackedChange(subject, tuple(changes), {one.id: lost[one.id] for one in changes if one.id in lost})
        for subject, changes in groups.items()
        if changes[-1].state == "applied"
    ]
    return sorted(found, key=lambda tracked: -tracked.latest.applied)


def counted_sessions(db: Database, settings: Settings, tracked: TrackedChange) -> list[CountedSession]:
    """Returns the sessions that count for the change, the oldest first.

    One that was read before an Apply counts as earlier, whatever its host's clock said.
    """
    excluded, applied = off_periods.excluded_projects(db), tracked.applied
    found = (
        replace(one, at=one.recorded) if bisect(applied, one.recorded) < bisect(applied, one.at) else one
        for one in outcome_store.of_subject(db, tracked.subject)
        if one.project not in excluded and one.headless <= settings.count_headless
    )
    return sorted((one for one in found if not tracked.was_absent(one.at)), key=lambda one: one.at)


def opportunities(tracked: TrackedChange, sessions: list[CountedSession]) -> list[Opportunity]:
    """Returns the sessions in which the topic or the friction came up.

    If the topic's words miss most of the earlier sessions that had the friction, every session counts.
    """
    marked = [one.on_topic for one in sessions if one.incidents and one.at < tracked.applied[0]]
    # An instruction is loaded in every session, so only its topic can show that it was of use.
    is_unconditional = tracked.latest.draft.form == "instruction" and topic_of(tracked.changes[0].draft.title)
    everywhere = 2 * sum(marked) < len(marked) and not is_unconditional
    relevant = (one for one in sessions if everywhere or one.on_topic or one.incidents)
    return [Opportunity(one.at, one.loaded, one.incidents) for one in relevant]
