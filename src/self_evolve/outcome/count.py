"""Counts the sessions around each applied change while their transcripts are still there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import inf

from self_evolve.control.run import Run
from self_evolve.history.exchanges import Exchange, event_id
from self_evolve.history.reread import sessions_again
from self_evolve.history.store.turns import Reader
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.learn.records import Observation
from self_evolve.library.library import Library
from self_evolve.outcome import sessions
from self_evolve.outcome import store as outcome_store
from self_evolve.outcome.store import CountedSession, KnownSession
from self_evolve.outcome.tracked import TrackedChange
from self_evolve.outcome.verdict import MOST_BEFORE
from self_evolve.recommend.support import lesson_of
from self_evolve.skills.document import parse

_SessionKey = tuple[str, str, str]
"""A session's project, host and id."""


def count_sessions(run: Run, every: Sequence[TrackedChange]) -> None:
    """Counts and stores the sessions that are new or have grown, for each tracked change."""
    with run.storing():
        outcome_store.keep_only(run.db, [tracked.subject for tracked in every])
    if not every:
        return
    included = {project.id for project in run.included_projects()}
    # An automatic run may not read the start of an older session, and half of one would mislead.
    known = [
        one for one in outcome_store.known_sessions(run.db) if one.project in included and one.at >= run.window.since
    ]
    lessons = current_lessons(run.db, run.settings)
    wanted: dict[_SessionKey, list[tuple[_SessionCounter, KnownSession]]] = defaultdict(list)
    for tracked in every:
        lesson = lesson_of(tracked.latest, lessons)
        if lesson or not tracked.latest.lesson:
            counter = _SessionCounter(run, tracked, lesson)
            for session in counter.uncounted(known):
                wanted[_session_key(session)].append((counter, session))
    found: list[CountedSession] = []
    for exchanges in sessions_again(run, [(project, session) for project, _, session in wanted]):
        by_id = {one.id: one for one in exchanges}
        words = cache(lambda turn, read=by_id: sessions.words_of(read[turn]))
        for counter, session in wanted.get(_session_key(exchanges[0]), []):
            found += counter.count(session, exchanges, words)
    with run.storing():
        outcome_store.put(run.db, found)


def _session_key(found: KnownSession | Exchange | Observation) -> _SessionKey:
    return found.project, found.host, found.session


class _SessionCounter:
    """Counts sessions for one tracked change."""

    def __init__(self, run: Run, tracked: TrackedChange, lesson: Lesson | None) -> None:
        self.run, self.tracked = run, tracked
        first = tracked.changes[0]
        about_loading = lesson is None or lesson.kind == "missed-skill"
        described = f"{first.draft.skill} {parse(first.original or first.content).description}"
        self.signs = sessions.topic_words(lesson.title if lesson and not about_loading else described)
        # A session that only the offline reader has seen would pass for a clean one.
        self.reader = Reader.MODEL if lesson and lesson.author == "model" else Reader.OFFLINE
        self.incidents: dict[_SessionKey, list[Observation]] = defaultdict(list)
        for incident in self._lesson_incidents(lesson) if lesson else self._skill_incidents():
            self.incidents[_session_key(incident)].append(incident)
        lines = [change for change in tracked.in_place if change.draft.form == "instruction"]
        library = Library(run.db, run.settings, first.project)
        self._instructed = [(one.applied, library.hosts_reading_any(one.written)) for one in lines]

    def uncounted(self, known: list[KnownSession]) -> list[KnownSession]:
        stored = {
            (one.project, one.session): one.extent
            for one in outcome_store.of_subject(self.run.db, self.tracked.subject)
        }
        own = [one for one in known if self.tracked.latest.project in (None, one.project) and one.reader >= self.reader]
        early = sum(one.at < self.tracked.applied[0] for one in own)
        return [
            one
            for one in own[max(0, early - MOST_BEFORE) :]
            if stored.get((one.project, event_id(one.host, one.session))) != self._extent(one)
        ]

    def count(
        self, session: KnownSession, exchanges: list[Exchange], words: Callable[[int], frozenset[str]]
    ) -> Iterator[CountedSession]:
        instructed = any(since <= session.at and session.host in hosts for since, hosts in self._instructed)
        parts = list(sessions.split_at_applies(exchanges, session.at, self.tracked.applied))
        for part, end in zip(parts, [*(later[0].at for later in parts[1:]), inf], strict=False):
            start, is_first = part[0].at, part is parts[0]
            incidents = [one for one in self.incidents[_session_key(session)] if start <= one.at < end]
            loaded = instructed or sessions.loaded_in_time(part, incidents, self.tracked.skills)
            # A host lists its skills when a session starts, so one that was open already may never see the change.
            if is_first or loaded:
                yield CountedSession(
                    subject=self.tracked.subject,
                    project=session.project,
                    session=event_id(session.host, session.session),
                    at=start,
                    headless=session.headless,
                    extent=self._extent(session),
                    on_topic=any(words(one.id) & self.signs for one in sessions.without_corrections(part, incidents)),
                    loaded=loaded,
                    incidents=len(incidents),
                    recorded=session.recorded if is_first else start,
                )

    def _extent(self, session: KnownSession) -> int:
        """Returns a number that changes when the session grows or gains an incident."""
        return session.extent + (len(self.incidents[_session_key(session)]) << 32)

    def _lesson_incidents(self, lesson: Lesson) -> list[Observation]:
        """Returns the lesson's incidents. A request for a routine is one only if its skill did not load."""
        found = evidence.supporting(self.run.db, [member.id for member in lesson.members])
        return [
            one for one in found if one.kind != "routine" or not sessions.has_loaded(one.skills, self.tracked.skills)
        ]

    def _skill_incidents(self) -> list[Observation]:
        """Returns the incidents of a change with no lesson: missed requests, and corrections after the skill loaded."""
        db, skills = self.run.db, self.tracked.skills
        misses = {name for name, one in evidence.project_lessons(db).items() if one.subject in skills}
        return [
            one
            for one in evidence.observations(db, self.tracked.latest.project)
            if one.lesson in misses or (one.kind == "correction" and sessions.has_loaded(one.skills, skills))
        ]
