"""The outcome of each guard, from the hook's exact counts, and the removal of those that do no good."""

import time
from contextlib import suppress

from self_evolve.control.limits import DAY
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.guards import store as guard_store
from self_evolve.guards.rules import Guard
from self_evolve.guards.store import Counts
from self_evolve.outcome.idle import IDLE_DAYS, IDLE_SESSIONS
from self_evolve.outcome.summary import Outcome, Rate
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.guards import accepted_guards, propose_removal
from self_evolve.recommend.records import Recommendation
from self_evolve.recommend.support import supersede
from self_evolve.store.database import Database
from self_evolve.text.sentences import counted
from self_evolve.text.times import iso

_METHOD = "A guard's counts are exact. The agent insisted if it made the same call again within ten minutes."
_FEWEST_OVERRIDES = 3
_NO_RATE = Rate(0, 0, None, (0.0, 1.0))


def in_words(counts: Counts) -> str:
    if not counts.fired:
        return "It has not fired."
    fired = f"It fired {counted(counts.fired, 'time')}."
    return f"{fired} The agent complied with {counts.complied:,}, and insisted after {counts.insisted:,}."


def guard_outcomes(db: Database) -> list[Outcome]:
    """Returns the outcome of every accepted guard, the latest first."""
    queued = {name: one.id for one in recommendations.with_guards(db, "pending") for name in one.draft.ends}
    found = []
    for change, guard in sorted(accepted_guards(db), key=lambda pair: -pair[0].applied):
        counts = guard_store.counts_of(change.project or "", guard)
        is_overridden = _is_always_overridden(counts)
        found.append(
            Outcome(
                id=change.id,
                title=change.draft.title,
                target=change.target,
                reach="project",
                lesson=change.lesson or None,
                skill=None,
                applied_at=iso(int(change.applied)),
                verdict="not-helping" if is_overridden else "helped" if counts.complied else "too-early",
                summary=in_words(counts),
                before=_NO_RATE,
                after=_NO_RATE,
                loaded=0,
                left_out=0,
                p_value=1.0,
                alert=is_overridden,
                queued=queued.get(change.id),
                method=_METHOD,
                guard=counts,
            )
        )
    return found


def offer_removals(run: Run) -> None:
    """Proposes to remove each guard that is always overridden or never fires, and withdraws that once it is untrue."""
    included = {project.id for project in run.included_projects()}
    useless = set()
    for change, guard in accepted_guards(run.db):
        if change.project in included and (why := _why_useless(run, change, guard)):
            useless.add(change.id)
            with suppress(Problem):  # Its file is broken or out of reach, which `guard list` reports.
                propose_removal(run, change.project, guard, why, requested=False)
    for pending in recommendations.with_guards(run.db, "pending"):
        is_offer = pending.draft.reason.kind == "retire" and pending.draft.author == "offline"
        if is_offer and pending.project in included and useless.isdisjoint(pending.draft.ends):
            with run.storing():
                supersede(run.db, pending, "The reason for it has passed.")


def _is_always_overridden(counts: Counts) -> bool:
    return counts.insisted >= _FEWEST_OVERRIDES and not counts.complied


def _why_useless(run: Run, change: Recommendation, guard: Guard) -> str:
    counts = guard_store.counts_of(change.project or "", guard)
    if _is_always_overridden(counts):
        return f"It fired {counted(counts.fired, 'time')}, and each time the agent made the call all the same."
    since = max(change.applied, run.settings.evidence_from)  # Nothing is counted while Off.
    days, sessions = int((time.time() - since) / DAY), guard_store.sessions_since(run.db, change.project or "", since)
    is_idle = not counts.fired and days >= IDLE_DAYS and sessions >= IDLE_SESSIONS and run.settings.automatic
    return f"It has not fired in {days} days and {sessions} sessions." if is_idle else ""
