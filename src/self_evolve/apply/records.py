"""Records a finished Apply or Undo in the state. The caller holds the transaction."""

from msgspec.structs import replace

from self_evolve.recommend import holds, proofs
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.rebase import without_undone
from self_evolve.recommend.records import Recommendation, State
from self_evolve.store import activity
from self_evolve.store.database import Database


def applied(db: Database, change: Recommendation, moment: float) -> Recommendation:
    activity.record(db, "applied", f"Recommendation {change.id} was applied.")
    kind = change.draft.reason.kind
    for earlier in _ended_by(db, change, "applied"):
        if kind == "undo":
            undone(db, earlier)
            continue
        recommendations.revise(db, earlier, state="superseded", reason=f"Recommendation {change.id} took its place.")
        if kind == "reapply":
            spans = tuple((start, moment if end is None else end) for start, end in change.overwritten)
            change = replace(change, overwritten=spans)
            moment = earlier.applied  # It is the same change, so its outcome goes on.
        if earlier.lesson and change.lesson:
            proofs.copy_regression_cases(db, earlier.id, change.id)
        elif earlier.lesson:
            holds.put(
                db, Hold(earlier.lesson, "declined", f"You retired its {earlier.draft.form}.", 2 * earlier.support)
            )
    return recommendations.revise(db, change, state="applied", applied=moment)


def undone(db: Database, change: Recommendation) -> Recommendation:
    activity.record(db, "undone", f"Recommendation {change.id} was undone.")
    proofs.drop_regression_cases(db, change.id)
    others = [one for one in recommendations.in_states(db, ["applied"]) if one.id != change.id]
    for later in without_undone(change, others):
        recommendations.set_bytes(db, later)
    for earlier in _ended_by(db, change, "undone", "superseded"):
        holds.lift(db, earlier.turned_down_as)
        if change.draft.reason.kind == "undo":
            applied(db, earlier, earlier.applied)
        else:
            recommendations.revise(db, earlier, state="applied", reason="")
    if change.turned_down_as:
        holds.put(db, Hold(change.turned_down_as, "undone", "", 2 * change.support))
    return recommendations.revise(db, change, state="undone")


def _ended_by(db: Database, change: Recommendation, *states: State) -> list[Recommendation]:
    return [one for one in recommendations.with_ids(db, change.draft.ends) if one.state in states]
