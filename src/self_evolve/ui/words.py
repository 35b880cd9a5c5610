"""Turns strings into screen content with no markup, escapes or hidden characters. Every string goes through here."""

from collections.abc import Iterable, Mapping, Sequence

from textual.content import Content

from self_evolve.text.visible import visible

Piece = str | tuple[str, str]
"""Text, or text and its style."""

GOOD, WARNING, BAD, ACCENT, MUTED = "$text-success", "$text-warning", "$text-error", "$text-primary", "$quiet"
KEY = "bold $text-accent"
HEADING = f"bold {ACCENT}"


def text(*pieces: Piece) -> Content:
    styled = (piece if isinstance(piece, tuple) else (piece, "") for piece in pieces)
    return Content.assemble(*((visible(words).expandtabs(4), style) for words, style in styled))


def lines(parts: Iterable[Content | str]) -> Content:
    return Content("\n").join(text(part) if isinstance(part, str) else part for part in parts)


def flat(words: str) -> str:
    """Returns the words on one line. Hidden characters are spelled out first, since some count as white space."""
    return " ".join(visible(words).split())


def hanging(mark: Content, body: Content, width: int) -> Content:
    """Wraps `body` beside its mark. A bar runs down every line, and any other mark stands once."""
    below = mark if mark.plain.startswith("│") else text(" " * mark.cell_length)
    wrapped = body.wrap(max(10, width - mark.cell_length)) or [text()]
    return lines((below if number else mark) + line for number, line in enumerate(wrapped))


def labelled(label: str, value: str, width: int) -> Content:
    return hanging(text((f"{label:<13}", MUTED)), text(flat(value)), width)


def under_headings(lead: Sequence[Content], parts: Mapping[str, Sequence[Content]]) -> Content:
    drawn = [*lead]
    for heading, part in parts.items():
        drawn += [text(), text((heading, HEADING)), *part] if part else []
    return lines(drawn)
