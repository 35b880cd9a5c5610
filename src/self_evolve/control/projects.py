"""Projects, and the folders that are known to belong to them."""

import os
from pathlib import Path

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
    has_remote: bool = False
    stamp: str = ""
    """That of the checkout at the root, or "" if none was ever seen."""
    first_commit: str = ""
    """Kept only for a repository with no remote."""
    seen_commit: str = ""
    """The one that was checked out when `first_commit` was noted. It tells apart repositories from one template."""
    missing_since: float = 0
    """When it was first found not to be at its root, or 0 while it is there."""


class FormerFolder(Struct, frozen=True):
    """A folder that belonged to the project until something else came to its path."""

    path: str
    project: str
    until: float


UNIDENTIFIED = "SELECT id FROM projects WHERE missing_since AND stamp = '' AND NOT has_remote"
"""Folders that were gone before they were seen. Each may be a removed worktree, or an old name, of any project."""


def every(db: Database) -> dict[str, Project]:
    return {project.id: project for project in select(db, Project, "SELECT * FROM projects")}


def roots(db: Database) -> list[str]:
    """Returns the root of each project that has one."""
    return [project.root for project in every(db).values() if project.root]


def present_roots(db: Database) -> list[str]:
    return [row[0] for row in db.execute("SELECT root FROM projects WHERE stamp != '' AND NOT missing_since")]


def get(db: Database, project_id: str) -> Project:
    return select(db, Project, "SELECT * FROM projects WHERE id = ?", (project_id,))[0]


def of_folder(db: Database, folder: str) -> Project | None:
    query = "SELECT projects.* FROM folders JOIN projects ON id = project WHERE path = ?"
    return next(iter(select(db, Project, query, (folder,))), None)


def folders_of(db: Database, project: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT path FROM folders WHERE project = ?", (project,))]


def at_root(db: Database, root: str) -> Project | None:
    return _first(db, "SELECT * FROM projects WHERE root = ? AND root != ''", root)


def with_identity(db: Database, *identities: str) -> Project | None:
    found = (_first(db, "SELECT * FROM projects WHERE identity = ?", identity) for identity in identities)
    return next(filter(None, found), None)


def with_mark(db: Database, mark: str) -> Project | None:
    """Returns the project that has had a checkout with that stamp, or a remote with that hash."""
    return _first(db, "SELECT projects.* FROM project_marks JOIN projects ON id = project WHERE mark = ?", mark)


def with_first_commit(db: Database, commit: str) -> list[Project]:
    return select(db, Project, "SELECT * FROM projects WHERE first_commit = ? AND first_commit != ''", (commit,))


def unidentified(db: Database) -> set[str]:
    return {row[0] for row in db.execute(UNIDENTIFIED)}


def replaced(db: Database) -> set[str]:
    """Returns the missing projects whose path another has taken. Their last sessions may be that one's."""
    query = "SELECT id FROM projects WHERE missing_since AND id IN (SELECT project FROM former_folders)"
    return {row[0] for row in db.execute(query)}


def rooted_in_folders_of(db: Database, project: str) -> set[str]:
    """Returns the projects whose root is one of this project's folders."""
    query = "SELECT id FROM projects JOIN folders ON path = root WHERE project = ?"
    return {row[0] for row in db.execute(query, (project,))}


def former_folders(db: Database, folder: str) -> list[FormerFolder]:
    """Returns the earlier owners of the folder and of those around it: the earliest first, then the nearest."""
    query = """SELECT * FROM former_folders WHERE instr(?1 || ?3, path || ?3) = 1 OR instr(?2 || ?3, path || ?3) = 1
               ORDER BY until, length(path) DESC"""
    return select(db, FormerFolder, query, (folder, os.path.realpath(folder) if folder else "", os.sep))


def put(db: Database, project: Project, *folders: str) -> None:
    save(db, "projects", project)
    db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?)", [(folder, project.id) for folder in folders])


def put_marks(db: Database, project: str, marks: list[str]) -> None:
    db.executemany("INSERT OR REPLACE INTO project_marks VALUES (?, ?)", [(mark, project) for mark in marks])


def put_former(db: Database, former: FormerFolder) -> None:
    db.execute("INSERT OR IGNORE INTO former_folders VALUES (?, ?, ?)", (former.path, former.project, former.until))


def hand_over_folders(db: Database, giver: str, taker: str) -> None:
    db.execute("UPDATE folders SET project = ? WHERE project = ?", (taker, giver))
    db.execute("INSERT OR IGNORE INTO folders SELECT root, ? FROM projects WHERE id = ? AND root != ''", (taker, giver))


def give_up_folders(db: Database, top: Path, until: float) -> None:
    """Makes former folders of `top` and of all inside it."""
    inside, values = "FROM folders WHERE instr(path || ?2, ?1 || ?2) = 1", (str(top), os.sep)
    db.execute(f"INSERT OR IGNORE INTO former_folders SELECT path, project, ?3 {inside}", (*values, until))
    db.execute(f"DELETE {inside}", values)


def _first(db: Database, query: str, value: str) -> Project | None:
    return next(iter(select(db, Project, query, (value,))), None)
