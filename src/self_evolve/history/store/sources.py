"""The transcripts that have been seen, and the projects that each one has activity in."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from self_evolve.hosts.names import HOSTS
from self_evolve.store.database import Database
from self_evolve.store.rows import as_json, save, select


class SeenSource(Struct, frozen=True):
    host: str
    path: str
    part: str
    stamp: str
    modified: float
    read_from: float | None
    """The time from which its activity was read. None after automatic work, whose start differs by project."""
    bad_lines: int = 0
    unknown_records: dict[str, int] = {}
    error_code: str = ""
    error: str = ""


def every(db: Database) -> list[SeenSource]:
    return select(db, SeenSource, "SELECT * FROM sources")


def failed(db: Database) -> list[SeenSource]:
    return select(db, SeenSource, "SELECT * FROM sources WHERE error_code != ''")


def put(db: Database, source: SeenSource, latest_by_project: Mapping[str, float]) -> None:
    save(db, "sources", source, key="host, path, part")
    db.executemany(
        """INSERT INTO project_sources SELECT ?, id, ?, 1 FROM sources WHERE host = ? AND path = ? AND part = ?
           ON CONFLICT DO UPDATE SET latest = max(latest, excluded.latest), changed = changed + 1""",
        [(project, latest, source.host, source.path, source.part) for project, latest in latest_by_project.items()],
    )


def forget(db: Database, sources: Iterable[SeenSource]) -> None:
    query = "DELETE FROM sources WHERE host = ? AND path = ? AND part = ?"
    db.executemany(query, [(source.host, source.path, source.part) for source in sources])


def mark_all_unread(db: Database) -> None:
    """Makes the next sync read every source, for activity that was passed over. Cursors prevent double counting."""
    db.execute("UPDATE sources SET stamp = 'unread' WHERE stamp != ''")


def of_project(db: Database, project: str, since: float) -> list[tuple[SeenSource, float]]:
    """Returns the project's sources with activity since then, each with the time of its latest, the oldest first."""
    rows = "FROM project_sources JOIN sources ON id = source WHERE project = ? AND latest >= ? ORDER BY latest, id"
    times = [row[0] for row in db.execute(f"SELECT latest {rows}", (project, since))]
    return list(zip(select(db, SeenSource, f"SELECT sources.* {rows}", (project, since)), times, strict=False))


def with_a_project(db: Database) -> dict[tuple[str, str, str], str]:
    """Returns the stamp of each source whose projects are known, by its host, path and part."""
    query = "SELECT host, path, part, stamp FROM sources WHERE id IN (SELECT source FROM project_sources)"
    return {(host, path, part): stamp for host, path, part, stamp in db.execute(query)}


def changes(db: Database, project: str, since: float) -> dict[int, int]:
    """Returns how many times each source has grown since its tool steps were examined."""
    query = "SELECT source, changed FROM project_sources WHERE project = ? AND changed AND latest >= ?"
    return dict(map(tuple, db.execute(query, (project, since))))


def settle_changes(db: Database, project: str, examined: Mapping[int, int]) -> None:
    """Marks the sources as examined, except those that grew again meanwhile."""
    query = "UPDATE project_sources SET changed = 0 WHERE project = ? AND source = ? AND changed = ?"
    db.executemany(query, [(project, source, changed) for source, changed in examined.items()])


def hosts_in(db: Database, projects: Iterable[str]) -> set[str]:
    """Returns the hosts that were used in the projects. Evidence counts too, since it outlives its transcripts."""
    query = """SELECT host FROM project_sources JOIN sources ON id = source
               WHERE project IN (SELECT value FROM json_each(?1))
               UNION SELECT host FROM observations WHERE project IN (SELECT value FROM json_each(?1))"""
    return {row[0] for row in db.execute(query, (as_json(list(projects)),))} & set(HOSTS)


def hosts_in_use(db: Database) -> set[str]:
    query = "SELECT host FROM sources WHERE error_code = '' UNION SELECT host FROM observations"
    return {row[0] for row in db.execute(query)} & set(HOSTS)
