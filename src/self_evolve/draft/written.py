"""Reports a rule that a file already has and that was broken all the same, quoting the line."""

import re
from collections.abc import Iterator
from pathlib import Path

from self_evolve.learn.lessons import Lesson
from self_evolve.library.coverage import line_saying
from self_evolve.library.library import Library
from self_evolve.recommend.holds import ALREADY_SAYS
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import counted, one_line

_FEWEST_WORDS = 3
_MOST_MARKS = 8
_NEGATED = re.compile(r"(?:\b(?:never|not|avoid|stop)|n['’]t)\b[^.,;:!?\n]*\Z", re.IGNORECASE)


def report_of_quote(quote: str, lesson: Lesson, library: Library) -> str:
    """Returns the report for a line that a model quotes, or "" if no loaded file has those words, not negated."""
    words = re.findall(r"\w+", quote)
    if len(words) < _FEWEST_WORDS:
        return ""
    pattern = re.compile(r"\W+".join(map(re.escape, words)), re.IGNORECASE)
    found = ((path, match) for path, text in _texts(library) for match in pattern.finditer(text))
    whole = ((path, match) for path, match in found if not _NEGATED.search(match.string[: match.start()][-80:]))
    return next((_report(path, _with_its_marks(match), lesson) for path, match in whole), "")


def report_of_rule(rule: str, lesson: Lesson, library: Library) -> str:
    """Returns the report for the line that says the rule, or "" if no one line does."""
    found = ((path, line_saying(text, rule)) for path, text in _texts(library))
    return next((_report(path, line, lesson) for path, line in found if line), "")


def _with_its_marks(words: re.Match[str]) -> str:
    """Returns the matched words with the marks that touch them, so that no bracket or backtick is left open."""
    text = words.string
    before = re.search(r"[^\w\s]*\Z", text[max(0, words.start() - _MOST_MARKS) : words.start()])
    after = re.match(r"[^\w\s]*", text[words.end() : words.end() + _MOST_MARKS])
    return "".join(found[0] for found in (before, words, after) if found)


def _texts(library: Library) -> Iterator[tuple[Path, str]]:
    yield from library.instructions.items()
    yield from ((skill.path, skill.body) for skill in library.skills)


def _report(path: Path, line: str, lesson: Lesson) -> str:
    broken = f"It was broken {counted(lesson.observations, 'time')} in {counted(lesson.sessions, 'session')}"
    return (
        f'{path} {ALREADY_SAYS}{one_line(cleaned(line), 200)}" {broken}, unless the line is newer than those. '
        "A second copy would not help."
    )
