"""The lessons that recur though nothing that was said is a rule by itself, with the words that were said."""

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.draft.eligibility import eligibility_in
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import current_lessons
from self_evolve.workflows.inspect import Evidence, as_evidence
from self_evolve.workflows.state import open_state


class Unworded(Struct, frozen=True):
    id: str
    title: str
    observations: int
    sessions: int
    quotes: list[Evidence]
    """Each different thing that was said, the shortest first, since that has the least of any one task in it."""


def unworded_lessons() -> list[Unworded]:
    """Returns them, the most frequent first."""
    found = []
    with open_state(create=False) as db:
        lessons = current_lessons(db, settings_store.load(db))
        members = {lesson.id: [one.id for one in lesson.members] for lesson in lessons}
        for one in eligibility_in(db):
            if one.needs_wording:
                said = as_evidence(db, evidence.supporting(db, members.get(one.id, [])), lessons)
                different = {quote.excerpt: quote for quote in reversed(said) if quote.excerpt}
                quotes = sorted(different.values(), key=lambda quote: len(quote.excerpt))
                found.append(Unworded(one.id, one.title, one.observations, one.sessions, quotes))
    return sorted(found, key=lambda one: -one.observations)
