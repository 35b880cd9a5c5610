"""Dark, light, and the terminal's own colours for NO_COLOR."""

import os
from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    name="dark",
    primary="#7aa2f7",
    accent="#e0af68",
    success="#73c991",
    warning="#e0af68",
    error="#f7768e",
    foreground="#d5dae8",
    background="#16181f",
    surface="#1d202a",
    panel="#252936",
    variables={"quiet": "#8e96ab", "frame": "#3d4356", "chosen": "#2c3654", "added": "#1b3026", "removed": "#3a2029"},
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#2b5fd9",
    accent="#b35c00",
    success="#1a8a45",
    warning="#b57400",
    error="#d1243a",
    foreground="#1f2430",
    background="#fbfbfd",
    surface="#f1f2f6",
    panel="#e4e7ee",
    variables={"quiet": "#5f677a", "frame": "#b9bfcd", "chosen": "#d9e3fb", "added": "#dcf4e3", "removed": "#fde2e4"},
)
_ANSI = BUILTIN_THEMES["ansi-dark"]
PLAIN = replace(_ANSI, name="plain", variables=_ANSI.variables | dict.fromkeys(DARK.variables, "ansi_default"))


def first_theme(wanted: str | None) -> str:
    if os.environ.get("NO_COLOR"):
        return PLAIN.name
    # Terminals that set this end it with the number of their background colour.
    is_light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return wanted or (LIGHT if is_light else DARK).name
