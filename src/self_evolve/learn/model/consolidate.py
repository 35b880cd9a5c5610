"""Has the model compare all of a project's lessons, and joins those that the batches found under different names."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from msgspec import Struct

from self_evolve.learn import store as evidence
from self_evolve.learn.model.read import LONGEST_RULE
from self_evolve.learn.model.unsolved import Diagnosed, UnsolvedFailures
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import Observation, ProjectLesson
from self_evolve.models.prompts import answer_as, build_prompt, valid_items
from self_evolve.text.details import project_detail
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line
from self_evolve.text.times import iso

_MOST_LESSONS = 250
_QUOTES = 3
_CHARACTERS_A_LESSON = 700


class _Join(Struct, frozen=True):
    join: list[str]
    kind: Literal["correction", "routine"]
    rule: str
    general: bool | None = None


class _Reversal(Struct, frozen=True):
    lesson: str
    by: str


class _Answer(Struct):
    lessons: list[Any]
    reversed: list[Any] = []
    failures: list[Any] = []


def model_lessons(lessons: Collection[ProjectLesson]) -> list[ProjectLesson]:
    return [one for one in lessons if one.author == "model" and one.kind in ("correction", "routine")]


def has_new_lessons(lessons: Collection[ProjectLesson]) -> bool:
    own = model_lessons(lessons)
    return len(own) > 1 and not all(lesson.consolidated for lesson in own)


class Consolidation:
    """One call that compares a project's lessons, and asks about its unsolved failures too."""

    def __init__(self, recorder: EvidenceRecorder, unsolved: UnsolvedFailures, room: int | None) -> None:
        self.recorder = recorder
        self.unsolved = unsolved
        own = model_lessons(recorder.lessons.values())
        self._said: dict[str | None, list[Observation]] = {lesson.id: [] for lesson in own}
        for found in evidence.supporting(recorder.db, [lesson.id for lesson in own]):
            self._said[found.lesson].append(found)
        # With little room the new ones go first, and the rest in a later run.
        own = sorted(own, key=lambda one: (one.consolidated, -len(self._said[one.id]), one.title))
        most = min(_MOST_LESSONS, room // (2 * _CHARACTERS_A_LESSON)) if room else _MOST_LESSONS
        supported = [lesson for lesson in own if self._said[lesson.id]]
        self.shown = {f"L{n}": lesson for n, lesson in enumerate(supported[: max(2, most)], 1)}

    def prompt(self) -> str:
        lessons = [self._listing(name, lesson) for name, lesson in self.shown.items()]
        return build_prompt(__package__, "consolidator", {"lessons": lessons, "failures": self.unsolved.listing()})

    def record(self, answer: str, decided: Collection[str], drafted: Collection[str], roots: Collection[str]) -> None:
        """Applies the answer. A decided lesson is never joined into another, and a drafted one is kept if it can be."""
        given = answer_as(_Answer, answer)
        for reversal in valid_items(_Reversal, given.reversed):
            self._reverse(self.shown.get(reversal.lesson), self.shown.get(reversal.by))
        free = {name: lesson for name, lesson in self.shown.items() if self.recorder.lessons[lesson.id] == lesson}
        for join in valid_items(_Join, given.lessons):
            members = [free.pop(name) for name in dict.fromkeys(join.join) if name in free]
            members.sort(key=lambda one: (not _is_in(one, decided), not _is_in(one, drafted)))
            if len(members) > 1 and (rule := one_line(cleaned(join.rule), LONGEST_RULE)):
                others = [one for one in members[1:] if not _is_in(one, decided)]
                is_general = bool(join.general) and not project_detail(rule, roots)
                self._join(members[0], others, join, "" if _is_in(members[0], decided) else rule, is_general)
        self.unsolved.record(valid_items(Diagnosed, given.failures))
        for lesson in model_lessons(self.recorder.lessons.values()):
            if not lesson.consolidated and (not self._said.get(lesson.id) or lesson.id in self._shown_ids):
                self.recorder.revise(lesson, consolidated=True)

    @property
    def _shown_ids(self) -> set[str]:
        return {lesson.id for lesson in self.shown.values()}

    def _listing(self, name: str, lesson: ProjectLesson) -> dict[str, Any]:
        said = self._said[lesson.id]
        quotes = list(dict.fromkeys(one_line(found.excerpt, 160) for found in said if found.excerpt))
        return {
            "id": name,
            "kind": lesson.kind,
            "rule": lesson.title,
            "times": len(said),
            "sessions": len({found.session for found in said}),
            "last": iso(said[0].at)[:10],
            "said": quotes[:: max(1, len(quotes) // _QUOTES)][:_QUOTES],
        }

    def _reverse(self, lesson: ProjectLesson | None, by: ProjectLesson | None) -> None:
        if lesson and by and (last := self._said[lesson.id][0].at) < self._said[by.id][0].at:
            self.recorder.end(lesson, last)

    def _join(
        self, kept: ProjectLesson, others: Sequence[ProjectLesson], join: _Join, rule: str, is_general: bool
    ) -> None:
        if rule:
            shared = evidence.global_lesson(self.recorder.db, kept.global_lesson)
            stays_linked = is_general and shared is not None and shared.kind == join.kind
            kept = self.recorder.revise(
                kept,
                title=rule,
                kind=join.kind,
                local=not is_general,
                worth_once=any(one.worth_once for one in (kept, *others)),
                global_lesson=kept.global_lesson if stays_linked else None,
            )
        for other in others:
            self.recorder.merge(kept, other)


def _is_in(lesson: ProjectLesson, names: Collection[str]) -> bool:
    return lesson.id in names or lesson.global_lesson in names
