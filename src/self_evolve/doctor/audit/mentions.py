"""Finds the paths and commands that an instruction file names."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.doctor.audit import cues
from self_evolve.doctor.audit.audit import Document
from self_evolve.library.generated import generated_in
from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.statements import Line
from self_evolve.text import shell

_OF_SOURCES = """py pyi ts tsx js jsx mjs cjs mts go rs rb java kt kts swift c h cc cpp hpp cs php scala ex exs erl hs
lua dart vue svelte astro sh bash zsh ps1 sql proto graphql tf zig clj ml"""
_OF_OTHER_FILES = """md mdx mdc markdown rst txt json jsonc json5 yaml yml toml ini cfg conf xml html css scss csv lock
mod gradle csproj sln nix prisma ipynb png svg pdf"""
SOURCE_SUFFIXES = frozenset(_OF_SOURCES.split())
_SUFFIXES = SOURCE_SUFFIXES.union(_OF_OTHER_FILES.split())

_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^\s()]{1,300}))(?: \"[^\"\n]*\")?\)")
_IN_PROSE = re.compile(r"(?<![^\s(*\"'])(?:\.{0,2}/)?[\w.-]+(?:/[\w.-]+)+/?(?=[.,;:!?)*\"']*(?:\s|$))")
_PATH = re.compile(r"(?:~/|/)?[\w.][\w.+@/-]{0,250}")
_PLACE_IN_FILE = re.compile(r"(?:::?[\w.:-]+(?:\(\))?|#[\w-]+)$")
_SHELLS = ("sh", "bash", "shell", "zsh", "fish", "console", "shell-session", "terminal", "powershell", "")
_RUNNERS = "bash sh zsh source python python3 node bun tsx ts-node deno ruby npx bunx uv poetry pnpm bundle exec run"
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s")
_LISTED = re.compile(r"\s*(?:[-*+]|\|) +\**`([^`]+)`\**(?:$|:| +[-–—|:(#])")


class Mention(Struct, frozen=True):
    line: int
    written: str
    form: Literal["span", "link", "prose", "command"]
    need_not_exist: bool
    """Whether the text speaks of it as an example, as something that gets made, or as something that is not there."""
    is_pointed_at: bool
    """Whether the agent is sent to it, or it heads an entry of a list."""
    is_entry: bool = False


def own_lines(document: Document) -> list[Line]:
    """Returns the lines that people wrote. A part that a tool inserts speaks of any project, and not of this one."""
    if "<!--" not in document.text and "\n</" not in document.text:
        return document.lines
    generated, first = generated_in(document.text), document.text.count("\n", 0, body_start(document.text)) + 1
    if generated.is_whole_file or not generated.spans:
        return document.lines
    return [line for line in document.lines if not generated.covers(line.number - first)]


def commands_in(line: Line) -> Iterator[shell.Words]:
    """Yields the commands of a line of shell, or of the code spans in a line of prose."""
    if line.language is None:
        texts = [found[2] for found in cues.SPAN.finditer(line.text) if " " in found[2]] if "`" in line.text else []
    else:
        texts = [line.text.strip().removeprefix("$ ")] if line.language in _SHELLS else []
    for text in texts:
        yield from shell.simple_commands(re.sub(r"(?:^|\s)#.*", "", text))


def suffix_of(path: str) -> str:
    """Returns the last part's extension, if it is that of a kind of file."""
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix if stem.strip(".") and suffix in _SUFFIXES else ""


def paths_in(document: Document) -> Iterator[Mention]:
    above = earlier = ""
    for line in own_lines(document):
        is_item = line.language is not None or bool(_ITEM.match(line.text))
        if "." in line.text or "/" in line.text:
            in_sentence = line if is_item else replace(line, text=f"{earlier} {line.text}")
            yield from _paths_in_line(line, in_sentence, above if is_item else "")
        earlier = "" if line.level or line.language is not None else line.text
        if line.language is None and line.text and (not is_item or line.text.rstrip("*").endswith(":")):
            above = line.text if line.level or line.text.rstrip("*").endswith(":") else ""


def _paths_in_line(line: Line, in_sentence: Line, above: str) -> Iterator[Mention]:
    """`in_sentence` has the line above too, on which a wrapped sentence starts. `above` introduces the list."""
    entry = _LISTED.match(line.text)
    for written, form in dict(_candidates(line)).items():
        path = _PLACE_IN_FILE.sub("", written)
        if not _PATH.fullmatch(path) or not ("/" in path or suffix_of(path)) or "//" in path:
            continue
        is_entry = bool(entry and entry[1] == written)
        # What follows the head of an entry says what the file does, and not what is done to it.
        is_bare = is_entry or form == "command"
        is_excused = form != "link" and (
            cues.is_example(in_sentence.text, written)
            or cues.introduces_loose_names(above)
            or (is_entry and cues.is_said_to_be_optional(line.text))
            or (not is_bare and cues.need_not_exist(in_sentence.text, written, is_a_file=bool(suffix_of(path))))
        )
        is_pointed_at = is_bare or form == "link" or cues.points_at(in_sentence.text, written)
        yield Mention(line.number, path, form, is_excused, is_pointed_at, is_entry)


def _candidates(line: Line) -> Iterator[tuple[str, Literal["span", "link", "prose", "command"]]]:
    for words in commands_in(line):
        script = next((word for word in words if word not in _RUNNERS.split()), "")
        if "/" in script and (
            suffix_of(script) in SOURCE_SUFFIXES or script.startswith(("bin/", "script/", "scripts/"))
        ):
            yield script, "command"
    if line.language is not None:
        return
    without_labels = re.sub(r"\[[^\[\]]*\](?=\()", "]", line.text)
    yield from ((found[2], "span") for found in cues.SPAN.finditer(without_labels) if " " not in found[2])
    prose = cues.SPAN.sub(" ", without_labels)
    yield from ((unquote(re.split("[#?]", one or other)[0]), "link") for one, other in _LINK.findall(prose))
    bare = (name.rstrip(".") for name in _IN_PROSE.findall(_LINK.sub(" ", prose))) if "/" in prose else ()
    yield from ((name, "prose") for name in bare if suffix_of(name) and not suffix_of(name.partition("/")[0]))
