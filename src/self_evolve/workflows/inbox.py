"""Lists recommendations: for `inbox`, and in piles for the control center."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import asdict

from self_evolve.control import projects
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.guards.in_force import tables_at
from self_evolve.guards.places import FILE, top_of
from self_evolve.ledger.places import LEGACY_LOG, draft_paths
from self_evolve.ledger.roots import ledger_roots
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import AddGuard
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
        pending = recommendations.in_states(db, ["pending"])
        filed = any(one.draft.file for one in pending)
        found = any(draft_paths(root) or (root / LEGACY_LOG).parent.is_dir() for root in ledger_roots(db))
        has_guards = _may_have_new_guards(db)
    if any(one.draft.reason.people for one in pending):
        from self_evolve.workflows.team import withdraw_unreported

        withdraw_unreported()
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
    """A quick look, since offering a guard loads most of the product."""
    roots = {project.root: project.id for project in projects.every(db).values() if project.root}
    with suppress(OSError):  # The working directory may have been deleted.
        roots.setdefault(top_of(str(Path.cwd())), "")
    known = [one for one in recommendations.with_guards(db) if one.state != "superseded"]
    for root, project in roots.items():
        in_file = tables_at(str(Path(root, FILE)))
        own = [(one, edit) for one in known if one.project == project and (edit := one.draft.edit_of(AddGuard))]
        seen = [edit.guard.table for _, edit in own]
        offered = (edit.guard.table for one, edit in own if edit.is_received and one.state == "pending")
        if any(table not in seen for table in in_file) or any(table not in in_file for table in offered):
            return True
    return False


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
