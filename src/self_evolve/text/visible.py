"""Characters that a terminal obeys or that a reader cannot see: show them, or take them out."""

import re
import unicodedata

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
_DIRECTION = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_ZERO_WIDTH = (
    r"\u00ad\u034f\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200d\u2060-\u2065\u206a-\u206f\u3164\ufeff\uffa0"
    r"\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e00ff"
)
_SURROGATES = r"\ud800-\udfff"
_SELECTORS = r"\ufe00-\ufe0f\U000e0100-\U000e01ef"
# One variation selector picks the look of an emoji, keycap or ideograph. Anywhere else it can only carry hidden data.
_STRAY_SELECTOR = rf"[{_SELECTORS}](?<![^\x00-\x7f{_SELECTORS}{_CONTROLS}{_DIRECTION}{_ZERO_WIDTH}].)(?!\u20e3)"
_HIDDEN = re.compile(rf"[{_CONTROLS}{_DIRECTION}{_ZERO_WIDTH}{_SURROGATES}]|{_STRAY_SELECTOR}")
_ANSI_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\x9c\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, links and the clipboard
    r"|\x1b[()*+][0-~]|\x1b[78=>DEMc]"
)
_ODD_SPACE = re.compile(r"[^\S \t]|\u2800")
_JOINERS = "\u200c\u200d"
_FIRST_JOINING_LETTER = "\u0600"


def visible(text: str) -> str:
    """Spells every hidden character as an escape. Tabs and line ends, CRLF included, stay."""
    return _HIDDEN.sub(_escaped, text)


def spelled_out(line: str) -> str:
    """Spells unusual spaces as escapes too. In a line of a diff they must not pass for plain ones."""
    return _ODD_SPACE.sub(_escaped, visible(line))


def without_controls(text: str) -> str:
    """Removes ANSI sequences and hidden characters, but keeps the joiners that scripts and emoji need."""
    return _HIDDEN.sub(_needed_joiner, _ANSI_SEQUENCE.sub("", text))


def _escaped(hidden: re.Match[str]) -> str:
    if hidden.string.startswith("\r\n", hidden.start()):
        return hidden[0]
    return hidden[0].encode("unicode_escape").decode("ascii")


def _needed_joiner(hidden: re.Match[str]) -> str:
    if hidden[0] not in _JOINERS or hidden.start() == 0:
        return ""
    previous = hidden.start() - 1
    character = hidden.string[previous]
    joins = character >= _FIRST_JOINING_LETTER and unicodedata.category(character) in {
        "Lo",
        "Mn",
        "Mc",
        "So",
        "Sk",
        "Sm",
    }
    return hidden[0] if joins and not _HIDDEN.match(hidden.string, previous) else ""
