"""What makes a skill load in all four hosts and meet the Agent Skills specification."""

import codecs
import re
from collections.abc import Iterator

from msgspec import Struct

from self_evolve.skills.document import Document

MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_COMPATIBILITY = 500
SPECIFIED_KEYS = frozenset({"name", "description", "license", "compatibility", "metadata", "allowed-tools"})

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


class Fault(Struct, frozen=True):
    code: str
    message: str
    value: str = ""
    """The value at fault, which tells a new fault from an old one of the same kind."""


def faults(data: bytes, document: Document, folder_name: str) -> Iterator[Fault]:
    if data.startswith(codecs.BOM_UTF8):
        yield Fault("INVALID_SKILL", "The file starts with a byte order mark, so Codex skips it.")
    if document.error:
        yield Fault("INVALID_SKILL", document.error)
    yield from _name_faults(document.name, folder_name)
    yield from _description_faults(document.description, data)
    for key, value in document.fields.items():
        if problem := _field_problem(key, value):
            # A hint is only shown, and its repair turns a list into text.
            which = "" if key == "argument-hint" else repr(value)
            yield Fault("INVALID_SKILL", f"The frontmatter key {key!r} {problem}.", which)


def utf16_length(text: str) -> int:
    """Returns the length as hosts written in JavaScript count it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def is_valid_name(name: str) -> bool:
    return len(name) <= MAX_NAME and bool(_NAME.fullmatch(name))


def _name_faults(name: str, folder_name: str) -> Iterator[Fault]:
    if name and not is_valid_name(name):
        yield Fault("INVALID_NAME", f"A name is at most {MAX_NAME} lowercase letters, digits and single hyphens.", name)
    if name and name != folder_name:
        yield Fault("INVALID_NAME", f"The name differs from that of its folder, {folder_name!r}.", name)


def _description_faults(description: str, data: bytes) -> Iterator[Fault]:
    length = utf16_length(description)
    if length > MAX_DESCRIPTION:
        message = f"The description has {length:,} characters; the limit is {MAX_DESCRIPTION:,}."
        yield Fault("DESCRIPTION_TOO_LONG", message, description)
    if re.search(rb"^description: +[^\s\"'>|][^\n]* #\S", data, re.MULTILINE):
        yield Fault("INVALID_SKILL", "An unquoted ' #' cuts off the end of the description.")


def _field_problem(key: str, value: object) -> str:
    if key not in SPECIFIED_KEYS:
        return "is not in the Agent Skills specification"
    if key == "metadata":
        is_text_map = isinstance(value, dict) and all(isinstance(part, str) for pair in value.items() for part in pair)
        return "" if is_text_map else "must map text to text"
    if not isinstance(value, str):
        return "must be text"
    if key == "compatibility" and not 0 < len(value) <= MAX_COMPATIBILITY:
        return f"must have 1 to {MAX_COMPATIBILITY} characters"
    return ""
