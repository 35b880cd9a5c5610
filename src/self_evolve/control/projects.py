"""Projects, and the folders that are known to belong to them."""

from msgspec import Struct

from self_evolve.store.database import Database
from self_evolve.store.rows import save, select


class Project(Struct, frozen=True):
    id: str
    identity: str
    """A hash of the remote, else of the root."""
    root: str
    """The main worktree, or "" once the project has been purged."""
    purged_at: float = 0
    """The time of the last purge. Automatic work reads nothing older, or it would bring purged evidence back."""


def every(db: Database) -> dict[str, Project]:
    return {project.id: project for project in select(db, Project, "SELECT * FROM projects")}


def roots(db: Database) -> list[str]:
    """Returns the root of each project that has one."""
    return [project.root for project in every(db).values() if project.root]


def get(db: Database, project_id: str) -> Project:
    return select(db, Project, "SELECT * FROM projects WHERE id = ?", (project_id,))[0]


def of_folder(db: Database, folder: str) -> Project | None:
    query = "SELECT projects.* FROM folders JOIN projects ON id = project WHERE path = ?"
    return next(iter(select(db, Project, query, (folder,))), None)


def matching(db: Database, identity: str, root: str) -> Project | None:
    """Returns the project with that identity or that root, since a repository can gain or change its remote."""
    query = "SELECT * FROM projects WHERE identity = ?1 OR (root = ?2 AND root != '') ORDER BY identity = ?1 DESC"
    return next(iter(select(db, Project, query, (identity, root))), None)


def put(db: Database, project: Project, folder: str) -> None:
    save(db, "projects", project)
    db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (folder, project.id))
