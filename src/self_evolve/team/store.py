"""What a model has said of a project's pooled lessons. It is kept as hashes of their wordings, and holds no text."""

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import save, select


class Join(Struct, frozen=True):
    keys: tuple[str, ...]
    """The wordings of one lesson, the best first."""
    written: str = ""
    is_habit: bool = False


class Reading(Struct, frozen=True):
    project: str = ""
    seen: tuple[str, ...] = ()
    joins: tuple[Join, ...] = ()
    conflicts: tuple[tuple[str, str], ...] = ()


def reading_of(db: Database, project: str) -> Reading:
    return next(iter(select(db, Reading, "SELECT * FROM team_readings WHERE project = ?", (project,))), Reading())


def put(db: Database, reading: Reading) -> None:
    save(db, "team_readings", reading, key="project")
