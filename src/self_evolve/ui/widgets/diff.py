"""A diff whose long lines wrap beside their sign, so that no part of a change lies out of sight."""

import re

from textual.content import Content

from self_evolve.text.paths import short_path
from self_evolve.text.visible import visible
from self_evolve.ui.words import BAD, GOOD, MUTED, hanging, lines, text

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LOOKS = {"+": (GOOD, "on $added"), "-": (BAD, "on $removed")}
# `visible` leaves these alone, as prose needs them. In a change they pass for a plain space.
_ODD_SPACE = re.compile(r"[^\S \t]|\u2800")


def drawn_diff(diff: str, width: int) -> Content:
    """Lines are counted off against their hunk, since a changed line can look like a file's header."""
    drawn: list[Content] = []
    names: dict[int, str] = {}
    old_name, left = "", 0
    for line in diff.split("\n")[:-1]:
        if left:
            left -= 1 if line[:1] in _LOOKS else 2
            drawn += _wrapped(line[:1], line[1:], width)
        elif hunk := _HUNK.match(line):
            left = int(hunk[2] or 1) + int(hunk[4] or 1)
            whole = "A new file" if hunk[2] == "0" and old_name == "/dev/null" else ""
            drawn.append(text((whole or f"From line {hunk[1]}", MUTED)))
        elif line.startswith("--- "):
            old_name = line[4:]
        else:
            is_deleted = line[4:] == "/dev/null"
            names[len(drawn)] = f"{short_path(old_name)} is deleted" if is_deleted else short_path(line[4:])
    for place, name in reversed(names.items()):
        if len(names) > 1 or name.endswith(" is deleted"):
            drawn.insert(place, text((name, "bold")))
    return lines(drawn)


def _wrapped(sign: str, words: str, width: int) -> list[Content]:
    colour, ground = _LOOKS.get(sign, (MUTED, ""))
    spelled = _ODD_SPACE.sub(lambda space: space[0].encode("unicode_escape").decode(), visible(words))
    wrapped = hanging(text((f"{sign} ", f"bold {colour}")), text(spelled), width).split(allow_blank=True)
    return [line.extend_right(max(0, width - line.cell_length)).stylize_before(ground or colour) for line in wrapped]
