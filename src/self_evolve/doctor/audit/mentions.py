"""Finds what an instruction file names as a path, and tells a claim that it exists from an example or an output."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.doctor.audit.audit import Document
from self_evolve.doctor.audit.repository import Repository
from self_evolve.library.generated import generated_in
from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.statements import Line
from self_evolve.text import shell

SOURCE_SUFFIXES = frozenset(
    [
        "py",
        "pyi",
        "ts",
        "tsx",
        "js",
        "jsx",
        "mjs",
        "cjs",
        "mts",
        "go",
        "rs",
        "rb",
        "java",
        "kt",
        "kts",
        "swift",
        "c",
        "h",
        "cc",
        "cpp",
        "hpp",
        "cs",
        "php",
        "scala",
        "ex",
        "exs",
        "erl",
        "hs",
        "lua",
        "dart",
        "vue",
        "svelte",
        "astro",
        "sh",
        "bash",
        "zsh",
        "ps1",
        "sql",
        "proto",
        "graphql",
        "tf",
        "zig",
        "clj",
        "ml",
    ]
)
SUFFIXES = SOURCE_SUFFIXES | frozenset(
    [
        "md",
        "mdx",
        "mdc",
        "markdown",
        "rst",
        "txt",
        "json",
        "jsonc",
        "json5",
        "yaml",
        "yml",
        "toml",
        "ini",
        "cfg",
        "conf",
        "xml",
        "html",
        "css",
        "scss",
        "csv",
        "lock",
        "mod",
        "gradle",
        "csproj",
        "sln",
        "nix",
        "prisma",
        "ipynb",
        "png",
        "svg",
        "pdf",
    ]
)

_SPAN = re.compile(r"(`++) ?(.+?) ?\1(?!`)")
_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^\s()]{1,300}))(?: \"[^\"\n]*\")?\)")
_IN_PROSE = re.compile(r"(?<![^\s(*\"'])(?:\.{0,2}/)?[\w.-]+(?:/[\w.-]+)+/?(?=[.,;:!?)*\"']*(?:\s|$))")
_PATH = re.compile(r"(?:~/|/)?[\w.][\w.+@/-]{0,250}")
_PLACE_IN_FILE = re.compile(r"(?:::?[\w.:-]+(?:\(\))?|#[\w-]+)$")
_SHELLS = ("sh", "bash", "shell", "zsh", "fish", "console", "shell-session", "terminal", "powershell", "")
_INTERPRETERS = ("bash", "sh", "zsh", "python", "python3", "node", "bun", "tsx", "deno", "ruby", "source")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s")
_LISTED = re.compile(r"\s*(?:[-*+]|\|) +\**`([^`]+)`\**(?:$|:| +[-–—|:(#])")

_PLACEHOLDER = re.compile(
    r"path/to|\.\.\.|(?<![a-z])(?:foo|bar|baz|xx+|xyz|abc|yyyy|nnn+|your|my(?!py|sql)[a-z]*|some|new|example|filename|name|placeholder)"
    r"(?![a-z])|(?-i:\b(?:My|Your|Some|New|Example)[A-Z]|Name\b)|(?:^|/)(?:file\d?|[a-z])(?:\.|/|$)",
    re.IGNORECASE,
)
_MADE_BY_TOOLS = re.compile(
    r"(?:^|/)(?:[._]?(?:dist|build|out|output|target|coverage|cache|tmp|temp|logs?|generated|gen|venv|env|git|next"
    r"|nuxt|turbo|tox|idea|vscode|worktrees|site)|node_modules|__pycache__|vendor|bin|obj|htmlcov|artifacts)(?:/|$)"
    r"|(?:^|/)\.env\b|\.local\b|\.(?:generated|gen|min|pb)\.|_pb2|\.egg-info|_cache\b|secrets?\.|credentials"
)
_MAY_HOLD_SOURCES = ("bin", "build", "cache", "env", "git", "log", "output", "site")
_EXAMPLE = re.compile(
    r"\be\.g\b|\bexamples?\b|\bsuch as\b|\bfor instance\b|\blike\b|\bsample\b|\bnam(?:ed|ing)\b|\bformat:|[❌✅]"
    r"|\b(?:good|bad|wrong|correct)\W*:|\bkebab|\bsnake.case|\bcamel.?case|\bpascal.?case|\bconvention",
    re.IGNORECASE,
)
_NEED_NOT_EXIST = re.compile(
    r"\b(?:creat(?:e[sd]?|ing)|generat(?:e[sd]|ing)|auto-?generat\w+|writ(?:es?|ten|ing)|sav(?:e[sd]?|ing)|outputs?"
    r"|produc(?:e[sd]?|ing)|emit\w*|scaffold\w*|cop(?:y|ies|ied)|download\w*|export(?:s|ed) to|logs? .*\bto|stored"
    r"|add(?:s|ed|ing)? (?:an?|new)|a new|new (?:file|folder|directory|module)|removes?|removed|delet(?:e[sd]?|ing)|cleanup"
    r"|renam(?:e[sd]?|ing)|moved|replace[sd]|no longer|former(?:ly)?|previously|used to|legacy|deprecated|old"
    r"|(?:if|when|unless|where)\b.{0,40}\b(?:exists?|present|available|missing|found|has|have)|optional(?:ly)?|if any"
    r"|not? (?:\w+ )?exists?|doesn't exist|there is no|instead of|rather than|(?:git-?)?ignored?|untracked|temporary"
    r"|planned|future|todo|will be|branch(?:es)?|runtime|local(?:ly)?-only|not committed|(?:other|another|separate"
    r"|sibling|upstream|target|user'?s'?|their|consumer'?s?) (?:repo\w*|projects?|apps?))\b",
    re.IGNORECASE,
)
_MAY_BE_ABSENT = re.compile(r"\b(?:generated|created|optional|(?:git-?)?ignored|planned)\b", re.IGNORECASE)
_OF_A_SERVICE = re.compile(r"\b(?:issues?|github|repo\w*|images?|registry|models?|labels?|routes?|endpoints?)\b", re.I)
_GONE = re.compile(
    r"\b(?:no longer|not exist|doesn't exist|there is no|removed|renamed|deprecated|fails|if (?:\w+ ){0,3}exists)\b",
    re.I,
)
_DENIED = re.compile(r"\b(?:no|not|never|don'?t|avoid|without)\b[^.;,]{0,30}$", re.IGNORECASE)
_POINTS_AT = re.compile(
    r"\b(?:see|read|refer(?:ence| to)?|consult|follow|check|look at|edit|update|in|from|under|at)\W*(?:the )?\W*$", re.I
)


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
    generated, first = generated_in(document.text), document.text.count("\n", 0, body_start(document.text)) + 1
    if generated.is_whole_file or not generated.spans:
        return document.lines
    return [line for line in document.lines if not generated.covers(line.number - first)]


def commands_in(line: Line) -> Iterator[shell.Words]:
    """Yields the commands of a line of shell, or of the code spans in a line of prose."""
    if line.language is None:
        texts = [found[2] for found in _SPAN.finditer(line.text) if " " in found[2]] if "`" in line.text else []
    else:
        texts = [line.text.strip().removeprefix("$ ")] if line.language in _SHELLS else []
    for text in texts:
        yield from shell.simple_commands(re.sub(r"(?:^|\s)#.*", "", text))


def is_example(line: Line, name: str) -> bool:
    """Whether the line gives the name only as an example, or to say that it is not to be used or no longer there."""
    sentence = _sentence_with(line.text, name)
    before = sentence.partition("…")[0]
    return bool(_EXAMPLE.search(before) or _DENIED.search(before) or _GONE.search(sentence))


def is_placeholder(path: str) -> bool:
    return bool(_PLACEHOLDER.search(path))


def is_made_by_tools(path: str, repository: Repository | None) -> bool:
    """Whether it has the name of build output or of a local file. Some projects keep sources in `bin` and the like."""
    names = {found[0].strip("/") for found in _MADE_BY_TOOLS.finditer(path)}
    return any(name not in _MAY_HOLD_SOURCES or not (repository and repository.named(name)) for name in names)


def suffix_of(path: str) -> str:
    """Returns the last part's extension, if it is that of a kind of file."""
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix if stem.strip(".") and suffix in SUFFIXES else ""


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


def is_made_first(line: Line, name: str) -> bool:
    """Whether the words before the name tell the agent to make that file, or say that it may be missing."""
    before = _sentence_with(line.text, name).partition("…")[0]
    return bool(_NEED_NOT_EXIST.search(before)) and not _POINTS_AT.search(before[-12:].replace(" in ", " "))


def _paths_in_line(line: Line, in_sentence: Line, above: str) -> Iterator[Mention]:
    """`in_sentence` has the line above too, on which a wrapped sentence starts. `above` introduces the list."""
    entry = _LISTED.match(line.text)
    for written, form in dict(_candidates(line)).items():
        path = _PLACE_IN_FILE.sub("", written)
        if not _PATH.fullmatch(path) or not ("/" in path or suffix_of(path)) or "//" in path:
            continue
        is_entry = bool(entry and entry[1] == written)
        # What follows the head of an entry says what the file does, and not what is done to it.
        about = "" if is_entry or form == "command" else _sentence_with(in_sentence.text, written)
        is_excused = (
            _NEED_NOT_EXIST.search(f"{_words_of(above)} {about}")
            or _EXAMPLE.search(_words_of(above))
            or (is_entry and _MAY_BE_ABSENT.search(line.text))
            or (not suffix_of(path) and _OF_A_SERVICE.search(about))
            or is_example(in_sentence, written)
        )
        before = _words_of(in_sentence.text.partition(written)[0])
        is_pointed_at = is_entry or form in ("link", "command") or bool(_POINTS_AT.search(before))
        yield Mention(line.number, path, form, form != "link" and bool(is_excused), is_pointed_at, is_entry)


def _candidates(line: Line) -> Iterator[tuple[str, Literal["span", "link", "prose", "command"]]]:
    for words in commands_in(line):
        script = words[1] if words[0] in _INTERPRETERS and words[1:] else words[0]
        if "/" in script and suffix_of(script) in SOURCE_SUFFIXES:
            yield script, "command"
    if line.language is not None:
        return
    without_labels = re.sub(r"\[[^\[\]]*\](?=\()", "]", line.text)
    yield from ((found[2], "span") for found in _SPAN.finditer(without_labels) if " " not in found[2])
    prose = _SPAN.sub(" ", without_labels)
    yield from ((unquote(re.split("[#?]", one or other)[0]), "link") for one, other in _LINK.findall(prose))
    bare = (name.rstrip(".") for name in _IN_PROSE.findall(_LINK.sub(" ", prose))) if "/" in prose else ()
    yield from ((name, "prose") for name in bare if suffix_of(name) and not suffix_of(name.partition("/")[0]))


def _words_of(text: str) -> str:
    """Returns the text without its code, in which a word such as "output" says nothing of the sentence."""
    return _SPAN.sub("·", text) if "`" in text else text


def _sentence_with(text: str, name: str) -> str:
    """Returns the words of the sentence, with "…" in place of the name."""
    sentence = next((one for one in re.split(r"(?<!e\.g)[.!?]\s+", text) if name in one), text)
    return _SPAN.sub(lambda span: "…" if "…" in span[0] else "·", sentence.replace(name, "…"))
