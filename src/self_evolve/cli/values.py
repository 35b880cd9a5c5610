"""Values that people type on the command line."""

import re
from collections.abc import Sequence

from self_evolve.control.values import PURGE_ALL, REINITIALIZE, RESET_BREAKER, duration, quiet_hours, since
from self_evolve.errors import Problem
from self_evolve.text.commands import command_line

__all__ = ["PURGE_ALL", "REINITIALIZE", "RESET_BREAKER", "duration", "quiet_hours", "require_phrase", "since"]

USUAL_SINCE = "30d"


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
