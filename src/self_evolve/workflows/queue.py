"""Every recommendation in its pile, the best first."""

from typing import Literal

from msgspec.structs import asdict

from self_evolve.store import projects, recommendations
from self_evolve.store.recommendations import IN_PLACE
from self_evolve.workflows.inbox import Item, item_of
from self_evolve.workflows.ledger_inbox import notice_drafts
from self_evolve.workflows.state import open_state

Pile = Literal["Needs review", "Applied", "Dismissed"]


class Queued(Item, frozen=True):
    pile: Pile
    project: str
    """Its root, or "" for a global change."""
    version: int
    updated: float
    snoozed_until: float


def queue() -> list[Queued]:
    notice_drafts()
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
