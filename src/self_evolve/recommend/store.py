"""SQL for recommendations."""

import secrets
import time
from collections.abc import Collection
from typing import Any

import msgspec

from self_evolve.recommend.records import Recommendation, State
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, only_one, save, select


def revise(db: Database, recommendation: Recommendation, **changes: Any) -> Recommendation:
    """Stores the recommendation under a new version and nonce, which voids every approval that was shown before."""
    if changes.get("content", recommendation.content) != recommendation.content:
        changes = {"verdict": "untested", "proofs": (), **changes}  # A proof is of exact bytes.
    revised = msgspec.structs.replace(
        recommendation, **changes, version=recommendation.version + 1, nonce=secrets.token_hex(16), updated=time.time()
    )
    save(db, "recommendations", revised)
    return revised


def set_bytes(db: Database, applied: Recommendation) -> None:
    """Stores an applied change whose bytes have been rebased. It is the same decision, with the same time and proof."""
    save(db, "recommendations", applied)


def set_support(db: Database, recommendation: Recommendation, support: int, cost: int) -> None:
    db.execute("UPDATE recommendations SET support = ?, cost = ? WHERE id = ?", (support, cost, recommendation.id))


def in_states(db: Database, states: Collection[State] | None = None) -> list[Recommendation]:
    """Returns the recommendations in those states, or all of them, the best first."""
    where, parameters = ("WHERE state IN (SELECT value FROM json_each(?))", [as_json(states)]) if states else ("", [])
    query = f"SELECT * FROM recommendations {where} ORDER BY seen_once, cost DESC, support DESC, created"
    return select(db, Recommendation, query, parameters)


def of_lessons(db: Database, lessons: Collection[str], states: Collection[State]) -> list[Recommendation]:
    """Returns those lessons' recommendations in those states, the best first."""
    # The plus keeps SQLite from choosing the index of states, in which most rows look alike.
    query = """SELECT * FROM recommendations WHERE lesson IN (SELECT value FROM json_each(?))
               AND +state IN (SELECT value FROM json_each(?)) ORDER BY seen_once, cost DESC, support DESC, created"""
    return select(db, Recommendation, query, (as_json(lessons), as_json(states)))


def with_ids(db: Database, ids: Collection[str]) -> list[Recommendation]:
    query = "SELECT * FROM recommendations WHERE id IN (SELECT value FROM json_each(?))"
    return select(db, Recommendation, query, (as_json(ids),))


def with_guards(db: Database, state: State | None = None) -> list[Recommendation]:
    """Returns those in that state, or in any, that add or remove a guard, the oldest first."""
    query = """SELECT * FROM recommendations WHERE state = coalesce(?, state)
               AND json_extract(CAST(draft AS TEXT), '$.edits[0].place.type') = 'GuardFile' ORDER BY created, id"""
    return select(db, Recommendation, query, (state,))


def pending_for(db: Database, target: str | None) -> list[Recommendation]:
    return select(db, Recommendation, "SELECT * FROM recommendations WHERE state = 'pending' AND target = ?", (target,))


def count_awaiting(db: Database) -> int:
    query = "SELECT count(*) FROM recommendations WHERE state = 'pending' AND snoozed_until <= ?"
    return int(db.execute(query, (time.time(),)).fetchone()[0])


def find(db: Database, id_start: str) -> Recommendation:
    query = "SELECT * FROM recommendations WHERE substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2"
    found = select(db, Recommendation, query, (id_start.strip().lower(),))
    return only_one(found, "recommendation", id_start, "self-evolve inbox --all")
