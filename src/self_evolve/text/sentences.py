"""Splits text into sentences, and words counts and lists."""

import re

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?。！？])(?:(?<=[。！？])|(?<!\be\.g\.)(?<!\bi\.e\.)\s+)|\n+")


def sentences(text: str) -> list[str]:
    """Splits text into sentences, without code blocks and quoted lines, which are pasted."""
    pieces = (piece.strip() for piece in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", text)))
    return [piece for piece in pieces if piece and not piece.startswith(">")]


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
