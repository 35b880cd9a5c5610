"""The YAML block at the top of a Markdown file: where it is, what it holds, and where each value sits."""

import re
from functools import lru_cache
from typing import Any

import yaml
from msgspec import Struct

BOM = "\ufeff"
_MAX_CHARACTERS = 64 * 1024
_MAX_DEPTH = 32
_MAX_VALUES = 10_000

_BLOCK = re.compile(r"\ufeff?---[ \t]*\r?\n(?P<yaml>(?:[^\n]*+\n)*?)---[ \t]*(?:\r?\n|\Z)")
_FALSE_SPACE = re.compile(r"^\t|^ *+(?:[\w-]++:)?\xa0", re.MULTILINE)
_LOOSE_ENTRY = re.compile(r"^(?P<key>[\w-]+):(?=\s)[ \t]*+(?P<value>.*(?:\n[ \t\r\n]*[ \t]\S.*)*)", re.MULTILINE)


class Value(Struct, frozen=True):
    """A top-level scalar, with its offsets in the file's text."""

    text: str
    start: int
    end: int


class Frontmatter(Struct, frozen=True):
    """A parsed frontmatter. For broken YAML, `fields` and `values` hold what most hosts read entry by entry."""

    fields: dict[str, Any]
    values: dict[str, Value]
    end: int
    """The offset of the closing `---`, or 0 where the file has no frontmatter."""
    error: str


def body_start(text: str) -> int:
    block = _BLOCK.match(text)
    return block.end() if block else int(text.startswith(BOM))


def split_block(text: str) -> tuple[str | None, str]:
    """Returns the YAML, if there is a block, and the body."""
    block = _BLOCK.match(text)
    return (block["yaml"], text[block.end() :]) if block else (None, text)


def read_frontmatter(text: str) -> Frontmatter:
    block = _BLOCK.match(text)
    if not block:
        return Frontmatter({}, {}, 0, _why_none(text))
    start, end = block.span("yaml")
    if end - start > _MAX_CHARACTERS:
        return Frontmatter({}, {}, end, "The frontmatter is longer than 64 KiB.")
    try:
        return Frontmatter(*_load(block["yaml"], start), end, "")
    except _Unreadable as problem:
        return Frontmatter(*_load_each_entry(block["yaml"], start), end, f"The frontmatter {problem}.")


def _why_none(text: str) -> str:
    if re.match(r"\ufeff?---\r(?!\n)", text):
        return "The frontmatter's lines end in a carriage return alone, not in LF or CRLF."
    if text.removeprefix(BOM).startswith("---"):
        return "The frontmatter is not enclosed by two lines of ---."
    if text.removeprefix(BOM).lstrip().startswith("---"):
        return "The frontmatter does not start on the first line."
    return "The file has no frontmatter."


class _Unreadable(Exception):
    """YAML that cannot be used. The message completes "The frontmatter …"."""


class _Loader(yaml.CSafeLoader):
    """A safe loader that keeps dates as text, as YAML 1.2 does."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _load(source: str, offset: int) -> tuple[dict[str, Any], dict[str, Value]]:
    try:
        _check_depth(source)
        loader = _Loader(source)
        root = loader.get_single_node()
        if root is None:
            return {}, {}
        if not isinstance(root, yaml.MappingNode):
            raise _Unreadable("is not a set of `key: value` lines")
        _check_expansion(root)
        fields = {str(key): value for key, value in loader.construct_mapping(root, deep=True).items()}
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 2}" if error.problem_mark else ""
        hint = ""
        if odd := _FALSE_SPACE.search(source):
            what = "a tab" if odd[0].endswith("\t") else "a no-break space"
            hint = f"; line {_line_at(source, odd.start())} has {what} where a plain space belongs"
        raise _Unreadable(f"is not valid YAML{line}: {error.problem}{hint}") from error
    except yaml.reader.ReaderError as error:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(source)
        where = f" (U+{ord(odd[0]):04X} at line {_line_at(source, odd.start())})" if odd else ""
        raise _Unreadable(f"holds a character that YAML does not allow{where}") from error
    # PyYAML lets Python's own errors through when a value does not fit its tag, as in `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, TypeError, OverflowError) as error:
        raise _Unreadable("holds a character or value that YAML does not allow") from error
    values = {
        key.value: Value(
            "" if node.tag.endswith(":null") else node.value,
            offset + node.start_mark.index,
            offset + node.start_mark.index + len(source[node.start_mark.index : node.end_mark.index].rstrip(" \t\r\n")),
        )
        for key, node in root.value
        if isinstance(key, yaml.ScalarNode) and isinstance(node, yaml.ScalarNode)
    }
    return fields, values


def _line_at(source: str, offset: int) -> int:
    """Returns the line number in the file, where the block starts on line 2."""
    return source.count("\n", 0, offset) + 2


def _check_depth(source: str) -> None:
    """Raises if the YAML is nested too deeply. It reads events, since building a deep tree overflows the C stack."""
    depth = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise _Unreadable("is nested too deeply")


def _check_expansion(root: yaml.Node) -> None:
    """Raises on a key given twice, and on aliases that form a cycle or expand too far."""
    waiting = [(root, 0)]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        node, depth = waiting.pop()
        if depth > _MAX_DEPTH:
            raise _Unreadable("is nested too deeply")
        if isinstance(node, yaml.SequenceNode):
            waiting += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
            if len(set(keys)) < len(keys):
                raise _Unreadable("gives the same key twice")
            waiting += [(part, depth + 1) for pair in node.value for part in pair]
        if len(waiting) > _MAX_VALUES:
            break
    raise _Unreadable("expands to too many values")


def _load_each_entry(source: str, offset: int) -> tuple[dict[str, Any], dict[str, Value]]:
    fields: dict[str, Any] = {}
    values: dict[str, Value] = {}
    for entry in list(_LOOSE_ENTRY.finditer(source))[:100]:
        try:
            entry_fields, entry_values = _load(entry[0], offset + entry.start())
        except _Unreadable:
            text, start = " ".join(entry["value"].split()), offset + entry.start("value")
            entry_fields = {entry["key"]: text}
            entry_values = {entry["key"]: Value(text, start, start + len(entry["value"].rstrip()))}
        fields |= entry_fields
        values |= entry_values
    return fields, values


@lru_cache(maxsize=8192)
def load_block(block: str) -> Frontmatter:
    """Parses the YAML between the two lines of dashes. Most hosts cut out the same block, so the result is cached."""
    return read_frontmatter(f"---\n{block}---\n" if block.endswith("\n") else f"---\n{block}\n---\n")


def scalar(frontmatter: Frontmatter, key: str) -> str:
    return frontmatter.values[key].text if key in frontmatter.values else ""
