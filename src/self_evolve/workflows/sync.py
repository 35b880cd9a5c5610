"""`sync`: opens the state and reads new history."""

from self_evolve.control.run import Run
from self_evolve.history.sync import Synced, sync
from self_evolve.workflows.state import open_state


def sync_history(since: float, *, force: bool) -> Synced:
    with open_state() as db:
        run = Run(db, since=since)
        run.require_permissions()
        return sync(run, force=force)
