"""Has a model say which of the team's lessons are the same, which oppose each other, and which are written."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.models.prompts import answer_as, build_prompt, valid_items
from self_evolve.team.join import Pooled, key_of
from self_evolve.team.store import Join, Reading
from self_evolve.team.written import Written
from self_evolve.text.excerpts import cleaned

_MOST_LESSONS, _USUAL_ROOM, _INSTRUCTIONS = 400, 160_000, 5000


class _Lesson(Struct, frozen=True):
    join: list[int]
    written: str | None = None
    personal: bool | None = None


class _Answer(Struct):
    lessons: list[Any]
    conflicts: list[Any] = []


def to_be_shown(lessons: Sequence[Pooled], room: int | None) -> list[Pooled]:
    """Returns the lessons for one call: of very many, those that most people have, and most often."""
    left, shown = ((room or _USUAL_ROOM) - _INSTRUCTIONS) * 2 // 3, []
    for lesson in sorted(lessons, key=lambda one: (-len(one.people), -one.times, one.rule))[:_MOST_LESSONS]:
        if (left := left - len(lesson.rule) - 70) > 0:
            shown.append(lesson)
    return shown


def read_by_a_model(run: Run, project: str, lessons: Sequence[Pooled], written: Written) -> Reading:
    """The model only points at lessons and lines. It words nothing, so nothing that it says can reach a file."""
    room = run.prompt_room()
    shown = dict(enumerate(to_be_shown(lessons, room), 1))
    people = {name: f"P{number}" for number, name in enumerate(sorted({p for one in lessons for p in one.people}), 1)}
    listed = [
        {
            "n": n,
            "kind": one.entry.kind,
            "by": " ".join(map(people.__getitem__, one.people[:5])),
            "rule": cleaned(one.rule),
        }
        for n, one in shown.items()
    ]
    data = {"instructions": written.excerpt(((room or _USUAL_ROOM) - _INSTRUCTIONS) // 3), "lessons": listed}
    answer = answer_as(_Answer, run.ask(build_prompt(__package__, "joiner", data), "strong"))
    joins = [
        Join(
            tuple(key for n in one.join for key in shown[n].keys),
            written.key_of_line(one.written or ""),
            bool(one.personal),
        )
        for one in valid_items(_Lesson, answer.lessons)
        if one.join and all(n in shown for n in one.join)
    ]
    pairs = valid_items(tuple[int, int], answer.conflicts)
    conflicts = [
        (key_of(shown[one].rule), key_of(shown[other].rule)) for one, other in pairs if {one, other} <= shown.keys()
    ]
    return Reading(project, tuple(key for one in shown.values() for key in one.keys), tuple(joins), tuple(conflicts))
