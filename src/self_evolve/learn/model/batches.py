"""What the model reader is shown: one project's turns, with the lessons and skills that they might attach to."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from self_evolve.learn import shell
from self_evolve.text import causes
from self_evolve.learn.excerpts import cleaned
from self_evolve.learn.exchanges import Exchange, Step
from self_evolve.models.prompts import build_prompt
from self_evolve.skills.catalog import Skill
from self_evolve.store.evidence import GlobalLesson, ProjectLesson
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import terms, weight

BATCH_SIZE = 100
_MOST_KNOWN = 80
_MOST_SKILLS = 60
_MOST_STEPS = 10
_TYPED_START, _TYPED_END = 900, 300
_REPLY_TAIL = 300


class Batch(Struct, frozen=True):
    exchanges: Sequence[Exchange]
    known: dict[str, ProjectLesson | GlobalLesson]
    skills: dict[str, Skill]

    def prompt(self) -> str:
        sessions = {session: f"s{n}" for n, session in enumerate(dict.fromkeys(e.session for e in self.exchanges), 1)}
        data = {
            "known_lessons": [{"id": key, "kind": k.kind, "rule": k.title} for key, k in self.known.items()],
            "skills": [
                {"name": name, "description": one_line(cleaned(skill.description), 240)}
                for name, skill in self.skills.items()
            ],
            "turns": [_shown(n, exchange, sessions[exchange.session]) for n, exchange in enumerate(self.exchanges, 1)],
        }
        return build_prompt(__package__, "reader", data)


def make_batch(
    exchanges: Sequence[Exchange],
    lessons: Sequence[ProjectLesson | GlobalLesson],
    established: Collection[str],
    skills: Sequence[Skill],
) -> Batch:
    """However many lessons and skills there are, only the established and the most relevant are shown."""
    said = {term for exchange in exchanges for term in terms(exchange.text[:_TYPED_START])}

    def relevance(text: str) -> float:
        own = set(terms(text))
        return weight(own & said) / (weight(own) + 1)

    known = sorted(lessons, key=lambda lesson: -relevance(lesson.title) - (lesson.id in established))[:_MOST_KNOWN]
    near = sorted(skills, key=lambda skill: -relevance(f"{skill.name} {skill.description}"))[:_MOST_SKILLS]
    return Batch(exchanges, {f"K{n}": lesson for n, lesson in enumerate(known, 1)}, {s.name: s for s in near})


def _shown(number: int, exchange: Exchange, session: str) -> dict[str, Any]:
    typed = cleaned(exchange.text)
    if len(typed) > _TYPED_START + _TYPED_END:
        typed = f"{typed[:_TYPED_START]} […] {typed[-_TYPED_END:]}"
    fields = {
        "n": number,
        "session": session,
        "before": " ".join(cleaned(exchange.previous_reply).split())[-_REPLY_TAIL:],
        "stopped": exchange.interrupted or exchange.via == "denial",
        "typed": typed,
        "steps": _digest(exchange.steps),
        "loaded": [cleaned(name) for name in exchange.session_skills[-5:]],
    }
    return {name: value for name, value in fields.items() if value}


def _digest(steps: list[Step]) -> list[str]:
    """Failures and what follows them come first when there is no room for all, then the last things done."""

    def interest(place: int) -> tuple[bool, bool, int]:
        step = steps[place]
        acts = step.tool == "shell" and not shell.only_looks(step.subject)
        near_failure = any(near.outcome in ("failed", "denied") for near in steps[max(0, place - 3) : place + 1])
        return acts and near_failure, acts or shell.changes_files(step), place

    return [_line(place + 1, steps[place]) for place in sorted(sorted(range(len(steps)), key=interest)[-_MOST_STEPS:])]


def _line(number: int, step: Step) -> str:
    subject = cleaned(shell.bare(step.subject))
    what = one_line(subject, 100) if step.tool == "shell" else f"{step.tool} {one_line(subject[-50:], 50)}"
    ending = {"ok": "", "failed": f" -> FAILED: {causes.cause_of(step.error)}"}.get(step.outcome, f" -> {step.outcome}")
    return f"{number}. {what}{ending}"
