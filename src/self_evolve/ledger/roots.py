"""Finds the ledgers."""

from contextlib import suppress
from pathlib import Path

from self_evolve.control import projects
from self_evolve.ledger import store as ledgers
from self_evolve.ledger.places import has_ledger_folder, ledger_folders, ledger_root, repository_top
from self_evolve.skills.reading import why_misnamed, why_unreadable
from self_evolve.store.database import Database


def ledger_roots(db: Database) -> list[Path]:
    """Returns the folders that have a ledger folder, among known projects, sessions and the working directory."""
    known = [*ledgers.roots(db), *ledgers.session_folders(db), *(one.root for one in projects.every(db).values())]
    with suppress(FileNotFoundError):  # A worker can outlive its working directory.
        known.append(str(Path.cwd()))
    places = [Path(place) for place in dict.fromkeys(known) if Path(place).is_absolute() and not why_misnamed(place)]
    around = dict.fromkeys(root for place in places for root in (ledger_root(place), repository_top(place)) if root)
    return [root for root in around if has_ledger_folder(root) and not why_unreadable(*ledger_folders(root))]
