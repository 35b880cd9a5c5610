"""One project's lessons and observations, while readers add to them. The caller holds the transaction."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from msgspec.structs import replace

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.learn import store as evidence
from self_evolve.learn.offline.wording import best_wording, rules_in
from self_evolve.learn.records import LEDGER, Kind, Observation, ProjectLesson
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id
from self_evolve.text.excerpts import cleaned
from self_evolve.text.gist import Gist, agreement, gist
from self_evolve.text.index import TermIndex

_MOST_WORDINGS = 8
_TURN_COST = 5
"""Having to type a turn is taken to cost as much as this many of the agent's steps."""
_MOST_REWORK = 5


class EvidenceRecorder:
    def __init__(self, db: Database, project: str) -> None:
        self.db = db
        self.project = project
        self.lessons = {name: one for name, one in evidence.project_lessons(db, project).items() if not one.topic}
        self._by_origin: dict[int, list[Observation]] = defaultdict(list)
        self._support: Counter[str | None] = Counter()
        self._wordings: dict[str, list[str]] = defaultdict(list)
        self._index: TermIndex[tuple[str, Gist]] = TermIndex()
        self._best_match: dict[tuple[Kind, str], str] = {}
        """What was found for a rule since a wording was last added."""
        self._by_subject: dict[tuple[Kind, str], str] = {}
        for lesson in self.lessons.values():
            self._enter(lesson)
        for observation in (one for one in evidence.observations(db, project) if one.host != LEDGER):
            self._by_origin[observation.origin].append(observation)
            self._support[observation.lesson] += 1
            if observation.lesson and len(self._wordings[observation.lesson]) < _MOST_WORDINGS:
                self._add_wording_from(self.lessons[observation.lesson], observation.excerpt)
        self._known_at_start = self._origins()
        self.dropped = evidence.dropped(db, project)

    @property
    def newly_observed(self) -> int:
        return len(self._origins() - self._known_at_start)

    def observed(self, origin: int, kind: Kind) -> list[Observation]:
        """Returns the observations of one turn or step, except those that a revoked permission emptied."""
        found = self._by_origin.get(origin, [])
        return [one for one in found if one.kind == kind and (one.lesson or one.excerpt)]

    def lesson_like(self, kind: Kind, rule: str) -> ProjectLesson | None:
        """Returns the lesson that agrees best with the rule, if any does."""
        if (kind, rule) not in self._best_match:
            self._best_match[kind, rule] = self._search(kind, gist(rule))
        return self.lessons.get(self._best_match[kind, rule])

    def _search(self, kind: Kind, meaning: Gist) -> str:
        scores = [
            (agreement(meaning, wording), lesson_id)
            for lesson_id, wording in self._index.near(meaning.terms)
            if self.lessons[lesson_id].kind == kind
        ]
        score, lesson_id = max(scores, key=lambda item: item[0], default=(0.0, ""))
        return lesson_id if score else ""

    def lesson_about(self, kind: Kind, subject: str, title: str, *, local: bool = False) -> ProjectLesson:
        return self.lesson_with(kind, subject) or self.begin(kind, title, subject=subject, local=local)

    def lesson_with(self, kind: Kind, subject: str) -> ProjectLesson | None:
        lesson = self.lessons.get(self._by_subject.get((kind, subject), ""))
        return lesson if lesson and lesson.subject == subject else None

    def lessons_near(self, kind: Kind, terms: frozenset[str]) -> list[ProjectLesson]:
        near = (self.lessons[name] for name in dict.fromkeys(name for name, _ in self._index.near(terms)))
        return [lesson for lesson in near if lesson.kind == kind]

    def support_of(self, lesson: ProjectLesson) -> int:
        return self._support[lesson.id]

    def end(self, lesson: ProjectLesson, at: float) -> None:
        """Ends the lesson: what was said for it up to and at that time no longer supports it."""
        self.revise(lesson, ended=max(lesson.ended, at + 0.001), worth_once=False)

    def merge(self, lesson: ProjectLesson, other: ProjectLesson) -> None:
        """Moves the other's observations to the lesson. A turn that supported both counts once."""
        for found in self._by_origin.values():
            for observation in [one for one in found if one.lesson == other.id]:
                self._remove([observation])
                if observation.at >= other.ended and all(one.lesson != lesson.id for one in found):
                    self._add(replace(observation, lesson=lesson.id))

    def begin(self, kind: Kind, title: str, **fields: Any) -> ProjectLesson:
        return self.revise(ProjectLesson(new_id(), self.project, kind, title), **fields)

    def revise(self, lesson: ProjectLesson, **fields: Any) -> ProjectLesson:
        lesson = self.lessons[lesson.id] = replace(self.lessons.get(lesson.id, lesson), **fields)
        evidence.put_lesson(self.db, lesson)
        self._enter(lesson)
        return lesson

    def observe(
        self,
        exchange: Exchange,
        kind: Kind,
        lesson: ProjectLesson | None,
        excerpt: str,
        *,
        step: Step | None = None,
        commands: Iterable[str] = (),
        error: str = "",
        cost: int = 0,
    ) -> None:
        """Records an observation. A turn or step supports a lesson once, however often it is read."""
        origin = step or exchange
        if (origin.id, kind) in self.dropped:
            return
        earlier = self.observed(origin.id, kind)
        if earlier and (lesson is None or any(observation.lesson == lesson.id for observation in earlier)):
            return
        self._remove([found for found in self._by_origin[origin.id] if found.kind == kind and not found.lesson])
        observation = Observation(
            id=new_id(),
            project=self.project,
            lesson=lesson.id if lesson else None,
            kind=kind,
            origin=origin.id,
            host=exchange.host,
            session=exchange.session,
            at=origin.at,
            headless=exchange.headless,
            excerpt=excerpt,
            commands=tuple(commands),
            # What the agent loads once it has been corrected came too late.
            skills=exchange.skills_before if kind == "correction" else exchange.session_skills,
            recorded=time.time(),
            error=error,
            cost=cost or _TURN_COST + (min(len(exchange.steps), _MOST_REWORK) if kind == "correction" else 0),
        )
        self._add(observation)
        if lesson:
            self._add_wording_from(lesson, excerpt)

    def withdraw(self, origins: Iterable[int], kinds: Collection[Kind]) -> None:
        self._remove([found for origin in origins for kind in kinds for found in self.observed(origin, kind)])

    def withdraw_misquoted(self, exchange: Exchange) -> bool:
        """Removes what an earlier release quoted from a wrapper or a paste. Returns whether there was any."""
        stored = (one for one in self._by_origin.get(exchange.id, ()) if one.excerpt)
        misquoted = [one for one in stored if one.excerpt.strip("…") not in cleaned(exchange.text)]
        self._remove(misquoted)
        return bool(misquoted)

    def _add(self, observation: Observation) -> None:
        evidence.put_observation(self.db, observation)
        self._by_origin[observation.origin].append(observation)
        self._support[observation.lesson] += 1

    def _enter(self, lesson: ProjectLesson) -> None:
        self._by_subject.setdefault((lesson.kind, lesson.subject), lesson.id)
        self._add_wording(lesson, lesson.title)

    def _remove(self, observations: list[Observation]) -> None:
        if observations:
            evidence.remove_observations(self.db, observations)
        for observation in observations:
            self._by_origin[observation.origin].remove(observation)
            self._support[observation.lesson] -= 1

    def _origins(self) -> set[tuple[int, Kind]]:
        return {(found.origin, found.kind) for observations in self._by_origin.values() for found in observations}

    def _add_wording_from(self, lesson: ProjectLesson, excerpt: str) -> None:
        """Adds the excerpt's wording of the rule, to find more occurrences. The best one titles an offline lesson."""
        if lesson.kind != "correction" or lesson.subject:
            return
        for rule in rules_in(excerpt):
            if any(agreement(gist(rule), gist(wording)) for wording in self._wordings[lesson.id]):
                self._add_wording(lesson, rule)
                break
        best = best_wording(self._wordings[lesson.id])
        if lesson.author == "offline" and best != self.lessons[lesson.id].title:
            self.revise(lesson, title=best)

    def _add_wording(self, lesson: ProjectLesson, rule: str) -> None:
        wordings = self._wordings[lesson.id]
        if rule not in wordings and (len(wordings) < _MOST_WORDINGS or rule == lesson.title):
            wordings.append(rule)
            self._best_match.clear()
            self._index.add(gist(rule).terms, (lesson.id, gist(rule)))
