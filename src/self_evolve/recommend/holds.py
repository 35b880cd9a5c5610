"""Holds: the stored reasons why a ready lesson is not being drafted, and their SQL."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, save, select

HoldCause = Literal["rejected", "undone", "declined", "written", "blocked", "unworded"]
ALREADY_SAYS = 'already says this: "'


class Hold(Struct, frozen=True):
    """Keeps a lesson from being drafted until it has `until_support` observations."""

    lesson: str
    """The lesson's id, or "project:hash" for an erased lesson and for a mechanical change, which has none."""
    cause: HoldCause
    """Why it is held.

    `declined` is a model's "no change", `written` a rule that a file has already, and `unworded` one that lacks words
    fit for a file.
    """
    reason: str
    until_support: int
    """0 for a cause that costs nothing to find again. Such a hold is only a note until the next run."""

    @property
    def is_the_persons(self) -> bool:
        """Whether it is the person's own "no", and not a model's or a note."""
        return self.cause in ("rejected", "undone")

    @property
    def quote(self) -> str:
        """The written line that the reason quotes, or ""."""
        return self.reason.partition(ALREADY_SAYS)[2].rpartition('"')[0] if self.cause == "written" else ""


def put(db: Database, hold: Hold) -> None:
    save(db, "holds", hold, key="lesson")


def lift(db: Database, lesson: str) -> None:
    db.execute("DELETE FROM holds WHERE lesson = ?", (lesson,))


def find(db: Database, lesson: str) -> Hold | None:
    return next(iter(select(db, Hold, "SELECT * FROM holds WHERE lesson = ?", (lesson,))), None)


def of_lessons(db: Database, lessons: Collection[str]) -> dict[str, Hold]:
    query = "SELECT * FROM holds WHERE lesson IN (SELECT value FROM json_each(?))"
    return {hold.lesson: hold for hold in select(db, Hold, query, (as_json(lessons),))}


def every(db: Database) -> dict[str, Hold]:
    return {hold.lesson: hold for hold in select(db, Hold, "SELECT * FROM holds")}


def is_blocked(db: Database, lesson: str) -> bool:
    """Whether a check kept the lesson from being drafted at the last try."""
    hold = find(db, lesson)
    return hold is not None and hold.cause == "blocked"
