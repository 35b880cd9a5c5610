"""Why a command failed, in fixed words. Output can say anything, so none of it is stored or sent to a model."""

import re

from self_evolve.text.patterns import any_of

NOT_FOUND = "command not found"
UNKNOWN_USAGE = "unknown option or script"
OUTAGE = "a passing outage"
RED_TEST = "a failing test or a fault in the code"
UNKNOWN = "an error"
_MISSING_SETTING = "a missing setting"

_CAUSES = {
    OUTAGE: r"\b(?:50[234]|429)\b.{0,30}(?:gateway|unavailable|too many|timeout|error)"
    r"|(?:http|status|error|code)\W{1,3}e?(?:5\d\d|429)\b|service unavailable|bad gateway|rate.?limit"
    r"|e(?:timedout|connreset|ai_again|notfound)\b"
    r"|temporary failure|temporarily|could not resolve host|connection (?:reset|timed out)|network is unreachable"
    r"|read timed out|tls handshake timeout",
    NOT_FOUND: r"command not found|: not found\s*$|is not recognized as|executable file not found|unknown command:",
    "a missing module": r"no module named|modulenotfounderror|cannot find (?:module|package)|importerror",
    UNKNOWN_USAGE: r"(?:unknown|unrecognized|invalid|illegal|unexpected) (?:option|argument|flag|command|switch)"
    r"|missing script|no rule to make target|is not a \w+ command|no such (?:option|command)|^usage:",
    "a service that was not running": r"connection refused|econnrefused|could not connect|daemon running",
    _MISSING_SETTING: r"environment variable",
    "permission denied": r"permission denied|eacces|externally.managed.environment",
    "a dependency or version conflict": r"eresolve|eunsupportedprotocol|unsupported engine|lockfile|requires python",
    RED_TEST: r"assert|\b\d+ (?:failed|failing|errors?)\b|^\W*fail(?:ed)?\b|\bexpected\b|tests? failed"
    r"|(?:syntax|type|name|value|key|index|attribute|reference)error|error ts\d+|error\[e\d+|panicked",
}
_PATTERNS = {cause: any_of(pattern, flags=re.MULTILINE) for cause, pattern in _CAUSES.items()}
_UNSET_VARIABLE = re.compile(r"KeyError: \W?[A-Z]+_[A-Z_]+\b|\b[A-Z_]{6,}\b.{0,12}(?i:not set|not defined|is required)")


def cause_of(error: str) -> str:
    # A pattern that ignores case takes twice as long.
    lower = error.lower()
    for cause, pattern in _PATTERNS.items():
        if pattern.search(lower) or (cause == _MISSING_SETTING and _UNSET_VARIABLE.search(error)):
            return cause
    return UNKNOWN
