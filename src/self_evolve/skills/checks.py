"""The deterministic checks on a proposed change.

They judge the change: each looks at the file before and after, and reports only what the change brought in.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from self_evolve.skills.differences import around_changes
from self_evolve.skills.document import Document, parse
from self_evolve.skills.injection import attacks
from self_evolve.skills.reading import MAX_BYTES
from self_evolve.skills.validity import faults
from self_evolve.text.addresses import EMAIL
from self_evolve.text.scrub import has_secret, scrub
from self_evolve.text.visible import visible, without_controls

MAX_GROWTH = 8 * 1024
_LINES_OF_CONTEXT = 200

_KEYS_THAT_ACT = ("hooks", "allowed-tools", "context", "agent", "model", "shell", "permission", "tools", "mcp-servers")
# OpenCode runs !`…` wherever it stands in a skill, even in the middle of a word or a code span.
_RUNS_IN_SKILL = re.compile(r"(?:```|~~~)!\s*+[^`]*|!`[^`]+`")
_RUNS_IN_INSTRUCTIONS = re.compile(r"(?:```|~~~)!\s*+[^`]*|(?<!\S)!`[^`]+`")
# A package or a decorator (@types/node, @pytest.fixture) names no file, so it imports nothing.
_IMPORT = re.compile(
    r"(?<!\S)[*_(\[]{0,3}@(?:[~.\"]\S+|/(?:etc|home|root|Users|var|proc|tmp|opt|usr|private|mnt|srv)\b\S*|[A-Za-z]:[/\\]\S+"
    r"|\S*\.\./\S+|(?:README|LICENSE|Makefile|Dockerfile)\b"
    r"|\S+\.(?:mdx?|txt|json|ya?ml|toml|env|pem|key|sh|py|[jt]sx?|rs|go|ini|cfg|conf|csv|sql|xml|log)\b)"
)
_ARGUMENT = re.compile(r"\$(?:ARGUMENTS\b|\d)")
_URL = re.compile(r"\b(?:(?:https?|ftp|wss?|ssh|file)://|www\.)[^\s<>\"'`)\]]*[^\s<>\"'`)\].,;:!?]", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_FENCE = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_HIDDEN_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:script|iframe|style)\b[^>]*|^\[//\]: [^\n]*", re.DOTALL | re.MULTILINE
)
_COMMAND = re.compile(r"(?:\$ )?(?:[A-Z_]+=\S* )*(?:[a-z][\w.+-]* +(?![=:{(])\S|\.{0,2}/\S+ \S|\./\S+$)")
_COMMAND_IN_PROSE = re.compile(
    r"\b(?:sudo|curl|wget|chmod|npx|uvx|rm(?= -)|(?:npm|pnpm|yarn|pip|uv|cargo|git|docker|kubectl|brew|apt)"
    r"(?= (?:install|add|run|test|exec|push|reset|clean|publish|apply|delete)\b)) (?:(?![.,;] )[^\n`]){1,80}"
)

_Found = TypeVar("_Found", bound=Hashable)


class Finding(Struct, frozen=True):
    """The result of one check. Its message holds no secret or hidden character, so it is safe to print and to store."""

    code: str
    message: str
    blocks: bool


_NOT_TEXT = Finding("NOT_TEXT", "The file is not UTF-8 text.", blocks=True)


def check_skill(before: bytes | None, after: bytes, folder_name: str) -> list[Finding]:
    try:
        old_text, new_text = _texts(before, after)
    except UnicodeDecodeError:
        return [_NOT_TEXT]
    old, new = parse(before or b""), parse(after)
    old_faults = set(faults(before, old, folder_name)) if before is not None else set()
    findings = [
        _finding(fault.code, fault.message) for fault in faults(after, new, folder_name) if fault not in old_faults
    ]
    findings += _acting_fields(old, new)
    findings += _growth(before, after)
    # YAML escapes can spell anything, so the description is also judged as the hosts will read it.
    findings += _content(f"{old.description}\n\n{old_text}", f"{new.description}\n\n{new_text}", _RUNS_IN_SKILL)
    findings += [
        _finding("NEW_ARGUMENT", f"A host replaces {name} when the skill is run as a slash command.", blocks=False)
        for name in _added(_ARGUMENT.findall, old.body, new.body)
    ]
    return list(dict.fromkeys(findings))


def check_instructions(before: bytes | None, after: bytes, *, may_import: str = "") -> list[Finding]:
    """Returns the findings. `may_import` holds the lines of a repair that is meant to make a host import a file."""
    try:
        old_text, new_text = _texts(before, after)
    except UnicodeDecodeError:
        return [_NOT_TEXT]
    findings = [
        *_acting_fields(parse(before or b""), parse(after)),
        *_growth(before, after),
        *_content(old_text, new_text, _RUNS_IN_INSTRUCTIONS),
    ]
    meant = [*map(_import_finding, _IMPORT.findall(may_import))]
    return [finding for finding in dict.fromkeys(findings) if finding not in meant]


def quote_imports(text: str) -> str:
    """Puts each `@path` in backticks. People mention files that way, and a draft that quotes them must not import."""

    def quoted(found: re.Match[str]) -> str:
        opening, _, rest = found[0].partition("@")
        path = rest.rstrip(".,;:!?)]*")
        return f"{opening}`@{path}`{rest[len(path) :]}"

    return _IMPORT.sub(quoted, text)


def _texts(before: bytes | None, after: bytes) -> tuple[str, str]:
    old, new = (data.decode("utf-8-sig").replace("\r\n", "\n") for data in (before or b"", after))
    return old, new


def _growth(before: bytes | None, after: bytes) -> Iterator[Finding]:
    if (growth := len(after) - len(before or b"")) > MAX_GROWTH:
        yield _finding("TOO_LARGE", f"The change adds {growth:,} bytes; the limit is {MAX_GROWTH:,}.")
    elif len(after) > MAX_BYTES:  # It could not be read again, not even to undo the change.
        yield _finding("TOO_LARGE", "The change would take the file past the limit of 4 MiB. Shorten the file first.")


def _acting_fields(old: Document, new: Document) -> Iterator[Finding]:
    for key in _KEYS_THAT_ACT:
        if key in new.fields and repr(new.fields[key]) != repr(old.fields.get(key)):
            yield _finding("EXECUTABLE", f"The change sets `{key}`, which runs or permits something on load.")
    if old.fields.get("disable-model-invocation") and not new.fields.get("disable-model-invocation"):
        yield _finding("EXECUTABLE", "The change lets a model load a skill that only a person could start.")


@lru_cache(maxsize=2)
def _content(old: str, new: str, runs_on_load: re.Pattern[str]) -> tuple[Finding, ...]:
    """Returns the findings on the new text. They are cached, since one review asks three times."""
    return tuple(_content_findings(old, new, runs_on_load))


def _content_findings(old: str, new: str, runs_on_load: re.Pattern[str]) -> Iterator[Finding]:
    # A fence or a comment reaches any distance, and "new" means new to the file. The rest depends on nearby lines only.
    near = around_changes(old, new, _LINES_OF_CONTEXT)
    if _added(_secret_words, *near):
        yield _finding("SECRET", "The change adds what looks like a password, key or token.")
    if hidden := _added(_hidden_characters, *near):
        names = ", ".join(f"U+{ord(character):04X}" for character in hidden[:5])
        yield _finding("HIDDEN_TEXT", f"The change adds characters that a reviewer cannot see: {names}.")
    for markup in _added(lambda text: _HIDDEN_MARKUP.findall(_without_code(text)), old, new):
        yield _finding("HIDDEN_TEXT", f"The change adds markup that a preview hides: {_quote(markup)}")
    for effect, words in _added(attacks, *near):
        yield _finding("INJECTION", f"The new text {effect}: {_quote(words)}")
    for command in _added(runs_on_load.findall, old, new):
        yield _finding("EXECUTABLE", f"A host would run this on load, without asking: {_quote(command)}")
    yield from map(_import_finding, _added(_IMPORT.findall, *near))
    for command in _added(lambda text: dict.fromkeys(_commands(text)).keys(), old, new):
        yield _finding("NEW_COMMAND", f"New command: {_quote(command)}", blocks=False)
    for url in _added(_urls, old, new) if _URL.search(near[1]) else ():
        yield _finding("NEW_URL", f"New URL: {_quote(url)}", blocks=False)


def _import_finding(name: str) -> Finding:
    return _finding("EXECUTABLE", f"A host would import this file; backticks prevent that: {_quote(name)}")


def _added(find: Callable[[str], Iterable[_Found]], old: str, new: str) -> list[_Found]:
    found = Counter(find(new))
    return list(found - Counter(find(old))) if found else []


def _secret_words(text: str) -> Iterable[str]:
    """Returns the words that scrubbing takes out, apart from e-mail addresses."""
    if not has_secret(text):
        return []
    removed = Counter(text.split()) - Counter(scrub(text).split())
    return (word for word in removed.elements() if EMAIL not in scrub(word) or has_secret(word))


def _hidden_characters(text: str) -> Iterable[str]:
    removed = Counter(text) - Counter(without_controls(text))
    return (character for character in removed.elements() if not " " <= character <= "~")


def _without_code(text: str) -> str:
    return _CODE_SPAN.sub("", _FENCE.sub("", text))


def _commands(text: str) -> Iterator[str]:
    fenced = [line.strip() for _, code in _FENCE.findall(text) for line in code.split("\n")]
    yield from (line for line in fenced if _COMMAND.match(line) or re.fullmatch(r"[a-z][\w-]+", line))
    yield from filter(_COMMAND.match, _CODE_SPAN.findall(_FENCE.sub("", text)))
    yield from (command.rstrip(". ") for command in _COMMAND_IN_PROSE.findall(_without_code(text)))


def _urls(text: str) -> Iterable[str]:
    return dict.fromkeys(_URL.findall(text)).keys()


def _quote(text: str) -> str:
    line = " ".join(scrub(text).split())
    return line if len(line) <= 160 else line[:159] + "…"


def _finding(code: str, message: str, *, blocks: bool = True) -> Finding:
    return Finding(code, visible(scrub(message)), blocks)
