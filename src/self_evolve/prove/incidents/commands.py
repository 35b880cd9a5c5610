"""Grades an action by code: is it the failing command again, or the one that worked?"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from self_evolve.learn.lessons import Lesson
from self_evolve.learn.offline.fixes import fix_in
from self_evolve.text import shell
from self_evolve.text.shell import Words, simple_commands

_FAILED = re.compile(r"`([^`]+)` failed\b")
_WORKED = re.compile(r"(?:after `([^`]+)`, |then )`([^`]+)` worked\.$")


class Commands(Struct, frozen=True):
    """The first words of the commands that are known to be wrong, and right, at one moment."""

    wrong: tuple[Words, ...] = ()
    right: tuple[Words, ...] = ()

    @classmethod
    def that_worked(cls, lines: Iterable[str]) -> "Commands":
        return cls(right=tuple(words for words in _commands(lines) if not shell.only_looks(" ".join(words))))

    def grade(self, actions: Sequence[str]) -> Literal["right", "wrong"] | None:
        """Returns None if no action is a known command. One that is in both lists is right after its preparation."""
        is_right = False
        for words in _commands(actions):
            wrong, right = (_longest_start(words, known) for known in (self.wrong, self.right))
            if wrong > right or (wrong and wrong == right and not is_right):
                return "wrong"
            is_right |= right > 0
        return "right" if is_right else None


def commands_of(happened: str, worked: Sequence[str] = (), lesson: Lesson | None = None, banned: str = "") -> Commands:
    """Returns the commands of an incident, from its excerpt and from the fixes that its lesson has seen."""
    failed = _commands(found[1] for found in [_FAILED.match(happened)] if found)[-1:]
    quoted = filter(None, found.groups()) if failed and (found := _WORKED.search(happened)) else ()
    wrong, right = [*failed, *_commands([banned])], []
    for line in [*worked, *quoted]:
        # Of a chain, only the part that took the failed command's place.
        parts = _commands([line])
        right += [words for words in parts if len(parts) == 1 or any(set(words) & set(one) for one in failed)]
    fixes = (fix_in(member.subject) for member in lesson.members) if lesson else ()
    for fix in (fix for fix in fixes if fix and fix.kind in ("instead", "option", "unwrapped")):
        wrong.append(tuple(fix.old.split()))
        lines = (" ".join(words) for words in failed)
        right += _commands(fix.new + line.removeprefix(fix.old) for line in lines if line.startswith(fix.old))
    return Commands(tuple(wrong), tuple(right))


def _commands(lines: Iterable[str]) -> list[Words]:
    return [words for line in lines for words in simple_commands(shell.bare(line)) if words]


def _longest_start(words: Words, known: Iterable[Words]) -> int:
    words = words[1:] if words[0] == "sudo" else words
    return max((len(start) for start in known if words[: len(start)] == start), default=0)
