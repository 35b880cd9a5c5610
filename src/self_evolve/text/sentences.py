"""Cutting text to size."""

import re

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?。！？])(?:(?<=[。！？])|(?<!\be\.g\.)(?<!\bi\.e\.)\s+)|\n+")


def sentences(text: str) -> list[str]:
    """Code blocks and quoted lines are left out: they are pasted, not said."""
    pieces = (piece.strip() for piece in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", text)))
    return [piece for piece in pieces if piece and not piece.startswith(">")]


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def token_cost_in_words(every_session: int, when_loaded: int) -> str:
    if not every_session:
        only_then = f"It adds about {counted(when_loaded, 'token')}, only when the skill loads."
        return only_then if when_loaded else "It costs no more tokens."
    amount = f"about {counted(abs(every_session), 'token')}"
    always = f"It adds {amount} to every session" if every_session > 0 else f"It saves {amount} in every session"
    return always + (f", and {when_loaded:,} when the skill loads." if when_loaded else ".")
