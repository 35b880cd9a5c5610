"""A diff whose long lines wrap beside their sign, so that no part of a change lies out of sight."""

import re
from itertools import takewhile

from textual.content import Content

from self_evolve.text.paths import short_path
from self_evolve.text.visible import spelled_out
from self_evolve.ui.words import BAD, GOOD, MUTED, hanging, lines, text

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LOOKS = {"+": (GOOD, "on $added"), "-": (BAD, "on $removed")}
_WORD = re.compile(r"\w+|\W")
_NO_FILE = "/dev/null"


def drawn_diff(diff: str, width: int) -> Content:
    """Draws a diff. Lines are counted off against their hunk, since a changed line can look like a file's header."""
    drawn: list[Content] = []
    names: dict[int, str] = {}
    old_name, new_name, left = "", "", 0
    hunk_lines: list[str] = []
    for line in diff.split("\n")[:-1]:
        if left:
            left -= 1 if line[:1] in _LOOKS else 2
            hunk_lines.append(line)
            if not left:
                drawn += _drawn_hunk(hunk_lines, width)
        elif hunk := _HUNK.match(line):
            left, hunk_lines = int(hunk[2] or 1) + int(hunk[4] or 1), []
            whole = "A new file" if old_name == _NO_FILE else "The whole file goes" if new_name == _NO_FILE else ""
            drawn.append(text((whole or f"From line {hunk[1]}", MUTED)))
        elif line.startswith("--- "):
            old_name = line[4:]
        else:
            new_name = line[4:]
            names[len(drawn)] = short_path(old_name if new_name == _NO_FILE else new_name)
    for place, name in reversed([*names.items()] if len(names) > 1 else []):
        drawn.insert(place, text("\n" * bool(place), (name, "bold")))
    return lines(drawn)


def _drawn_hunk(hunk: list[str], width: int) -> list[Content]:
    signs, words = "".join(line[:1] for line in hunk), [text(spelled_out(line[1:])) for line in hunk]
    for rewritten in re.finditer(r"(?<!-)-\+(?!\+)", signs):
        place = slice(*rewritten.span())
        words[place] = _with_differences_marked(*words[place])
    return [line for sign, one in zip(signs, words, strict=True) for line in _wrapped(sign, one, width)]


def _with_differences_marked(old: Content, new: Content) -> list[Content]:
    """Returns both lines, with what lies between their common first and last words marked."""
    first, second = _WORD.findall(old.plain), _WORD.findall(new.plain)
    start = _shared_start(first, second)
    end = _shared_start(first[len(start) :][::-1], second[len(start) :][::-1])
    before, after = len("".join(start)), len("".join(end))
    return [one.stylize("bold underline", before, len(one) - after) if before or after else one for one in (old, new)]


def _shared_start(first: list[str], second: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))]


def _wrapped(sign: str, words: Content, width: int) -> list[Content]:
    colour, ground = _LOOKS.get(sign, (MUTED, ""))
    wrapped = hanging(text((f"{sign} ", f"bold {colour}")), words, width).split(allow_blank=True)
    return [(line + " " * (width - line.cell_length)).stylize_before(ground or colour) for line in wrapped]
