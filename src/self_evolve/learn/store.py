"""Observations, and the lessons that they support.

Everything here belongs to one project, except `GlobalLesson`, which knows nothing of the lessons that point to it.
"""

from collections.abc import Iterable, Sequence

from self_evolve.learn.records import LEDGER, GlobalLesson, Kind, Observation, ProjectLesson, Support
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, only_one, save, save_many, select

_STILL_HOLDS = "at >= (SELECT ended FROM lessons WHERE lessons.id = observations.lesson)"
_ADDED_BY_HAND = """author IN ('person', 'agent-shell', 'team') AND coalesce(global_lesson, id) IN
    (SELECT lesson FROM recommendations WHERE state IN ('pending', 'applying', 'applied', 'undoing'))"""
_LIST_THEM = "self-evolve inspect observations --all"


def put_lesson(db: Database, lesson: ProjectLesson | GlobalLesson) -> None:
    save(db, "lessons" if isinstance(lesson, ProjectLesson) else "global_lessons", lesson)


def project_lessons(db: Database, project: str | None = None) -> dict[str, ProjectLesson]:
    where, parameters = ("WHERE project = ?", [project]) if project else ("", [])
    return {lesson.id: lesson for lesson in select(db, ProjectLesson, f"SELECT * FROM lessons {where}", parameters)}


def global_lessons(db: Database) -> dict[str, GlobalLesson]:
    return {lesson.id: lesson for lesson in select(db, GlobalLesson, "SELECT * FROM global_lessons")}


def global_lesson(db: Database, lesson: str | None) -> GlobalLesson | None:
    return next(iter(select(db, GlobalLesson, "SELECT * FROM global_lessons WHERE id = ?", (lesson,))), None)


def kind_of(db: Database, lesson: str) -> Kind | None:
    query = "SELECT kind FROM lessons WHERE id = ?1 UNION SELECT kind FROM global_lessons WHERE id = ?1"
    return next((row[0] for row in db.execute(query, (lesson,))), None)


def put_observation(db: Database, observation: Observation) -> None:
    save(db, "observations", observation)


def put_observations(db: Database, observations: Sequence[Observation]) -> None:
    save_many(db, "observations", observations)


def find(db: Database, id_start: str) -> Observation:
    query = "SELECT * FROM observations WHERE substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2"
    return only_one(select(db, Observation, query, (id_start.strip().lower(),)), "observation", id_start, _LIST_THEM)


def drop_for_good(db: Database, observation: Observation) -> None:
    """Deletes the observation and all others of its kind and origin, and keeps them from being recorded again."""
    mark = (observation.origin, observation.kind)
    db.execute("INSERT OR IGNORE INTO dropped_evidence VALUES (?, ?, ?)", (*mark, observation.project))
    db.execute("DELETE FROM observations WHERE origin = ? AND kind = ?", mark)


def dropped(db: Database, project: str) -> set[tuple[int, Kind]]:
    return set(map(tuple, db.execute("SELECT origin, kind FROM dropped_evidence WHERE project = ?", (project,))))


def remove_observations(db: Database, observations: Iterable[Observation]) -> None:
    db.executemany("DELETE FROM observations WHERE id = ?", [(observation.id,) for observation in observations])


def observations(db: Database, project: str | None = None, limit: int = -1) -> list[Observation]:
    """Returns the observations, the newest first."""
    where, parameters = ("AND project = ?", [project]) if project else ("", [])
    query = f"SELECT * FROM observations WHERE NOT echo {where} ORDER BY at DESC LIMIT ?"
    return select(db, Observation, query, [*parameters, limit])


def observations_in(db: Database, projects: Iterable[str], limit: int = -1) -> list[Observation]:
    """Returns the observations of several projects, the newest first."""
    query = """SELECT * FROM observations WHERE NOT echo AND project IN (SELECT value FROM json_each(?))
               ORDER BY at DESC LIMIT ?"""
    return select(db, Observation, query, (as_json(list(projects)), limit))


def reported(db: Database, project: str) -> list[Observation]:
    return select(db, Observation, "SELECT * FROM observations WHERE project = ? AND host = ?", (project, LEDGER))


def supporting(db: Database, lessons: Iterable[str], *, with_reported: bool = False) -> list[Observation]:
    query = f"""SELECT * FROM observations WHERE lesson IN (SELECT value FROM json_each(?)) AND {_STILL_HOLDS}
                AND (host != ? OR (? AND NOT echo)) ORDER BY at DESC"""
    return select(db, Observation, query, (as_json(list(lessons)), LEDGER, with_reported))


def support(db: Database, since: float, headless: bool) -> list[Support]:
    query = f"""SELECT lesson, host, session, sum(NOT echo), max(recorded), sum(echo), sum(cost) FROM observations
                WHERE lesson IS NOT NULL AND (at >= ? OR host = ?) AND headless <= ? AND {_STILL_HOLDS}
                GROUP BY lesson, host, session"""
    return [Support(*row) for row in db.execute(query, (since, LEDGER, headless))]


def added_by_hand(db: Database) -> set[str]:
    """Returns the lessons that the person typed or the team reports, while their change is pending or in place."""
    return {row[0] for row in db.execute(f"SELECT id FROM lessons WHERE {_ADDED_BY_HAND}")}


def mark_opposite(db: Database, lesson: str, other: str) -> None:
    db.executemany("INSERT OR IGNORE INTO opposites VALUES (?, ?)", [(lesson, other), (other, lesson)])


def clear_opposites(db: Database, lesson: str) -> None:
    db.execute("DELETE FROM opposites WHERE ? IN (lesson, other)", (lesson,))


def opposites(db: Database) -> list[tuple[str, str]]:
    """Returns each pair of opposite lessons, in both orders."""
    return [(lesson, other) for lesson, other in db.execute("SELECT lesson, other FROM opposites")]


def drop_unsupported(db: Database) -> None:
    """Deletes lessons that have no evidence, unless a decision or a change in place still refers to them."""
    decided = """SELECT lesson FROM holds WHERE cause IN ('rejected', 'undone')
                 UNION SELECT lesson FROM recommendations WHERE state IN ('applying', 'applied', 'undoing')"""
    db.execute(
        f"""DELETE FROM lessons WHERE id NOT IN (SELECT lesson FROM observations WHERE lesson IS NOT NULL)
            AND id NOT IN ({decided}) AND NOT ({_ADDED_BY_HAND})"""
    )
    db.execute(
        f"""DELETE FROM global_lessons WHERE id NOT IN (SELECT global_lesson FROM lessons WHERE global_lesson NOT NULL)
            AND id NOT IN ({decided})"""
    )
    named = "SELECT id FROM lessons UNION SELECT id FROM global_lessons"
    db.execute(f"DELETE FROM holds WHERE lesson NOT IN ({named}) AND lesson NOT LIKE '%:%'")
