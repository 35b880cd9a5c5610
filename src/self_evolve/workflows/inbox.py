"""Lists recommendations: for `inbox`, and in piles for the control center."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import asdict

from self_evolve.control import projects
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.guards.places import FILE, top_of
from self_evolve.ledger.counted import ledger_roots
from self_evolve.ledger.places import LEGACY_LOG, draft_paths
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.records import IN_PLACE
from self_evolve.store.database import Database
from self_evolve.workflows.state import open_state

Pile = Literal["Needs review", "Applied", "Dismissed"]


class Queued(Item, frozen=True):
    """An inbox item, with what the control center needs to group and sort it."""

    pile: Pile
    project: str
    """Its root, or "" for a global change."""
    version: int
    updated: float
    snoozed_until: float


def inbox(*, everything: bool = False) -> list[Item]:
    sync_draft_files()
    with open_state(create=False) as db:
        items = map(item_of, recommendations.in_states(db, None if everything else ["pending"]))
        shown = [item for item in items if everything or item.state == "pending"]
    return sorted(shown, key=lambda item: item.state != "pending")


def sync_draft_files() -> None:
    """Brings the ledgers' draft files, and guards that have come by a pull, into the inbox.

    Where the state cannot be written, as in a read-only sandbox, the inbox shows what was known before.
    """
    with open_state(create=False) as db:
        filed = any(one.draft.file for one in recommendations.in_states(db, ["pending"]))
        found = any(draft_paths(root) or (root / LEGACY_LOG).parent.is_dir() for root in ledger_roots(db))
        has_guards = _may_have_new_guards(db)
    if has_guards:
        from self_evolve.workflows.guards import notice_guard_files

        notice_guard_files()
    if filed or found:
        from self_evolve.ledger.inbox import notice_draft_files

        with suppress(Problem), open_state() as db:
            run = Run(db)
            run.require_permissions()
            notice_draft_files(run)


def _may_have_new_guards(db: Database) -> bool:
    roots = projects.roots(db)
    with suppress(OSError):  # The working directory may have been deleted.
        roots.append(top_of(str(Path.cwd())))
    return any(os.path.isfile(f"{root}/{FILE}") for root in roots) or bool(recommendations.with_guards(db, "pending"))  # noqa: PTH113


def queue() -> list[Queued]:
    """Returns every recommendation: the pending ones, the best first, then the others, the latest first."""
    sync_draft_files()
    with open_state(create=False) as db:
        roots = {project.id: project.root for project in projects.every(db).values()}
        every = recommendations.in_states(db)
    found = []
    for one in every:
        item = item_of(one)
        pile: Pile = "Needs review" if item.state == "pending" else "Applied" if one.state in IN_PLACE else "Dismissed"
        root = roots.get(one.project or "", "")
        found.append(
            Queued(
                **asdict(item),
                pile=pile,
                project=root,
                version=one.version,
                updated=one.updated,
                snoozed_until=one.snoozed_until,
            )
        )
    # What has been decided is looked up by when that was.
    return sorted(found, key=lambda one: 0 if one.state == "pending" else -one.updated)
