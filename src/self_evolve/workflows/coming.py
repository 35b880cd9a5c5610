"""Lessons that are on their way to a recommendation, so that silence has an explanation."""

from msgspec import Struct

from self_evolve.learn.lessons import OBSERVATIONS_NEEDED
from self_evolve.store import holds
from self_evolve.store.database import Database
from self_evolve.workflows.inspect import UNDRAFTED, Eligibility, eligibility_in
from self_evolve.workflows.state import open_state

_MOST_SHOWN = 8


class Coming(Struct, frozen=True):
    title: str
    has: int
    needs: int
    status: str


def _is_held_up(db: Database, lesson: Eligibility) -> bool:
    return lesson.needs_wording or lesson.already_written or holds.is_blocked(db, lesson.id)


def coming() -> tuple[list[Coming], int]:
    """The nearest ones, and how many there are."""
    with open_state(create=False) as db:
        waiting = [
            one
            for one in eligibility_in(db)
            if not one.recommendation and (not one.ready or one.status == UNDRAFTED or _is_held_up(db, one))
        ]
    needed = OBSERVATIONS_NEEDED
    nearest = [Coming(one.title, min(one.observations, needed), needed, one.status) for one in waiting[:_MOST_SHOWN]]
    return nearest, len(waiting)
