"""The only way from a transcript's text to something that may be stored or sent."""

import re

from self_evolve.text.memo import memoized
from self_evolve.text.scrub import SECRET, scrub, secrets_in
from self_evolve.text.visible import without_controls

EXCERPT_LENGTH = 400
_LEAD_IN = 80


@memoized
def cleaned(text: str) -> str:
    """Returns the text without hidden characters and secrets."""
    return scrub(without_controls(text)).strip()


def cleaned_part(part: str, *wholes: str) -> str:
    """Returns a cleaned piece of those texts. It loses their secrets too, even without the words that mark them."""
    for whole in wholes:
        safe = cleaned(whole)
        for secret in sorted(secrets_in(without_controls(whole)), key=len, reverse=True) if SECRET in safe else ():
            # A password that is a plain word may also be the name of a user or a database.
            if not (secret.isalpha() and secret in safe):
                part = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", SECRET, part)
    return cleaned(part)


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
