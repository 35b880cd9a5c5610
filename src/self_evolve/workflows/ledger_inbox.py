"""Lets the inbox see the drafts folders as they are now."""

from contextlib import suppress

from self_evolve.errors import Problem
from self_evolve.learn.ledger_lines import ledger_roots
from self_evolve.ledger.places import LEGACY_LOG, draft_paths
from self_evolve.store import recommendations
from self_evolve.workflows.run import Run
from self_evolve.workflows.state import open_state


def notice_drafts() -> None:
    """Where the state cannot be written, as in a read-only sandbox, the inbox shows what was known before."""
    with open_state(create=False) as db:
        filed = any(one.draft.file for one in recommendations.in_states(db, ["pending"]))
        found = any(draft_paths(root) or (root / LEGACY_LOG).parent.is_dir() for root in ledger_roots(db))
    if filed or found:
        from self_evolve.workflows.ledger_drafts import notice

        with suppress(Problem), open_state() as db:
            run = Run(db)
            run.require_permissions()
            notice(run)
