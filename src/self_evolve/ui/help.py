"""The help that `?` shows."""

from itertools import zip_longest

from textual.content import Content

from self_evolve.ui.words import HEADING, KEY, lines, text

_EVERYWHERE = {
    "1 to 8": "Go to a section",
    "↑ ↓ j k": "Move",
    "enter esc": "Open, and go back",
    "space b": "Scroll the detail",
    "← → /": "Filter, and search",
    "l x": "Learn, and cancel it",
    "t": "Light or dark",
    "q": "Quit",
}
_ELSEWHERE = {
    "h": "Report: write as HTML",
    "w r": "Lessons: word, reject",
    "a r": "Guards: accept, remove",
    "d s": "Team: draft, share",
    "o": "Go to a recommendation",
}
_ON_A_RECOMMENDATION = {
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
    "v V": "Mark one, or all",
}
_COLUMNS = (
    {"Everywhere": _EVERYWHERE, "In sections 5 to 8": _ELSEWHERE},
    {"On a recommendation": _ON_A_RECOMMENDATION},
)
_COLUMN = 37


def keys(width: int) -> Content:
    columns = [_column(groups) for groups in _COLUMNS]
    rows = [left.truncate(_COLUMN, pad=True) + right for left, right in zip_longest(*columns, fillvalue=text())]
    if any(row.cell_length > width for row in rows):
        rows = [*columns[0], text(), *columns[1]]
    return lines([*rows, "", "The mouse works too. Nothing is written until you confirm it."])


def _column(groups: dict[str, dict[str, str]]) -> list[Content]:
    rows = []
    for heading, meanings in groups.items():
        rows += [text(), text((heading, HEADING)), *(text((f"{key:<11}", KEY), one) for key, one in meanings.items())]
    return rows[1:]
