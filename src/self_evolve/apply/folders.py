"""The folders and links around a new file. Nothing here replaces or removes what someone else put there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from self_evolve.apply.paths import require_writable_folder, sync_folder, writing
from self_evolve.errors import Problem
from self_evolve.skills.reading import require_real


def missing_folders(path: Path) -> list[Path]:
    """Returns the folders, outermost first, that must be made before `path` can be created."""
    return list(takewhile(lambda folder: not os.path.lexists(folder), path.parents))[::-1]


def make_folders(folders: Sequence[Path]) -> None:
    """Makes all of them or none. One that has appeared meanwhile is used as it is."""
    made = []
    try:
        for folder in folders:
            require_real(folder)
            with writing(folder):
                if not folder.is_dir():
                    require_writable_folder(folder.parent)
                    folder.mkdir()
                    made.append(folder)
                    sync_folder(folder.parent)
    except Problem:
        remove_empty_folders(made)
        raise


def remove_empty_folders(folders: Sequence[Path]) -> None:
    """Removes the folders, innermost first. One that is gone, holds something or has become a link is left alone."""
    for folder in sorted(folders, key=lambda folder: len(folder.parts), reverse=True):
        with suppress(OSError, Problem):
            require_real(folder)
            folder.rmdir()


def make_link(link: Path, target: Path) -> None:
    """Makes a relative link, which still works in a clone or after the project has moved."""
    require_real(link.parent)
    require_real(target)
    with writing(link):
        require_writable_folder(link.parent)
        link.symlink_to(os.path.relpath(target, link.parent), target_is_directory=target.is_dir())
    with writing(link, "The link was made, but may not survive a power cut."):
        sync_folder(link.parent)


def remove_link(link: Path, target: Path) -> None:
    """Removes `link`, if it still is the link that `make_link` made."""
    with writing(link, "The link may still be there."):
        in_place = Path(os.path.realpath(link.parent)) == link.parent and link.is_symlink()
        if in_place and link.readlink() == Path(os.path.relpath(target, link.parent)):
            link.unlink()
            sync_folder(link.parent)
