"""Where a project's guards lie, and what self-evolve keeps for the hook in its state folder."""

import os

FILE = ".self-evolve/guards.toml"
MOST_BYTES = 2**20
"""How much of that file the hook reads."""
STOPPED, INSISTED = b"s", b"i"
"""A guard's counts are a file with one of these bytes for each time. Appending needs no lock, and notes no time."""


def accepted_path(state: str) -> str:
    return os.path.join(state, "guards", "accepted.json")


def counts_folder(state: str) -> str:
    return os.path.join(state, "guards", "counts")


def counts_path(state: str, project: str, key: str) -> str:
    return os.path.join(counts_folder(state), f"{project}-{key}")


def notes_folder(state: str) -> str:
    return os.path.join(state, "guards", "sessions")


def top_of(folder: str) -> str:
    """Returns the nearest folder, going up, that is a checkout or has guards; else the folder itself."""
    candidate = folder
    while not _is_a_top(candidate):
        if candidate == (candidate := os.path.dirname(candidate)):
            return folder
    return candidate


def tops_of(folder: str) -> list[str]:
    """Returns `top_of` the folder and the tops around it, since the files of a submodule are also its parent's.

    A linked worktree ends the list: it is a copy of the project that it may lie in, and no part of it.
    """
    tops = [top_of(folder)]
    while _is_a_top(top := tops[-1]) and main_worktree_of(top) == top and (above := os.path.dirname(top)) != top:
        if not _is_a_top(outer := top_of(above)):
            break
        tops.append(outer)
    return tops


def _is_a_top(folder: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, sign)) for sign in (".git", FILE))


def main_worktree_of(top: str) -> str:
    """Returns the checkout that a linked worktree belongs to, or else `top`."""
    link = os.path.join(top, ".git")
    if not os.path.isfile(link):
        return top
    with open(link, "rb") as file:
        named = os.fsdecode(file.readline(4096)).removeprefix("gitdir:").strip()
    worktrees = os.path.dirname(os.path.realpath(os.path.join(top, named)))
    if os.path.basename(worktrees) != "worktrees":
        return top
    common = os.path.dirname(worktrees)
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def files_around(folder: str) -> list[str]:
    """Returns the guard files that exist for a session in the folder: its checkout's, and the main worktree's."""
    top = top_of(folder)
    try:
        tops = dict.fromkeys([top, main_worktree_of(top)])
    except OSError:
        tops = {top: None}
    return [path for one in tops if os.path.lexists(path := os.path.join(one, FILE))]


def tables_in(data: bytes) -> dict[str, object]:
    """Returns each entry of a guard file by its name, in one spelling. Raises ValueError if it is no TOML."""
    import tomllib

    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    tables = tomllib.loads(data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n"))
    return {name: _respelled(table) if isinstance(table, dict) else table for name, table in tables.items()}


def _respelled(table: dict[str, object]) -> dict[str, object]:
    kept = {name: value for name, value in table.items() if value not in (False, "", [])}
    return kept | ({"unless": [kept["unless"]]} if isinstance(kept.get("unless"), str) else {})
