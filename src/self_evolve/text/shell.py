"""Splits a shell command line into its simple commands. It reads what agents usually write, and is no full parser."""

import re

from self_evolve.text.memo import remembered

Words = tuple[str, ...]

_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<redirect>\d?>&\d|(?:&|\d)?[<>]+\s*[^\s;&|]+)
      | (?P<word>(?:"(?:\\.|[^"\\])*+"?|'[^']*+'?|\$\([^()]*+\)|\\.|[^\s;&|<>])+)
      | (?P<end>[;&|\n]+)""",
    re.VERBOSE | re.DOTALL,
)


@remembered
def simple_commands(line: str) -> tuple[Words, ...]:
    """The words of each command in its lists and pipes, quotes kept, without redirections, comments and `cd`."""
    commands: list[list[str]] = [[]]
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", " ")):
        if token.lastgroup == "end":
            commands.append([])
        elif token.lastgroup == "word":
            commands[-1].append(token[0])
    return tuple(tuple(words) for words in commands if words and words[0] != "cd" and words[0][0] != "#")
