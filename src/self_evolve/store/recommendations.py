"""Recommendations: exact bytes for exact paths, and what was decided about them."""

import secrets
import time
from collections.abc import Collection
from typing import Any, Literal

import msgspec
from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.evidence import Author
from self_evolve.store.proofs import Proof, Verdict
from self_evolve.store.rows import as_json, only_one, save, select

State = Literal["pending", "applying", "applied", "undoing", "undone", "rejected", "superseded"]
Form = Literal["skill", "instruction"]
Kind = Literal["change", "repair", "fix", "reapply", "undo", "retire"]
"""A `repair` is for a rule that is written down and does not work. A `fix` is one of the doctor's."""
Cause = Literal[
    "missing", "wrong", "not-loaded", "hidden", "every-task", "ignored", "overwritten", "unused", "unneeded"
]

IN_PLACE: tuple[State, ...] = ("applying", "applied", "undoing")


class DraftFile(Struct, frozen=True):
    """A draft's file in a ledger folder, as it was last read."""

    path: str
    hash: str
    text: str | None
    """None if it holds anything that may not be stored."""
    has_secret: bool
    generated: bool = False
    """self-evolve wrote it from evidence, and nobody has edited it."""


class Draft(Struct, frozen=True):
    """What to say, apart from any file's bytes, so that it can be laid on a file that has changed since."""

    title: str
    form: Form
    name: str
    """The skill to edit, or to create if there is none of that name."""
    description: str
    """Used only for a new skill."""
    lines: tuple[str, ...]
    author: Author
    why: str = ""
    heading: str | None = None
    replaces: str = ""
    """Text of the skill that the lines take the place of."""
    triggers: str = ""
    """A sentence to add to an existing skill's description."""
    ordered: bool = False
    existing: bool = False
    """It was written for a skill that exists, and makes no sense as a new one."""
    critic: str = ""
    """Why the critic accepted it, or "" if it has had none."""
    scope: str = ""
    """Set for the result of a search, which has no lesson and holds only for the exact bytes that were measured."""
    file: DraftFile | None = None
    kind: Kind = "change"
    exact: bool = False
    """Its bytes are all there is to it, so it is withdrawn when a file changes."""
    cause: Cause | None = None
    diagnosis: str = ""
    ends: tuple[str, ...] = ()
    """The applied changes that it takes out, or takes the place of."""
    mark: str = ""
    """For one that no lesson brings back: the name under which a rejection is remembered."""
    absent: tuple[float, ...] = ()
    """For one that is made again: by turns, when it was overwritten and when it was put back."""
    edit: Literal["held", "lost"] | None = None
    """Whether the bytes hold an edit from the person's editor, or did until the file changed."""
    personal: bool = False
    """It is one person's habit, so as an instruction it goes in their own file and not in the team's."""
    mended_lines: tuple[tuple[str, str], ...] = ()
    """Whole lines of an instruction file, each with its mended form. `replaces` and `lines` hold the first pair."""


class FileChange(Struct, frozen=True):
    path: str
    original: bytes | None
    content: bytes | None
    """None deletes the file."""
    links: tuple[str, ...] = ()
    """To its folder. They come with the change, or go with it if the file is deleted."""


class Recommendation(Struct, frozen=True):
    id: str
    lesson: str
    project: str | None
    """None for a global change."""
    state: State
    draft: Draft
    target: str | None
    """None while a new global skill waits for a creation root."""
    original: bytes | None
    content: bytes
    links: tuple[str, ...]
    """Links to the new skill's folder, for hosts that do not read the place where it goes."""
    support: int
    created: float
    requested: bool = False
    """The person asked for it, so it needs no ready lesson."""
    seen_once: bool = False
    made_folders: tuple[str, ...] = ()
    companions: tuple[FileChange, ...] = ()
    """Other files of the skill that change with the target."""
    verdict: Verdict = "untested"
    proofs: tuple[Proof, ...] = ()
    version: int = 0
    nonce: str = ""
    reason: str = ""
    snoozed_until: float = 0
    updated: float = 0
    removes: bool = False
    """Apply deletes the target and its links."""
    applied: float = 0
    cost: int = 0
    """What its lesson has cost the person."""

    @property
    def files(self) -> tuple[FileChange, ...]:
        """The target comes last."""
        content = None if self.removes else self.content
        return (*self.companions, FileChange(self.target or "", self.original, content, self.links))

    @property
    def written(self) -> list[str]:
        return [one.path for one in self.files if one.content is not None]

    @property
    def turned_down_as(self) -> str:
        return self.draft.mark or self.lesson


def revise(db: Database, recommendation: Recommendation, **changes: Any) -> Recommendation:
    """Stores it under a new version and nonce, which voids every approval line that was shown before."""
    if changes.get("content", recommendation.content) != recommendation.content:
        changes = {"verdict": "untested", "proofs": (), **changes}  # A proof is of exact bytes.
    revised = msgspec.structs.replace(
        recommendation, **changes, version=recommendation.version + 1, nonce=secrets.token_hex(16), updated=time.time()
    )
    save(db, "recommendations", revised)
    return revised


def set_support(db: Database, recommendation: Recommendation, support: int, cost: int) -> None:
    db.execute("UPDATE recommendations SET support = ?, cost = ? WHERE id = ?", (support, cost, recommendation.id))


def in_states(db: Database, states: Collection[State] | None = None) -> list[Recommendation]:
    """The best first."""
    where, parameters = ("WHERE state IN (SELECT value FROM json_each(?))", [as_json(states)]) if states else ("", [])
    query = f"SELECT * FROM recommendations {where} ORDER BY seen_once, cost DESC, support DESC, created"
    return select(db, Recommendation, query, parameters)


def of_lessons(db: Database, lessons: Collection[str], states: Collection[State]) -> list[Recommendation]:
    """The best first."""
    # The plus keeps SQLite from choosing the index of states, in which most rows look alike.
    query = """SELECT * FROM recommendations WHERE lesson IN (SELECT value FROM json_each(?))
               AND +state IN (SELECT value FROM json_each(?)) ORDER BY seen_once, cost DESC, support DESC, created"""
    return select(db, Recommendation, query, (as_json(lessons), as_json(states)))


def with_ids(db: Database, ids: Collection[str]) -> list[Recommendation]:
    query = "SELECT * FROM recommendations WHERE id IN (SELECT value FROM json_each(?))"
    return select(db, Recommendation, query, (as_json(ids),))


def pending_for(db: Database, target: str | None) -> list[Recommendation]:
    return select(db, Recommendation, "SELECT * FROM recommendations WHERE state = 'pending' AND target = ?", (target,))


def count_awaiting(db: Database) -> int:
    query = "SELECT count(*) FROM recommendations WHERE state = 'pending' AND snoozed_until <= ?"
    return int(db.execute(query, (time.time(),)).fetchone()[0])


def find(db: Database, id_start: str) -> Recommendation:
    query = "SELECT * FROM recommendations WHERE substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2"
    found = select(db, Recommendation, query, (id_start.strip().lower(),))
    return only_one(found, "recommendation", id_start, "self-evolve inbox --all")
