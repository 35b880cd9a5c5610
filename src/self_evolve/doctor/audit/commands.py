"""Package scripts, and make, just and mise targets, that the instructions name and the repository lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from msgspec import Struct

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.cues import is_example, is_placeholder
from self_evolve.doctor.audit.mentions import commands_in, own_lines
from self_evolve.doctor.audit.near import advice, is_misspelt, near_name
from self_evolve.doctor.audit.results import Result, renaming, result
from self_evolve.doctor.audit.tasks import Tasks
from self_evolve.text.shell import Words
from self_evolve.text.terms import terms

_KINDS = {"make": "make", "just": "just", "mise": "mise", **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package")}
_LACKS = {
    "package": "No package.json has the script",
    "make": "No Makefile has the target",
    "just": "No justfile has the recipe",
    "mise": "mise has no task",
}
_NAME = re.compile(r"[A-Za-z][\w:-]*\w")
_TAKES_A_VALUE = (
    "--filter",
    "-F",
    "--workspace",
    "-w",
    "--prefix",
    "--cwd",
    "--dir",
    "-C",
    "-f",
    "--file",
    "--justfile",
)
_WRAPPERS = ("time", "sudo", "env", "xargs", "timeout")
_USUAL_SCRIPTS = ("lint", "typecheck", "format", "dev", "build", "check", "fmt", "e2e", "coverage")
_LONGEST_IN_PLAIN_BLOCK = 4


class _Call(Struct, frozen=True):
    program: str
    name: str


def dead_commands(audit: Audit) -> Iterator[Result]:
    if audit.repository is None:
        return
    tasks = Tasks(audit.repository)
    for document in (one for one in audit.documents if one.is_prose and one.folder):
        for call, numbers in _calls_in(document).items():
            known = tasks.of(_KINDS[call.program])
            if known is not None and not _is_defined(call, known, tasks, audit):
                yield from _dead(document, call, numbers, known)


def _calls_in(document: Document) -> dict[_Call, list[int]]:
    found: dict[_Call, list[int]] = defaultdict(list)
    for line in (line for line in own_lines(document) if any(program in line.text for program in _KINDS)):
        for words in commands_in(line):
            may_be_prose = line.language == "" and (
                len(words) > _LONGEST_IN_PLAIN_BLOCK or not all(map(terms, words[2:]))
            )
            call = None if may_be_prose else _call(words)
            if call and not is_placeholder(call.name) and not is_example(line.text, " ".join(words)):
                found[call].append(line.number)
    return found


def _call(words: Words) -> _Call | None:
    while words and ("=" in words[0] or words[0] in _WRAPPERS or words[0].isdigit()):
        words = words[1:]
    if not words or words[0] not in _KINDS:
        return None
    program, pairs = words[0], pairwise(words)
    plain = [word for before, word in pairs if before not in _TAKES_A_VALUE and word[0] != "-" and "=" not in word]
    if program in ("make", "just"):
        # "make sure" and "just the tests" are English.
        name = plain[0] if plain and (terms(plain[0]) or plain[0] in ("all", "up")) else ""
    elif plain[:1] in (["run"], ["run-script"]):
        name = "" if "--if-present" in words else "".join(plain[1:2])
    else:
        # A script may be run without `run`, but so are the program's own commands.
        is_script = plain and (":" in plain[0] or (plain[0] in _USUAL_SCRIPTS and program in ("pnpm", "yarn")))
        name = plain[0] if is_script or (plain[:1] == ["test"] and program in ("npm", "pnpm", "yarn")) else ""
    return _Call(program, name) if _NAME.fullmatch(name) else None


def _is_defined(call: _Call, known: set[str], tasks: Tasks, audit: Audit) -> bool:
    patterns = (re.sub(r"%|\$[({][^)}]*[)}]", "*", name) for name in known if "%" in name or "$" in name)
    if call.name.partition("::")[0] in known or any(fnmatchcase(call.name, pattern) for pattern in patterns):
        return True
    is_a_file = (
        call.program in ("make", "bun")
        and audit.repository is not None
        and audit.repository.has(call.name)
        and not audit.repository.inside(call.name)
    )
    return is_a_file or (call.program in ("bun", "yarn", "pnpm") and call.name in tasks.programs())


def _dead(document: Document, call: _Call, numbers: list[int], known: set[str]) -> Iterator[Result]:
    names = set(filter(_NAME.fullmatch, known))
    parts = set(re.split("[:_-]", call.name))
    longer = [name for name in names if parts < set(re.split("[:_-]", name))]
    near = near_name(call.name, names) or (longer[0] if len(longer) == 1 else "")
    repair = (
        renaming(document, numbers, call.name, near, after=call.program)
        if near and is_misspelt(call.name, near)
        else None
    )
    fix = advice(near, is_sure=is_misspelt(call.name, near)) if near else "Correct the command, or remove it."
    for number in dict.fromkeys(numbers):
        message = f"{_LACKS[_KINDS[call.program]]} `{call.name}`."
        yield result("DEAD_COMMAND", "warning", document, number, message, fix, repair=repair)
