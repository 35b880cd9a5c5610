"""Keeps a project's ledger."""

from pathlib import Path

from self_evolve.ledger.folder import prepare
from self_evolve.ledger.places import FOLDER, ledger_root


def opt_in(folder: Path) -> Path:
    """Gives the project around `folder` a ledger folder, and returns it."""
    root = ledger_root(folder)
    prepare(root)
    return root / FOLDER
