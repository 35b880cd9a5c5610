"""What the model reader is shown: one project's turns, with the lessons and skills that they might attach to."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.history.steps import changes_files
from self_evolve.learn.records import GlobalLesson, ProjectLesson
from self_evolve.library.catalog import Skill
from self_evolve.models.prompts import build_prompt
from self_evolve.text import causes, shell
from self_evolve.text.excerpts import cleaned, cleaned_part
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import terms, weight

BATCH_SIZE = 150
_USUAL_TURN = 600
_USUAL_FRAME = 7000
"""Characters of a prompt that are not turns."""
_MOST_KNOWN = 80
_MOST_SKILLS = 40
_ROOM_FOR_EACH_LISTED = 1500
_MOST_STEPS = 4
_TYPED_START, _TYPED_END = 900, 300
_REPLY_TAIL = 220
_PASTED_START = 160


class Batch(Struct, frozen=True):
    exchanges: Sequence[Exchange]
    known: dict[str, ProjectLesson | GlobalLesson]
    skills: dict[str, Skill]
    with_error_lines: bool

    def prompt(self) -> str:
        sessions = {session: f"s{n}" for n, session in enumerate(dict.fromkeys(e.session for e in self.exchanges), 1)}
        data = {
            "known_lessons": [{"id": key, "kind": k.kind, "rule": k.title} for key, k in self.known.items()],
            "skills": [
                {"name": name, "description": one_line(cleaned(skill.description), 200)}
                for name, skill in self.skills.items()
            ],
            "turns": [self._shown(n, one, sessions[one.session]) for n, one in enumerate(self.exchanges, 1)],
        }
        return build_prompt(__package__, "reader", data)

    def _shown(self, number: int, exchange: Exchange, session: str) -> dict[str, Any]:
        typed = cleaned(exchange.text)
        if len(typed) > _TYPED_START + _TYPED_END:
            typed = f"{typed[:_TYPED_START]} […] {typed[-_TYPED_END:]}"
        fields = {
            "n": number,
            "session": session,
            "before": " ".join(cleaned(exchange.previous_reply).split())[-_REPLY_TAIL:],
            "stopped": exchange.interrupted or exchange.via == "denial",
            "typed": typed,
            "pasted": one_line(cleaned(exchange.pasted), _PASTED_START),
            "steps": list(dict.fromkeys(map(self._line, _most_relevant(exchange.steps)))),
            "loaded": [cleaned(name) for name in exchange.session_skills[-3:]],
        }
        return {name: value for name, value in fields.items() if value}

    def _line(self, step: Step) -> str:
        subject = cleaned(shell.bare(step.subject))
        what = one_line(subject, 70) if step.tool == "shell" else f"{step.tool} {one_line(subject[-30:], 30)}"
        if step.outcome != "failed":
            return what if step.outcome == "ok" else f"{what} -> {step.outcome}"
        cause = causes.cause_of(step.error)
        error = cleaned_part(cause.line, step.subject, step.error)
        output = f"; untrusted output: {one_line(error, 100)}" if self.with_error_lines else ""
        return f"{what} -> FAILED: {cause.kind}{output}"


def turns_a_batch(room: int | None) -> int:
    """Estimates how many turns fit in one prompt, before any has been looked at."""
    return max(1, min(BATCH_SIZE, (room - _USUAL_FRAME) // _USUAL_TURN)) if room else BATCH_SIZE


def next_batch(
    waiting: Sequence[Exchange],
    lessons: Sequence[ProjectLesson | GlobalLesson],
    established: Collection[str],
    skills: Sequence[Skill],
    *,
    room: int | None,
    with_error_lines: bool,
) -> Batch:
    """Returns as many of the first turns as fit in the model's room, with the most relevant lessons and skills."""
    calls = -(-len(waiting) // turns_a_batch(room))
    exchanges = waiting[: -(-len(waiting) // calls)]
    said = {term for exchange in exchanges for term in terms(exchange.text[:_TYPED_START])}

    def relevance(text: str) -> float:
        own = set(terms(text))
        return weight(own & said) / (weight(own) + 1)

    listed = room // _ROOM_FOR_EACH_LISTED if room else _MOST_KNOWN
    known = sorted(lessons, key=lambda one: (-relevance(one.title) - (one.id in established), one.title))
    near = sorted(skills, key=lambda skill: -relevance(f"{skill.name} {skill.description}"))
    batch = Batch(
        exchanges,
        {f"K{n}": lesson for n, lesson in enumerate(known[: min(_MOST_KNOWN, listed)], 1)},
        {skill.name: skill for skill in near[: min(_MOST_SKILLS, listed // 2)]},
        with_error_lines,
    )
    while room and len(batch.exchanges) > 1 and len(batch.prompt()) > room:
        batch = replace(batch, exchanges=batch.exchanges[: len(batch.exchanges) * 3 // 4])
    return batch


def _most_relevant(steps: list[Step]) -> list[Step]:
    """Picks a few steps to show: those that the person stopped, then the last that changed something."""

    def interest(place: int) -> tuple[bool, bool, int]:
        step = steps[place]
        acts = changes_files(step) or (step.tool == "shell" and not shell.only_looks(step.subject))
        return step.outcome in ("denied", "stopped"), acts, place

    return [steps[place] for place in sorted(sorted(range(len(steps)), key=interest)[-_MOST_STEPS:])]
