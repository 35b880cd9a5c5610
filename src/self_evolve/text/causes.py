"""Why a tool call failed: a cause in fixed words, and the one line of the output that shows it."""

import re

from msgspec import Struct

from self_evolve.text.memo import memoized_briefly
from self_evolve.text.patterns import any_of

NOT_FOUND = "command not found"
UNKNOWN_USAGE = "unknown option or script"
UNKNOWN_SKILL = "no such skill"
MISSING_MODULE = "a missing module"
MISSING_SETTING = "a missing setting"
MISSING_PATH = "no such file or folder"
WRONG_ENDPOINT = "no such address"
OUTAGE = "a passing outage"
RED_TEST = "a failing test or a fault in the code"
CANCELLED = "cancelled with another call"
UNKNOWN = "an error"

_LONGEST_LINE = 200
_SEARCHED = 8000
"""Characters at each end of an output."""

_QUOTE = "[`'\"‘’]?"
_PROGRAM = r"(?<![\w./+-])(?P<name>[\w./+-]{1,80})"
_VARIABLE = r"(?-i:(?P<name>[A-Z][A-Z0-9]{0,30}_[A-Z0-9_]{1,60}))"
# In order of precedence. Each pattern is tried only on lines that hold one of its lower-case words.
_SIGNS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (CANCELLED, ("sibling tool call", "parallel tool call"), r"tool call (?:.* )?errored"),
    (UNKNOWN_SKILL, ("skill",), rf"unknown skill: /?{_PROGRAM}"),
    (UNKNOWN_SKILL, ("skill",), rf"^\W*(?:error: )?skill (?:not found: |{_QUOTE}[\w:-]+{_QUOTE} not found)"),
    (NOT_FOUND, ("not found",), rf"command not found: {_PROGRAM}"),
    (NOT_FOUND, ("not found",), rf"{_PROGRAM}{_QUOTE}: (?:(?:command|executable file) not found|(?-i:not found)\s*$)"),
    (NOT_FOUND, ("not recognized",), rf"{_PROGRAM}{_QUOTE} is not recognized as"),
    (NOT_FOUND, ("executable",), rf"could not (?:locate|find) executable {_QUOTE}{_PROGRAM}"),
    (NOT_FOUND, ("command not found",), r"command not found"),
    (
        UNKNOWN_USAGE,
        ("unknown", "unrecogni", "invalid", "illegal", "unexpected", "no such"),
        r"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:shorthand |json )?"
        rf"(?:option|argument|flag|(?:sub)?command|switch|choice|primary)s?\b"
        rf"(?: --(?= )|:)? ?{_QUOTE}(?P<name>[\w:-]*)",
    ),
    (
        UNKNOWN_USAGE,
        ("script", "no rule to"),
        rf"(?:missing script:?|script not found|no rule to make target) {_QUOTE}(?P<name>[\w:./-]+)",
    ),
    (UNKNOWN_USAGE, ("is not a",), rf"{_PROGRAM}{_QUOTE} is not a \w+ command"),
    (
        MISSING_SETTING,
        ("missing", "keyerror", "variable"),
        rf"(?:missing(?: required)?(?: env\w*)?(?: var\w*)?|keyerror|environment variable):? {_QUOTE}{_VARIABLE}",
    ),
    (
        MISSING_SETTING,
        ("not set", "not defined", "required", "must be set", "unbound"),
        rf"\b{_VARIABLE}\b.{{0,30}}(?:not set|is required|must be set|unbound variable)",
    ),
    (
        MISSING_MODULE,
        ("module", "package"),
        rf"(?:no module named|cannot find (?:module|package)|not found in module) {_QUOTE}(?P<name>[\w@./-]*)",
    ),
    (MISSING_MODULE, ("importerror", "modulenotfound"), r"importerror|modulenotfounderror"),
    (
        WRONG_ENDPOINT,
        ("404", "405"),
        r"\bhttp(?:/[\d.]+)?\W{1,3}40[45]\b|\b40[45]\W{1,3}(?:not found|method not)|error: 40[45]",
    ),
)
_PATTERNS = [(cause, words, re.compile(pattern, re.IGNORECASE)) for cause, words, pattern in _SIGNS]

_OUTAGE = any_of(
    r"\b(?:50[234]|429)\b.{0,30}(?:gateway|unavailable|too many|timeout|error)"
    r"|(?:http|status|error|code)\W{1,3}e?(?:5\d\d|429)\b|service unavailable|bad gateway|rate.?limit"
    r"|e(?:timedout|connreset|ai_again|notfound)\b"
    r"|temporary failure|temporarily|could not resolve host|connection (?:reset|timed out)|network is unreachable"
    r"|read timed out|tls handshake timeout"
)
_BROAD = {
    UNKNOWN_USAGE: r"^usage:",
    "a service that was not running": r"connection refused|econnrefused|could not connect|daemon running",
    MISSING_SETTING: r"environment variable",
    "permission denied": r"permission denied|eacces|externally.managed.environment",
    "a dependency or version conflict": r"eresolve|eunsupportedprotocol|unsupported engine|lockfile|requires python",
    RED_TEST: r"assert|\b\d+ (?:fail|failed|failing)\b|^\W*fail(?:ed)?\b|\bexpected\b|tests? failed"
    r"|(?:syntax|type|name|value|key|index|attribute|reference)error|error ts\d+|error\[e\d+|panicked",
    MISSING_PATH: r"(?:file|path|directory) (?:does not exist|not found)|no such file or directory(?!, posix_spawn)",
}
_BROAD_PATTERNS = {cause: any_of(pattern, flags=re.MULTILINE) for cause, pattern in _BROAD.items()}
_ERROR_WORD = re.compile(r"error|fatal|fail|cannot|denied|unable", re.IGNORECASE)
_STATUS_LINE = re.compile(r"(?:exit code|process exited)\b.{0,20}$", re.IGNORECASE)
# Source code, a diff or a search result that only mentions an error.
_QUOTED_SOURCE = re.compile(r"\s*(?:\d+\s*[|→:-]|[+-]\s|\S+\.\w+[:-]\d+[:-]\s\s)|.*\b(?:throw new|raise|return) \w")
_MARKUP = re.compile(r"</?tool_use_error>|\x1b\[[\d;]*m")
_SENTENCE_END = re.compile(r"(?<=\S[.!?])\s")

HIDDEN_BY_A_PIPE = (NOT_FOUND, UNKNOWN_USAGE, MISSING_SETTING, MISSING_MODULE, WRONG_ENDPOINT)
"""The causes that are plain enough to believe when the exit code says that all went well."""


class Cause(Struct, frozen=True):
    kind: str
    line: str = ""
    """From the output, so untrusted and not yet scrubbed."""
    name: str = ""
    """The program, option, module or variable that the line names."""


@memoized_briefly
def cause_of(error: str) -> Cause:
    """Returns the cause of a failure from its output, or `UNKNOWN` with its likeliest line."""
    lower = error.lower()
    named = named_cause(error)
    if (outage := _OUTAGE.search(lower)) and not (named and named.kind == CANCELLED):
        return Cause(OUTAGE, _line_at(error, lower, outage.start()))
    if named:
        return named
    for kind, pattern in _BROAD_PATTERNS.items():
        if found := pattern.search(lower):
            return Cause(kind, _line_at(error, lower, found.end() - 1))
    lines = [line for line in error.splitlines() if line.strip(" …") and not _STATUS_LINE.match(line)]
    return Cause(UNKNOWN, _shortened(next(filter(_ERROR_WORD.search, lines), lines[0] if lines else "")))


def named_cause(output: str) -> Cause | None:
    """Finds a fault in how the project or machine is set up. Word searches go first, since most output has none."""
    if len(output) > 2 * _SEARCHED:
        output = output[:_SEARCHED].rpartition("\n")[0] + "\n" + output[-_SEARCHED:].partition("\n")[2]
    lower = output.lower()
    for kind, words, pattern in _PATTERNS:
        present = [word for word in words if word in lower]
        for line in output.splitlines() if present else ():
            plain = _MARKUP.sub("", line) if len(line) < 1000 and any(w in line.lower() for w in present) else ""
            if plain and (found := pattern.search(plain)) and not _QUOTED_SOURCE.match(plain):
                return Cause(kind, _shortened(plain, found.end()), (found.groupdict().get("name") or "").rstrip(".:"))
    return None


def _line_at(text: str, lower: str, place: int) -> str:
    """Returns the line of `text` at that place in `lower`. Case can change a text's length, but not its lines."""
    return _shortened(text.split("\n")[lower.count("\n", 0, place)])


def _shortened(line: str, sign_end: int = 0) -> str:
    """Cuts the line after the sentence that shows the cause, in whole words, so that no secret is cut in half."""
    line = _MARKUP.sub("", line)
    if end := _SENTENCE_END.search(line, sign_end):
        line = line[: end.start()]
    line = " ".join(line.split())
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE + 1].rpartition(" ")[0]
