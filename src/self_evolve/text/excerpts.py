"""The only way from a transcript's text to something that may be stored or sent."""

from self_evolve.text.memo import memoized
from self_evolve.text.scrub import scrub
from self_evolve.text.visible import without_controls

EXCERPT_LENGTH = 400
_LEAD_IN = 80


@memoized
def cleaned(text: str) -> str:
    """Returns the text without hidden characters and secrets."""
    return scrub(without_controls(text)).strip()


def excerpt(text: str, around: str = "") -> str:
    """Returns a short turn whole and, of a long one, the part that holds `around`. Both are cleaned."""
    text = cleaned(text)
    if len(text) <= EXCERPT_LENGTH:
        return text
    start = max(0, text.find(cleaned(around)[:40]))
    if start + len(around) <= EXCERPT_LENGTH or start < _LEAD_IN:
        start = 0
    cut = text[start : start + EXCERPT_LENGTH]
    return ("…" if start else "") + cut + ("…" if start + EXCERPT_LENGTH < len(text) else "")
