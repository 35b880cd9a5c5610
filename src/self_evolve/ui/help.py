"""The help that `?` shows."""

from itertools import zip_longest

from textual.content import Content

from self_evolve.ui.words import HEADING, KEY, lines, text

_KEYS = {
    "Everywhere": {
        "1 2 3 4": "Go to a section",
        "↑ ↓ j k": "Move",
        "enter esc": "Open, and go back",
        "← →": "Switch the filter",
        "/": "Search a list",
        "l": "Learn from your history",
        "x": "Cancel the running work",
        "t": "Light or dark",
        "q": "Quit",
    },
    "On a recommendation": {
        "a": "Apply",
        "e": "Edit in $EDITOR first",
        "p": "Prove that it helps",
        "r": "Reject, with a reason",
        "s": "Snooze",
        "u": "Undo",
        "d": "Drop wrong evidence",
        "w": "Reword the rule",
        "m": "Skill or instruction",
        "f": "Enforce it with a guard",
        "c": "Choose its folder",
        "space b": "Scroll the detail",
    },
}
_COLUMN = 37


def keys(width: int) -> Content:
    columns = [
        [text((heading, HEADING)), *(text((f"{key:<11}", KEY), meaning) for key, meaning in meanings.items())]
        for heading, meanings in _KEYS.items()
    ]
    rows = [left.truncate(_COLUMN, pad=True) + right for left, right in zip_longest(*columns, fillvalue=text())]
    if any(row.cell_length > width for row in rows):
        rows = [*columns[0], text(), *columns[1]]
    return lines([*rows, "", "The mouse works too. No skill is written until you confirm it."])
