"""Finds a failed command and the fix that followed, from the order of the steps alone."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from self_evolve.learn import causes, shell
from self_evolve.learn.excerpts import cleaned
from self_evolve.learn.exchanges import Exchange, Step
from self_evolve.learn.notebook import Notebook
from self_evolve.text.memo import remembered
from self_evolve.text.sentences import one_line

_STEPS_TO_A_FIX = 10
_MOST_PREPARATIONS = 2


def read_failures(notebook: Notebook, exchanges: Iterable[Exchange]) -> None:
    """The fix may come after the person's next turn, so a session's steps are read as one run."""
    for _, session in groupby(exchanges, key=lambda exchange: (exchange.host, exchange.session)):
        steps = [(exchange, step) for exchange in session for step in exchange.steps]
        fixed_already: set[int] = set()
        for place, (exchange, step) in enumerate(steps):
            if step.tool != "shell" or step.outcome != "failed" or not shell.is_quotable(step.subject):
                continue
            later = [following for _, following in steps[place + 1 : place + 1 + _STEPS_TO_A_FIX]]
            found = _find_fix(step, later)
            # Several failed tries before one fix are one incident.
            if found and found[1][0].id not in fixed_already:
                fixed_already.add(found[1][0].id)
                record_failure(notebook, exchange, step, *found)


def record_failure(notebook: Notebook, exchange: Exchange, failed: Step, title: str, fix: Sequence[Step]) -> None:
    """Forcing a way past a safeguard makes the error go away too, but only the person can make that a rule."""
    if notebook.observed(failed.id, "failure") or any(shell.bypasses_a_safeguard(step.subject) for step in fix):
        return
    if title != cleaned(title):
        return  # A fix that is a secret cannot be written down.
    commands = [cleaned(shell.bare(step.subject)) for step in fix]
    worked = " and ".join(f"`{command}`" for command in commands)
    attempt = one_line(cleaned(shell.bare(failed.subject)), 160)
    excerpt = f"`{attempt}` failed ({causes.cause_of(failed.error)}); then {worked} worked."
    lesson = notebook.lesson_about("failure", title, title)
    notebook.observe(exchange, "failure", lesson, excerpt, step=failed, commands=commands)


def title_for(failed: Step, fix: Step) -> str:
    """For a pair that the model reader named, which need not look alike."""
    title = _replacement(failed.subject, fix.subject, causes.cause_of(failed.error))
    return title or f"When `{shell.head(failed.subject)}` fails, run `{shell.bare(fix.subject)}`."


def _find_fix(failed: Step, later: Sequence[Step]) -> tuple[str, list[Step]] | None:
    # Telling the cause is the slow part. Most failures have no fix even for the two causes that admit the most.
    if not any(_fix_for(cause, failed, later) for cause in (causes.NOT_FOUND, causes.UNKNOWN_USAGE)):
        return None
    return _fix_for(causes.cause_of(failed.error), failed, later)


def _fix_for(cause: str, failed: Step, later: Sequence[Step]) -> tuple[str, list[Step]] | None:
    explored = shell.only_looks(failed.subject) and cause not in (causes.NOT_FOUND, causes.UNKNOWN_USAGE)
    if cause in (causes.OUTAGE, causes.RED_TEST) or explored:
        return None
    preparations: list[Step] = []
    for step in later:
        if step.tool == "shell" and step.outcome == "ok" and shell.is_quotable(step.subject):
            if shell.words(step.subject) == shell.words(failed.subject):
                if not 0 < len(preparations) <= _MOST_PREPARATIONS:
                    return None
                first = " and ".join(f"`{shell.bare(preparation.subject)}`" for preparation in preparations)
                return f"Run {first} before `{shell.head(failed.subject)}`.", [*preparations, step]
            if title := _replacement(failed.subject, step.subject, cause):
                return title, [step]
            preparations += [] if shell.only_looks(step.subject) or shell.only_verifies(step.subject) else [step]
        # Once the code has changed, a success no longer shows that the command was at fault.
        if shell.changes_files(step) and cause != causes.NOT_FOUND:
            return None
    return None


@remembered
def _replacement(failed: str, worked: str, cause: str) -> str:
    """A title that names only what differs, so that the same fix with other arguments is the same lesson."""
    old, new = shell.words(failed), shell.words(worked)
    if not old or not new or sorted("".join(old)) == sorted("".join(new)):
        return ""  # Swapped letters are a slip.
    pair = _other_options(old, new, cause) if old[0] == new[0] else _other_program(old, new, cause)
    return f"Run `{' '.join(pair[1])}` instead of `{' '.join(pair[0])}`." if pair else ""


def _other_program(old: list[str], new: list[str], cause: str) -> tuple[list[str], list[str]] | None:
    if old[0] in new[1:] and not shell.only_looks(" ".join(new)):
        return old[:1], new[: new.index(old[0]) + 1]
    if shell.only_looks(" ".join(new)) and not shell.only_looks(" ".join(old)):
        return None
    shared = next((n for n, (a, b) in enumerate(zip(old[::-1], new[::-1], strict=False)) if a != b), 0)
    if shared and (cause != causes.UNKNOWN or old[1:] == new[1:]):
        return old[:-shared], new[:-shared]
    namesake = old[0] in new[0] or new[0] in old[0]
    if namesake and (cause == causes.NOT_FOUND or old[1:2] == new[1:2]):
        return old[:1], new[:1]
    # `make test` after `pytest`: the same job, by the project's own route.
    same_job = any(len(b) > 3 and (b in a or (len(a) > 3 and a in b)) for a in old[:2] for b in new[1:3])
    if same_job and cause != causes.UNKNOWN:
        return shell.head(" ".join(old)).split(), shell.head(" ".join(new)).split()
    return None


def _other_options(old: list[str], new: list[str], cause: str) -> tuple[list[str], list[str]] | None:
    old_head, new_head = shell.head(" ".join(old)).split(), shell.head(" ".join(new)).split()
    dropped, added = _options_only_in(old, new), _options_only_in(new, old)
    if old_head != new_head and not added and not dropped:
        related = cause == causes.UNKNOWN_USAGE or (cause != causes.UNKNOWN and old[2:] == new[2:] != [])
        return (old_head, new_head) if related and not shell.only_looks(" ".join(new)) else None
    same_arguments = all(word in new or word in dropped for word in old)
    if (added or (dropped and cause == causes.UNKNOWN_USAGE)) and (same_arguments or cause == causes.UNKNOWN_USAGE):
        shared = [word for word in old_head if word in new]
        return shared + dropped, shared + added
    return None


def _options_only_in(words: list[str], others: list[str]) -> list[str]:
    """With their values."""
    found: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if word not in others and (word.startswith("-") or (found[-1:] == [before] and before.startswith("-"))):
            found.append(word)
    return found
