"""Mends the instruction that causes a failure, where it stands, in place of adding a rule that contradicts it."""

from pathlib import Path

from self_evolve.draft.offline import fix_of
from self_evolve.learn.lessons import Lesson
from self_evolve.library.library import Library
from self_evolve.recommend.edits import (
    InstructionFile,
    ReplaceLines,
)
from self_evolve.recommend.mends import mended_lines
from self_evolve.recommend.records import Draft, Reason


def mend_draft(lesson: Lesson, library: Library) -> Draft | None:
    """Returns a draft that corrects the instruction that causes a failure, or None if no instruction does."""
    if (fix := fix_of(lesson)) is None:
        return None
    for path, text in library.instructions.items():
        may_change = library.owns(path) and path not in library.loaded.memory(library.hosts)
        if may_change and (mended := mended_lines(text.splitlines(), fix)):
            return _as_draft(lesson, path, text, mended)
    return None


def _as_draft(lesson: Lesson, path: Path, text: str, mended: dict[str, str]) -> Draft:
    wrong = [line for line, fixed in mended.items() if not fixed] or mended
    numbers = [n for n, line in enumerate(text.splitlines(), 1) if line in wrong]
    where = f"Line {numbers[0]}" if len(numbers) == 1 else f"Lines {', '.join(map(str, numbers))}"
    diagnosis = f"{where} of {path.name} {'leads' if len(numbers) == 1 else 'lead'} the agent into this failure."
    edit = ReplaceLines(InstructionFile(), tuple(mended.items()))
    return Draft(lesson.title, "offline", (edit,), Reason(cause="wrong", diagnosis=diagnosis))
