"""Makes an error in Apply or Undo say which files were changed all the same, as on a disk that fills up meanwhile."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from self_evolve.apply import writer
from self_evolve.errors import Problem
from self_evolve.recommend.records import Recommendation
from self_evolve.skills.reading import digest, read
from self_evolve.text.sentences import listed


@contextmanager
def reporting_changed_files() -> Iterator[Callable[[Recommendation], None]]:
    """Yields a function to call before the first write. Enter it before the state is opened, to see its errors too."""
    watched: list[tuple[Recommendation, dict[str, str]]] = []
    try:
        yield lambda decided: watched.append((decided, _fingerprints(decided)))
    except (Problem, OSError) as error:
        problem = Problem.of(error)
        for decided, before in watched:
            if changed := [path for path, now in _fingerprints(decided).items() if before.get(path, now) != now]:
                raise _with_changes(problem, decided, changed) from error
        if problem.code == "STATE_UNWRITABLE" and problem.message == problem.cause:
            untouched = "No skill or instruction file was changed."
            raise Problem(
                problem.code, problem.cause, problem.suggestion, consequence=untouched, retryable=True
            ) from error
        raise


def _fingerprints(decided: Recommendation) -> dict[str, str]:
    found = {link: str(os.path.lexists(link)) for one in decided.files for link in one.links}
    for one in decided.files:
        with suppress(Problem):
            found = {one.path: digest(read(Path(one.path))), **found}
    return found


def _with_changes(problem: Problem, decided: Recommendation, changed: list[str]) -> Problem:
    files = f"{listed(changed)} {'was' if len(changed) == 1 else 'were'} changed"
    # Another state folder, which that error suggests too, would not know of this change.
    first = "Make sure that there is free space." if problem.code == "STATE_UNWRITABLE" else problem.suggestion
    if decided.state == "applied":
        consequence, then = f"{files} by this Undo all the same.", "The next command finishes it: self-evolve status"
    elif writer.is_written(decided):
        consequence = f"The change was applied all the same: {files}."
        then = f"The next command records it. To take it back: self-evolve undo {decided.id}"
    else:
        consequence = f"The change was not applied, but {files}."
        then = "The next command takes back what self-evolve wrote: self-evolve status"
    return Problem(problem.code, problem.cause, f"{first} {then}", consequence=consequence)
