"""Finds the failed steps of a project, and groups them across sessions by their error line and their command."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from posixpath import basename, dirname

from msgspec import Struct

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.skills.reading import is_there
from self_evolve.text import causes, shell
from self_evolve.text.causes import Cause
from self_evolve.text.shell import Words, simple_commands

_STEPS_TO_A_FIX = 25
_NO_LESSON = (causes.OUTAGE, causes.CANCELLED)
_PATH_IN_LINE = re.compile(r"does not exist: (\S+)|['\"]?([^\s:'\"]+)['\"]?: no such file", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:https?://[\w.:-]+)?/?[\w.{}$-]+(?:/[\w.{}$-]+)+")
_ID = re.compile(r"\d+|[0-9a-f-]{12,}|\$\{?\w+\}?")


class Incident(Struct, frozen=True):
    """One failed step, with its cause and the steps that followed."""

    exchange: Exchange
    step: Step
    cause: Cause
    command: Words
    """The one in the command line that failed. Empty for another tool."""
    subject: str
    """What is missing or wrong, in a form that is the same each time: "" if the error names nothing."""
    later: Sequence[Step]

    @property
    def head(self) -> str:
        return shell.head(" ".join(self.command))

    @property
    def signature(self) -> tuple[str, str]:
        return self.cause.kind, self.subject or self.head


def group_incidents(exchanges: Iterable[Exchange], root: Path | None = None) -> list[list[Incident]]:
    """Groups the failed steps by signature. A session's steps are read as one run, since a fix may follow a turn."""
    groups: dict[tuple[str, str], list[Incident]] = defaultdict(list)
    for _, session in groupby(exchanges, key=lambda exchange: (exchange.host, exchange.session)):
        for incident in _incidents([(exchange, step) for exchange in session for step in exchange.steps]):
            groups[_missing_folder(incident, root) or incident.signature].append(incident)
    return list(groups.values())


def address_in(command: Words) -> str:
    """Returns the URL or API path that it calls, with each id named for the part before it: `pulls/PULL_ID`."""
    found = next(filter(None, (_ADDRESS.match(word.strip("'\"")) for word in command[1:])), None)
    parts = found[0].split("/") if found else []
    named = (
        f"{before.upper().removesuffix('S')}_ID" if before.isalpha() and _ID.fullmatch(part) else part
        for before, part in zip(["", *parts], parts, strict=False)
    )
    return "/".join(named)


def relative_path(folder: str, path: str) -> str:
    """Returns the path from the working folder, or "" if it lies elsewhere."""
    path, folder = path.strip("'\"").replace("\\", "/"), folder.replace("\\", "/")
    relative = path.removeprefix(f"{folder}/").removeprefix("./").rstrip("/")
    return relative if re.fullmatch(r"[\w.@][\w./@-]*", relative) and ".." not in relative else ""


def _missing_folder(incident: Incident, root: Path | None) -> tuple[str, str] | None:
    """Returns one signature for all looks into a folder that the project lacks, whichever file was wanted."""
    folder = dirname(incident.subject) if incident.cause.kind == causes.MISSING_PATH else ""
    return (causes.MISSING_PATH, folder) if root and folder and not is_there(root / folder) else None


def _incidents(steps: Sequence[tuple[Exchange, Step]]) -> Iterator[Incident]:
    for place, (exchange, step) in enumerate(steps):
        if not step.error or (cause := causes.cause_of(step.error)).kind in _NO_LESSON:
            continue
        if found := (_in_shell if step.tool == "shell" else _in_other_tool)(step, cause, exchange.folder):
            later = [following for _, following in steps[place + 1 : place + 1 + _STEPS_TO_A_FIX]]
            yield Incident(exchange, step, cause, *found, later)


def _in_other_tool(step: Step, cause: Cause, folder: str) -> tuple[Words, str] | None:
    """Returns the command and subject for a missing skill or path. Other errors of a tool are the agent's slips."""
    if cause.kind == causes.UNKNOWN_SKILL:
        return (), step.subject.removeprefix("/") or cause.name
    path = cause.kind == causes.MISSING_PATH and relative_path(folder, _path_in(cause) or step.subject)
    return ((), path) if path else None


def _in_shell(step: Step, cause: Cause, folder: str) -> tuple[Words, str] | None:
    """Returns the command in the line that failed, and what was missing or wrong."""
    commands = simple_commands(step.subject)
    if named := _command_named(commands, cause):
        return named
    if cause.kind == causes.MISSING_PATH and (path := relative_path(folder, _path_in(cause))):
        return next(((words, path) for words in commands if any(path in word for word in words)), None)
    # With no sign of a failure but its output, a command that only reads may have printed an old log.
    acting = [words for words in commands if not shell.only_looks(" ".join(words))]
    if not acting or (step.outcome == "ok" and cause.kind in (causes.UNKNOWN_USAGE, causes.WRONG_ENDPOINT)):
        return None
    checking = (words for words in acting if shell.only_verifies(" ".join(words)))
    return next(checking, acting[-1]), "" if cause.kind == causes.UNKNOWN_USAGE else cause.name


def _command_named(commands: Sequence[Words], cause: Cause) -> tuple[Words, str] | None:
    """Returns the command that the error line itself points to, and its subject."""
    for words in sorted(commands, key=lambda words: not cause.line.startswith(f"{words[0]}:")):
        if cause.kind == causes.NOT_FOUND and basename(words[0]) == basename(cause.name):
            return words, words[0]
        if cause.kind == causes.UNKNOWN_USAGE and (word := refused_word(words, cause.name)):
            return words, f"{subcommand_before(words, word)} {word.partition('=')[0]}"
        if cause.kind == causes.WRONG_ENDPOINT and not shell.only_looks(" ".join(words)) and address_in(words):
            return words, address_in(words)
    return None


def refused_word(command: Words, name: str) -> str:
    """Returns the word of the command that an error names. A short option may be named without its dash."""
    exact = (word for word in command[1:] if name and word.partition("=")[0] in (name, f"-{name}", f"--{name}"))
    short = (word for word in command[1:] if len(name) == 1 and re.fullmatch(r"-[A-Za-z]+", word) and name in word)
    return next(exact, "") or next(short, "")


def subcommand_before(command: Words, word: str) -> str:
    """Returns the program with its subcommands, as in `docker compose up`."""
    names = takewhile(re.compile(r"[a-z][a-z:-]*").fullmatch, command[1 : min(3, command.index(word, 1))])
    return " ".join([command[0], *names])


def _path_in(cause: Cause) -> str:
    found = _PATH_IN_LINE.search(cause.line)
    return (found[1] or found[2]).rstrip(".") if found else ""
