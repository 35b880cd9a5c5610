"""Splits a shell command line, and tells what kind of thing a command does. It is no full parser."""

import re

from self_evolve.text.memo import memoized, memoized_briefly

Words = tuple[str, ...]
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<redirect>\d?>&\d|(?:&|\d)?[<>]+\s*[^\s;&|]+)
      | (?P<word>(?:"(?:\\.|[^"\\])*+"?|'[^']*+'?|\$\([^()]*+\)|\\.|[^\s;&|<>])+)
      | (?P<end>[;&|\n]+)""",
    re.VERBOSE | re.DOTALL,
)

_LONGEST_COMMAND = 200
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_DECORATION = re.compile(
    r"^cd\s+[\"']?[/~]\S*\s*(?:&&|;)\s*|\s+2>(?:&1|\s*/dev/null)|\s*\|\s*(?:head|tail|grep|cat)\b.*"
)
_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|pwd|which|type|command|echo|wc|tree|stat|file|nl|awk|sed|diff|env|printenv"
    r"|sort|uniq|cut|tr|jq|od|xxd|printf|sleep|ps|lsof|true|test|date|cd\s+\S+$"
    r"|git (?:status|log|diff|show|branch|remote|rev-parse|ls-files))(?:\s|$)"
    r"|\S+(?: [\w-]+)* (?:--version|--help|-V)$|(?:for|do|done|if|then|else|fi|while)\b"
)
_CHANGES_FILES = re.compile(
    r"\bsed\s+-\w*i|\bperl\s+-\w*i|<<|(?<![0-9&-])>+\s*(?!/dev/null)[\w./]|\b(?:apply_patch|patch|tee|black)\b"
    r"|--(?:fix|write)\b|\bgit (?:checkout|restore|stash|apply|revert|reset)\b"
)
_VERIFIES = re.compile(r"\b(?:pytest|jest|vitest|tests?|lint|eslint|ruff|mypy|tsc|typecheck|check|clippy|vet)\b")
_BYPASSES = re.compile(
    r"--(?:force|no-verify|no-gpg-sign|insecure|no-check|skip|ignore|deselect|break-system|allow-|unsafe|no-sandbox)"
    r"|\b(?:push|add|rm|clean)\b.* -\w*f\b|\bcommit\b.* -n\b|\bcurl\b.* -\w*k\b|\bsudo\b"
    r"|\bchmod\b.*777|\|\|\s*(?:true|:)"
    r"|\b(?:SKIP\w*|HUSKY|\w*NO_VERIFY|\w*REJECT_UNAUTHORIZED)=|\breset --hard\b|hooksPath"
)
_INSTALLS_OR_BUILDS = re.compile(
    r"(?:\S+ ){1,4}?(?:install|i|ci|add|sync|download|tidy|restore|bootstrap|setup|build|compile|generate|codegen)"
    r"(?: |$)|(?:yarn|make|bundle)$"
)
_FORMATS = re.compile(r"\b(?:fix|fmt|format)\b")
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")


@memoized_briefly
def bare(command: str) -> str:
    """Returns the command without the change of folder and the trimming of output that agents put around it."""
    return _DECORATION.sub("", command.strip()).strip()


@memoized_briefly
def words(command: str) -> list[str]:
    return _WORD.findall(bare(command))


@memoized_briefly
def head(command: str) -> str:
    """Returns the program and its subcommand, as in `npm run build`."""
    program, *rest = words(command) or [""]
    if rest[:1] == ["run"] and len(rest) > 3 and rest[1].startswith("--"):
        rest = ["run", *rest[3 if "=" not in rest[1] else 2 :]]  # An option that picks the package to run in.
    depth = 2 if rest[:1] in (["run"], ["compose"], ["exec"], ["-m"]) else 1
    kept = [word for word in rest[:depth] if word == "-m" or _PLAIN_WORD.fullmatch(word)]
    return " ".join([program, *(kept if kept == rest[: len(kept)] else [])])


@memoized_briefly
def only_looks(command: str) -> bool:
    return bool(_LOOKS.match(bare(command))) and not writes_files(command)


def only_verifies(command: str) -> bool:
    return bool(_VERIFIES.search(head(command)))


def installs_or_builds(command: str) -> bool:
    return bool(_INSTALLS_OR_BUILDS.match(command)) and "git" not in command.split()[:2] and not only_looks(command)


def prepares(command: str) -> bool:
    """Whether it may be what another command needed first. Deleting or moving files is never advised."""
    is_idle = only_looks(command) or (only_verifies(command) and not _FORMATS.search(command))
    return not is_idle and not handles_files(command)


def handles_files(command: str) -> bool:
    """Whether it is a git, file or process command, which agents run between any two steps."""
    return command.split()[0] in ("git", "rm", "mv", "cp", "chmod", "kill", "pkill")


def bypasses_a_safeguard(command: str) -> bool:
    return bool(_BYPASSES.search(command))


@memoized_briefly
def writes_files(command: str) -> bool:
    return bool(_CHANGES_FILES.search(command))


@memoized_briefly
def is_quotable(command: str) -> bool:
    text = bare(command)
    return 0 < len(text) <= _LONGEST_COMMAND and "\n" not in text and "`" not in text


@memoized
def simple_commands(line: str) -> tuple[Words, ...]:
    """Returns the words of each command in a line, quotes kept, without redirections, comments and `cd`."""
    commands: list[list[str]] = [[]]
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", " ")):
        if token.lastgroup == "end":
            commands.append([])
        elif token.lastgroup == "word":
            commands[-1].append(token[0])
    return tuple(tuple(words) for words in commands if words and words[0] != "cd" and words[0][0] != "#")
