"""Which of a project's checkouts the team's files are read from."""

import os
from contextlib import suppress
from pathlib import Path

from self_evolve.control.project_identity import known_project
from self_evolve.control.recognition import checkout_for
from self_evolve.control.run import Run
from self_evolve.library.library import Library
from self_evolve.recommend.records import Recommendation
from self_evolve.team.format import FOLDER


def checkout_to_read(run: Run, library: Library, project: str | None) -> Path | None:
    """Returns the checkout in which the command runs, if it is this project's and has such files, else the main one."""
    if library.is_home:
        return None
    with suppress(OSError):  # The working directory may have been deleted.
        here = None if run.automatic else checkout_for(run.db, Path.cwd().resolve())
        if here and has_team_files(here.top):
            known = known_project(run.db, str(Path.cwd()))
            if project is None or (known and known.id == project):
                return here.top
    return library.root


def checkout_of(pending: Recommendation, library: Library) -> Path | None:
    """Returns the checkout whose files a recommendation came from, or the main one once that has none."""
    named = pending.draft.reason.checkout
    return Path(named) if named and has_team_files(Path(named)) else library.root


def has_team_files(checkout: Path | None) -> bool:
    return checkout is not None and os.path.isdir(checkout / FOLDER)  # noqa: PTH112
