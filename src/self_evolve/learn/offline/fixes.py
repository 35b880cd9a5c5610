"""What the agent did with success after one failure, and exactly how that differs from what failed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath
from typing import Literal

from msgspec import Struct

from self_evolve.history.exchanges import Step
from self_evolve.history.steps import changes_files
from self_evolve.learn.offline.error_lines import Incident, address_in, refused_word, relative_path, subcommand_before
from self_evolve.skills.reading import is_there
from self_evolve.text import causes, shell
from self_evolve.text.memo import memoized
from self_evolve.text.shell import Words, simple_commands

FixKind = Literal["instead", "option", "unwrapped", "setting", "before", "install", "address", "path", "skill"]

_STEPS_TO_A_PATH = 8
_MOST_PREPARATIONS = 2
_LONGEST_PART = 120
_SENDS_DATA = re.compile(r" (?:-[fFd]|--(?:raw-)?field|--data\S*|--input|(?:-X|--method|--request) ?(?!GET))")
_LEAVES_WORK_OUT = re.compile(r"skip|ignore|disable|exclude|\bfix\b|\bwrite\b|update|quiet|silent", re.IGNORECASE)
_NAMES_WHAT_IS_WRONG = (causes.NOT_FOUND, causes.UNKNOWN_USAGE, causes.MISSING_MODULE, causes.MISSING_SETTING)


class Fix(Struct, frozen=True):
    kind: FixKind
    old: str
    new: str

    @property
    def key(self) -> str:
        """What the fixes of one lesson have in common. It is stored as the lesson's subject."""
        if self.kind == "address":
            return "\t".join([self.kind, self.old.rpartition(" ")[0], ""])
        return "\t".join([self.kind, "" if self.kind in ("install", "setting", "before") else self.old, self.new])


def fix_in(subject: str) -> Fix | None:
    """Parses a failure lesson's subject. Returns None for one that a model or an earlier release found."""
    kind, *sides = subject.split("\t")
    return Fix(kind, *sides) if len(sides) == 2 else None  # type: ignore[arg-type]


def fixes_for(incident: Incident, root: Path | None) -> dict[Fix, Step]:
    """Returns the possible fixes, each with the step that shows it to work. Only several sessions tell the real one."""
    kind = incident.cause.kind
    if kind == causes.UNKNOWN_SKILL:
        found = _instead_of_a_skill(incident)
    elif kind == causes.MISSING_PATH and incident.subject:
        found = _other_path(incident, root) if root else iter(())
    elif kind == causes.WRONG_ENDPOINT:
        found = _other_address(incident)
    else:
        found = iter(()) if kind == causes.RED_TEST else _other_commands(incident)
    fixes: dict[Fix, Step] = {}
    for fix, step in found:
        if all(0 < len(side) <= _LONGEST_PART and not re.search("[`\n\t]", side) for side in (fix.old, fix.new)):
            fixes.setdefault(fix, step)
    return fixes


def successful_commands(step: Step) -> Sequence[Words]:
    """Returns the step's commands if it succeeded, unless one bypassed a safeguard: only the person may advise that."""
    is_fine = step.tool == "shell" and step.outcome == "ok" and not step.error
    return _unless_bypassing(step.subject) if is_fine else ()


@memoized
def _unless_bypassing(line: str) -> Sequence[Words]:
    commands = simple_commands(line)
    return () if any(shell.bypasses_a_safeguard(" ".join(words)) for words in commands) else commands


def sends_data(request: Words) -> bool:
    return bool(_SENDS_DATA.search(" ".join(request)))


def _instead_of_a_skill(incident: Incident) -> Iterator[tuple[Fix, Step]]:
    for step in incident.later:
        for words in successful_commands(step):
            if incident.subject in words[1:3]:
                place = words.index(incident.subject, 1)
                yield Fix("skill", incident.subject, " ".join(words[: place + 1])), step


def _other_path(incident: Incident, root: Path) -> Iterator[tuple[Fix, Step]]:
    """Yields like paths that were then used. They are checked on disk, since a path may be missing for only a day."""
    old = PurePosixPath(incident.subject)
    for step in incident.later[:_STEPS_TO_A_PATH] if not is_there(root / old) else ():
        named = (
            [word for words in successful_commands(step) for word in words[1:]]
            if step.tool == "shell"
            else [step.subject]
        )
        for path in filter(
            None, (relative_path(incident.exchange.folder, word) for word in named if step.outcome == "ok")
        ):
            new = PurePosixPath(path)
            if (new.name == old.name or (new.parent, new.stem) == (old.parent, old.stem)) and is_there(root / new):
                is_folder_wrong = not is_there(root / old.parent) and new.parent.name
                sides = (f"{old.parent}/", f"{new.parent}/") if is_folder_wrong else (str(old), str(new))
                yield Fix("path", *sides), step


def _other_address(incident: Incident) -> Iterator[tuple[Fix, Step]]:
    """Yields the same request at another address. It needs two of: the same parts, the same id, the same last part."""
    failed, old = incident.command, incident.subject
    last_id = re.findall(r"/(\d{2,})\b", " ".join(failed))[-1:]
    for step in incident.later if old else ():
        for words in successful_commands(step):
            new = address_in(words)
            is_alike = words[0] == failed[0] and sends_data(words) == sends_data(failed) and new not in ("", old)
            same_thing = any(f"/{number}" in " ".join(words) for number in last_id)
            same_end = new.rpartition("/")[2] == old.rpartition("/")[2]
            if is_alike and (_without_ids(new) == _without_ids(old)) + same_thing + same_end >= 2:
                yield Fix("address", f"{incident.head} {old}", f"{incident.head} {new}"), step


def _without_ids(address: str) -> list[str]:
    return [part for part in address.split("/") if not part.endswith("_ID")]


def _other_commands(incident: Incident) -> Iterator[tuple[Fix, Step]]:
    kind, failed = incident.cause.kind, incident.command
    is_missing = kind in (causes.NOT_FOUND, causes.MISSING_MODULE)
    preparations: list[str] = []
    for step in incident.later:
        for words in successful_commands(step):
            line = " ".join(words)
            if is_missing and shell.installs_or_builds(line) and not _is_the_same_job(incident, words):
                preparations.append(line)
            elif is_missing and preparations and words[0] == failed[0]:
                yield from ((Fix("install", incident.head, first), step) for first in preparations)
                return
            elif words == failed:
                if not is_missing and len(preparations) <= _MOST_PREPARATIONS and failed[0] != "git":
                    yield from ((Fix("before", incident.head, first), step) for first in preparations)
                return
            elif fix := _difference(failed, words, incident.cause):
                yield fix, step
                if kind != causes.MISSING_SETTING:
                    return
            elif not is_missing and shell.prepares(line):
                preparations.append(line)
        # Once the code has changed, a success no longer shows that the command was at fault.
        if kind not in _NAMES_WHAT_IS_WRONG and changes_files(step):
            return


def _is_the_same_job(incident: Incident, words: Words) -> bool:
    """Whether it is the failed command again, or the same install by another program: `uv add x`, `pip install x`."""
    is_other_program = incident.subject == incident.command[0] and incident.command[-1] == words[-1]
    return shell.head(" ".join(words)) == incident.head or (
        is_other_program and shell.installs_or_builds(incident.head)
    )


def _difference(old: Words, new: Words, cause: causes.Cause) -> Fix | None:
    """Returns a fix that names only what differs, so that the same fix with other arguments is the same lesson."""
    if sorted("".join(old)) == sorted("".join(new)):
        return None  # Swapped letters are a slip.
    if cause.kind == causes.UNKNOWN_USAGE and old[1:2] == new[:1] == (cause.name,):
        return Fix("unwrapped", " ".join(old[:2]), new[0])
    if cause.kind == causes.MISSING_SETTING and old[0] == new[0]:
        old_head, new_head = shell.head(" ".join(old)), shell.head(" ".join(new))
        is_variant = re.search(rf" {re.escape(old_head.split()[-1])}[:_-]\w", new_head)
        return Fix("setting", old_head, new_head) if is_variant else None
    if old[0] == new[0] and (refused := refused_word(old, cause.name)).startswith("-"):
        return _other_option(old, new, refused)
    pair = _other_arguments(old, new, cause.kind) if old[0] == new[0] else _other_program(old, new, cause.kind)
    return Fix("instead", " ".join(pair[0]), " ".join(pair[1])) if pair else None


def _other_option(old: Words, new: Words, refused: str) -> Fix | None:
    head = subcommand_before(old, refused)
    added = [word for word in _options_only_in(new, old) if word.startswith("-")]
    is_same_job = (added and "--help" not in added) or set(old) - {refused} == set(new)
    if refused in new or not f"{' '.join(new)} ".startswith(f"{head} ") or not is_same_job:
        return None
    return Fix("option", f"{head} {refused.partition('=')[0]}", " ".join([head, *added]))


def _other_program(old: Words, new: Words, cause: str) -> tuple[Words, Words] | None:
    old_line, new_line = " ".join(old), " ".join(new)
    # An install never takes the place of the command that needed it.
    if shell.installs_or_builds(new_line) > shell.installs_or_builds(old_line):
        return None
    if shell.only_looks(new_line) > shell.only_looks(old_line):
        return None
    if old[0] in new[1:] and new[new.index(old[0]) :][:2] == old[:2] and not shell.only_looks(new_line):
        wrapper = new[: new.index(old[0])]
        command = _head(old) if "=" in wrapper[0] else old[:1]  # A variable is needed for one job of the program.
        return command, (*wrapper, *command)
    if shell.handles_files(new_line):
        return None
    if cause == causes.MISSING_MODULE and old[0] not in new[0]:
        return None
    shared = next((n for n, (a, b) in enumerate(zip(old[::-1], new[::-1], strict=False)) if a != b), 0)
    # Any two programs may be given the same file, so that alone does not show that they do the same job.
    is_same_request = shared and not all(map(_is_a_path, old[-shared:]))
    if is_same_request and (cause == causes.NOT_FOUND or old[1:] == new[1:]):
        return old[:-shared], new[:-shared]
    namesake = old[0] in new[0] or new[0] in old[0]
    if namesake and (cause == causes.NOT_FOUND or old[1:2] == new[1:2]):
        return (old[:-shared], new[:-shared]) if shared else (old[:1], new[:1])
    # `make test` after `pytest`: the same job, by the project's own route.
    jobs = [word for word in new[1:3] if len(word) > 3 and not _is_a_path(word)]
    same_job = any(job in word or (len(word) > 3 and word in job) for word in _head(old) for job in jobs)
    return (_head(old), _head(new)) if same_job and cause in _NAMES_WHAT_IS_WRONG else None


def _other_arguments(old: Words, new: Words, cause: str) -> tuple[Words, Words] | None:
    dropped, added = _options_only_in(old, new), _options_only_in(new, old)
    if _head(old) != _head(new):
        related = cause == causes.UNKNOWN_USAGE and not added and not dropped and _is_the_same_task(old, new)
        return (_head(old), _head(new)) if related and not shell.only_looks(" ".join(new)) else None
    # A check that found a fault did its job, and an option that gets past it mends nothing.
    found_a_fault = cause == causes.UNKNOWN and shell.only_verifies(" ".join(old))
    if found_a_fault or _LEAVES_WORK_OUT.search(" ".join(added)):
        return None
    if added and cause not in (causes.MISSING_MODULE, causes.NOT_FOUND) and set(old) <= set(new):
        return _head(old), (*_head(old), *added)
    return None


def _is_the_same_task(old: Words, new: Words) -> bool:
    """Whether two subcommands or scripts of one program have like names, or the same arguments."""
    (*_, old_name), (*_, new_name) = _head(old), _head(new)
    common = SequenceMatcher(None, old_name, new_name).find_longest_match().size
    arguments = old[len(_head(old)) :]
    includes_it = shell.only_verifies(" ".join(old)) and new_name in ("check", "verify", "validate")
    return includes_it or common >= min(4, len(old_name)) or (bool(arguments) and arguments == new[len(_head(new)) :])


def _is_a_path(word: str) -> bool:
    return "/" in word or "." in word


def _head(words: Words) -> Words:
    return tuple(shell.head(" ".join(words)).split())


def _options_only_in(words: Words, others: Words) -> list[str]:
    """Returns the options that `others` lacks, with their values."""
    found: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if word not in others and (word.startswith("-") or (found[-1:] == [before] and before.startswith("-"))):
            found.append(word)
    return found
