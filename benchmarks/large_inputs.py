"""Made-up skills, instruction files and ledgers of any size, each beside a lesson that has to be held against it."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, Round
from self_evolve.hosts.registry import sample_writer

CORRECTION = "No, don't use poetry here. Always use hatch to run things."
SKILL = ".claude/skills/poetry-hatch/SKILL.md"
LEDGER = ".omp/self-evolve/log.md"
_DAY = 86400
_SKILL_HEAD = "---\nname: poetry-hatch\ndescription: Use when running things with poetry or hatch.\n---\n\n# Tools\n\n"
_SYLLABLES = [consonant + vowel for consonant in "bdfgkmnprtvz" for vowel in "aou"]


def word(number: int) -> str:
    """Returns a word that no other number has."""
    return "".join(_SYLLABLES[number // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(4)) + "x"


def bullets() -> Iterator[str]:
    """Each names both tools of the lesson, and none says it or its opposite."""
    return (f"- The {word(n)} notes compare poetry with hatch for the {word(n + 7)} module.\n" for n in count())


def sections() -> Iterator[str]:
    lines = bullets()
    return (f"## The {word(n)} service\n\n{next(lines)}{next(lines)}{next(lines)}\n" for n in count())


def entries(topic: Callable[[int], str], summary: Callable[[int], str]) -> Iterator[str]:
    return (f"- 2026-01-{n % 28 + 1:02} | {topic(n)} | src | {summary(n)}\n" for n in count())


def _choice(number: int) -> str:
    return f"Use {word(2 * number)}, not {word(2 * number + 1)}."


def _about_the_cache(number: int) -> str:
    return f"Always flush the {word(number)} cache in the gateway."


CASES: dict[str, tuple[str, Callable[[], Iterable[str]]]] = {
    "skill, one list": (SKILL, bullets),
    "skill, many sections": (SKILL, sections),
    "instructions, one list": ("CLAUDE.md", bullets),
    "instructions, many sections": ("CLAUDE.md", sections),
    "ledger, 20 topics": (LEDGER, lambda: entries(lambda n: word(n % 20), _choice)),
    "ledger, a topic a line": (LEDGER, lambda: entries(word, _choice)),
    "ledger, shared words": (LEDGER, lambda: entries(lambda n: f"flush-{word(n)}-cache", _about_the_cache)),
    "ledger, every topic ready": (LEDGER, lambda: entries(lambda n: word(n // 3), lambda n: _choice(n // 3))),
}
"""Each case's file, and the endless text that fills it."""


def write_case(home: Path, case: str, size: int) -> Path:
    """Writes a project with the case's file, of at most that many bytes, and three corrections. Returns its folder."""
    project, (name, pieces) = home / "shop", CASES[case]
    (project / ".git").mkdir(parents=True)
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    with (project / name).open("w") as file:
        room = size - file.write(_SKILL_HEAD if name == SKILL else "")
        for piece in pieces():
            if (room := room - len(piece)) < 0:
                break
            file.write(piece)
    for day in range(3):
        rounds, started = (Round(f"Add feature number {day}"), Round(CORRECTION)), time.time() - (day + 1) * _DAY
        sample_writer("claude").write(home, Conversation(f"session-{day}", str(project), started, rounds))
    return project
