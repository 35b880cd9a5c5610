"""SQL for teams: what a model has said of the pooled lessons, and what the person has chosen to share."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.store.database import Database
from self_evolve.store.rows import save, select


class Join(Struct, frozen=True):
    keys: tuple[str, ...]
    """The wordings of one lesson, the best first."""
    written: str = ""
    is_habit: bool = False


class Reading(Struct, frozen=True):
    """It is kept as hashes of the wordings, and holds no text."""

    project: str = ""
    seen: tuple[str, ...] = ()
    joins: tuple[Join, ...] = ()
    conflicts: tuple[tuple[str, str], ...] = ()


class Choice(Struct, frozen=True):
    """What the person has decided on one lesson, whatever becomes of their file and of the shares."""

    id: str
    project: str = ""
    title: str = ""
    """The key of the lesson's title, by which it is known when it is learned again."""
    shared: Literal["", "dropped", "included"] = ""
    rule: str = ""
    """Their own wording."""
    wordings: tuple[str, ...] = ()
    """Hashes of the wordings that it has had."""
    deleted_from: tuple[str, ...] = ()
    """The shares from which they deleted its line. Each counts once, so that `--include` outweighs it."""


def choices_in(db: Database, project: str) -> dict[str, Choice]:
    return {one.id: one for one in select(db, Choice, "SELECT * FROM team_choices WHERE project = ?", (project,))}


def put_choices(db: Database, project: str, choices: Iterable[Choice]) -> None:
    db.execute("DELETE FROM team_choices WHERE project = ?", (project,))
    for choice in choices:
        save(db, "team_choices", replace(choice, project=project), key="project, id")


def reading_of(db: Database, project: str) -> Reading:
    return next(iter(select(db, Reading, "SELECT * FROM team_readings WHERE project = ?", (project,))), Reading())


def put(db: Database, reading: Reading) -> None:
    save(db, "team_readings", reading, key="project")
