"""Runs every finder, and joins what they find."""

from self_evolve.text.secrets import commands, keys, named, prose, syntax
from self_evolve.text.secrets.names import names_in
from self_evolve.text.secrets.values import Span, whole_span


def find_secrets(text: str) -> list[Span]:
    """Returns where the secrets are, in order and without overlaps."""
    # Patterns that ignore case are several times slower. İ is the one letter whose lower case is longer.
    lower = text.replace("İ", "I").lower()
    found = [*keys.find(text, lower), *syntax.find(text, lower), *commands.find(text, lower)]
    covered = 0
    for name in names_in(text, lower):
        if name.start >= covered and (span := named.value_of(name, text) or prose.value_near(name, text)):
            found.append(span)
            covered = span[1] if span[0] <= name.end + 4 else covered
    joined: list[Span] = []
    for start, end in sorted(found):
        if joined and end <= joined[-1][1]:
            continue
        start, end = whole_span(text, (start, end))
        joined.append((joined.pop()[0] if joined and start < joined[-1][1] else start, end))
    return joined
