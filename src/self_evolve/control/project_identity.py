"""Which project a folder belongs to: one repository, however many clones and worktrees; outside git, one folder."""

import configparser
import hashlib
import os
import re
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import projects
from self_evolve.control.projects import Project
from self_evolve.skills.reading import read_regular, text_or_nothing
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id

_REMOTE = re.compile(r"(?:\w[\w+]*://)?(?:[^@/]+@)?(?P<host>[^:/]*)(?::\d+(?=/))?[:/]*(?P<path>.*?)(?:\.git)?/*")

_BEFORE_COMMENT = re.compile(r'(?:"[^"\n]*"|[^"#;\n])*')
_NESTED_WORKTREE = re.compile(r"(?<=.)/(?:\.claude/worktrees|\.worktrees)/.*")


def known_project(db: Database, folder: str) -> Project | None:
    return projects.of_folder(db, folder) or projects.matching(db, *_identify(db, folder, ""))


def root_of(db: Database, folder: str) -> str:
    return _identify(db, folder, "")[1]


def register(db: Database, folder: str, remote: str = "") -> Project:
    """Returns the folder's project, and stores the answer: the folder may be deleted before its transcripts are."""
    if known := projects.of_folder(db, folder):
        return known
    identity, root = _identify(db, folder, remote)
    project = (
        projects.matching(db, identity, root) or _with_new_remote(db, identity) or Project(new_id(), identity, root)
    )
    if not project.root or (not Path(project.root).is_dir() and Path(root).is_dir()):
        project = replace(project, root=root)
    if project.root == root and identity != _hashed(root):
        project = replace(project, identity=identity)
    projects.put(db, project, folder)
    return project


def _with_new_remote(db: Database, identity: str) -> Project | None:
    """Returns the project that had no remote when it was first seen, and has since been given this one."""
    without = (project for project in projects.every(db).values() if project.identity == _hashed(project.root))
    found = (one for one in without if os.path.isdir(f"{one.root}/.git") and _identify(db, one.root, "")[0] == identity)  # noqa: PTH112
    return next((replace(project, identity=identity) for project in found), None)


def _identify(db: Database, folder: str, remote: str) -> tuple[str, str]:
    """Returns the project's identity and root."""
    root = Path(os.path.realpath(folder)) if Path(folder).is_absolute() else None
    if root is None:
        return _hashed(_normal_remote(remote) or folder), folder
    if not root.exists():
        root = Path(_NESTED_WORKTREE.sub("", root.as_posix()))
    try:
        found = _repository_of(root) or (None if root.exists() else _repository_of_lost_worktree(db, root))
        if found:
            root, git_folder = found
            remote = _origin(git_folder) or remote
    except (OSError, ValueError, configparser.Error):
        pass  # A repository that cannot be read is still a folder.
    as_written, identity = (_hashed(_normal_remote(one) or str(root)) for one in (remote, _as_git_reads(remote)))
    # The first release took the value as it was written, and a project that it stored stays the same project.
    return as_written if as_written != identity and projects.matching(db, as_written, "") else identity, str(root)


def _repository_of(folder: Path) -> tuple[Path, Path] | None:
    """Returns the main worktree, and the git folder that all worktrees share."""
    for top in (folder, *folder.parents):
        # A home folder kept in git does not make one project of everything in it.
        if top != folder and top == Path.home().resolve():
            return None
        git = top / ".git"
        if git.is_dir():
            return top, git
        if git.is_file():
            own = top / os.fsdecode(read_regular(git)).removeprefix("gitdir:").strip()
            shared = (own.parent.parent if own.parent.name == "worktrees" else own).resolve()
            return shared.parent if shared.name == ".git" else top, shared
    return None


def _repository_of_lost_worktree(db: Database, folder: Path) -> tuple[Path, Path] | None:
    """Finds a deleted worktree's repository in or beside the known projects. Git lists it until it is pruned."""
    roots = [Path(project.root) for project in projects.every(db).values() if project.root]
    notes = [note for root in roots for note in root.glob(".git/worktrees/*/gitdir")]
    for note in notes + list(folder.parent.glob("*/.git/worktrees/*/gitdir")):
        if folder.is_relative_to(Path(os.fsdecode(read_regular(note)).strip()).parent):
            return note.parents[3], note.parents[2]
    return None


def _origin(git_folder: Path) -> str:
    config = configparser.ConfigParser(strict=False, allow_no_value=True, interpolation=None)
    config.read_string(text_or_nothing(git_folder / "config"))
    return config.get('remote "origin"', "url", fallback="") or ""


def _as_git_reads(value: str) -> str:
    """Returns a git config value without its quotes, a comment, or the lines below it that are indented further."""
    return next(_BEFORE_COMMENT.finditer(value))[0].replace('"', "")


def _normal_remote(remote: str) -> str:
    """Returns a form that is the same for a repository's SSH and HTTPS addresses, and holds no credentials."""
    parts = _REMOTE.fullmatch(remote.strip().strip('"'))
    if not parts or not remote:
        return ""
    # A clone of a local folder is the same project as that folder.
    return f"{parts['host']}/{parts['path']}".lower() if parts["host"] else f"/{parts['path']}".rstrip("/")


def _hashed(identity: str) -> str:
    return hashlib.sha256(os.fsencode(identity)).hexdigest()
