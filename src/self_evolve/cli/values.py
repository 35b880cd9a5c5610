"""Values that people type on the command line."""

import re
from collections.abc import Sequence

from self_evolve.control.values import PURGE_ALL, REINITIALIZE, RESET_BREAKER, USUAL_SINCE, duration, quiet_hours, since
from self_evolve.errors import Problem
from self_evolve.text.commands import command_line

__all__ = [
    "PURGE_ALL",
    "REINITIALIZE",
    "RESET_BREAKER",
    "USUAL_SINCE",
    "duration",
    "ids_and_length",
    "quiet_hours",
    "require_phrase",
    "since",
]


def ids_and_length(words: list[str], *, needs_id: bool) -> tuple[list[str], int]:
    """Splits `ID… [LENGTH]`. A last word that could be either, as 2d could, is the length; a whole id never could."""
    last = words[-1].strip().lower() if words else ""
    is_id = re.fullmatch(r"[0-9a-f]+", last) and not re.fullmatch(r"\d{1,3}|\d{1,6}d", last)
    if is_id or len(words) <= int(needs_id):
        return words, duration("1d")
    return words[:-1], duration(words[-1])


def require_phrase(given: str | None, more_words: Sequence[str], phrase: str, *command: object) -> None:
    """Raises unless the phrase was typed. It may be quoted or not, and may end in a version number."""
    words = " ".join([given or "", *more_words]).replace('"', " ").replace("'", " ").split()
    if words and re.fullmatch(r"v?\d+(\.\d+)+", words[-1]):
        words.pop()
    if given is None or words != phrase.split():
        raise Problem(
            "CONFIRMATION_REQUIRED",
            f"This needs the exact phrase {phrase}.",
            command_line(*command, "--confirm", *phrase.split()),
            consequence="Nothing was changed.",
        )
