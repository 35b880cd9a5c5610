"""Where a project's ledger lives. Hooks import this, so it needs only the standard library."""

import os
from contextlib import suppress
from pathlib import Path

FOLDER = ".omp"
LEGACY_FOLDER = ".oh-my-copilot"
LOG = Path(FOLDER, "self-evolve", "log.md")
LEGACY_LOG = Path(LEGACY_FOLDER, "self-evolve", "log.md")
DRAFTS = Path(FOLDER, "self-evolve", "drafts")


def ledger_root(folder: Path) -> Path:
    """Returns the nearest folder, going up, with `.git` or `package.json`; else the folder itself."""
    return _nearest(folder, ".git", "package.json") or _real(folder)


def repository_top(folder: Path) -> Path | None:
    return _nearest(folder, ".git")


def wants_ledger(folder: Path) -> bool:
    """Whether the project around `folder` has a ledger folder, as one that opted in does."""
    return any(map(has_ledger_folder, filter(None, [ledger_root(folder), repository_top(folder)])))


def has_ledger_folder(root: Path) -> bool:
    folders = (root / FOLDER, root / LEGACY_FOLDER)
    return not is_home(root) and any(os.path.isdir(one) and is_link_free(one) for one in folders)  # noqa: PTH112


def ledger_folders(root: Path) -> list[Path]:
    """Returns the folders that must be readable for the ledger's lines to be counted."""
    return [root / FOLDER, root / LOG.parent, root / LEGACY_FOLDER, root / LEGACY_LOG.parent]


def draft_path(root: Path, slug: str) -> Path:
    return root / DRAFTS / slug / "SKILL.md"


def draft_paths(root: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(filter(is_link_free, (root / DRAFTS).glob("*/SKILL.md"))) if is_link_free(root / DRAFTS) else []
    return []


def is_home(root: Path) -> bool:
    """Whether it is the home folder. `~/.omp` holds oh-my-copilot's own settings, and belongs to no project."""
    return root == _real(Path.home())


def is_link_free(path: Path) -> bool:
    """Whether the path neither is a link nor lies behind one. A repository can hold links to anywhere."""
    return _real(path) == path and not os.path.islink(path)  # noqa: PTH114


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _nearest(folder: Path, *signs: str) -> Path | None:
    start = _real(folder)
    for candidate in (start, *start.parents):
        if is_home(candidate):
            break
        if any(os.path.lexists(candidate / sign) for sign in signs):
            return candidate
    return None
