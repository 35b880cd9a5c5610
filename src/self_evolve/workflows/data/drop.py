"""Takes out a piece of evidence that the person says is wrong."""

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import current_lessons
from self_evolve.recommend.support import withdraw_unsupported
from self_evolve.store import activity
from self_evolve.store.database import erase_deleted_text, transaction
from self_evolve.workflows.state import open_state, require_person


class Dropped(Struct, frozen=True):
    id: str
    withdrawn: list[str]
    """The recommendations that were left without enough support."""


def drop_evidence(observation_id: str) -> Dropped:
    """Deletes an observation, so that no reader records it again, and withdraws what rested on it."""
    require_person("drop evidence")
    with open_state() as db:
        with transaction(db):
            observation = evidence.find(db, observation_id)
            evidence.drop_for_good(db, observation)
            withdrawn = withdraw_unsupported(db, current_lessons(db, settings_store.load(db)))
            activity.record(db, "dropped", "A piece of evidence was dropped.")
        erase_deleted_text(db)
    return Dropped(observation.id, withdrawn)
