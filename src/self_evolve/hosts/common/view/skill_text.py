"""The parts that the hosts' ways of reading a SKILL.md have in common."""

import json
import re
from collections.abc import Callable

from self_evolve.skills.frontmatter import Frontmatter, load_block, read_frontmatter, scalar

_NOT_TEXT = re.compile(r"true|false|[-+]?(?:\d+\.?\d*|\.\d+)|0x[\da-f]+", re.IGNORECASE)
_ENTRY = re.compile(r"^([ \t]*[\w-]+):[ \t]+(\S.*?)[ \t]*\r?$", re.MULTILINE)


def load_leniently(block: str, needs_quotes: Callable[[str, str], bool]) -> Frontmatter:
    """Parses the block. If that fails, it tries again with some values quoted, as three of the hosts do."""

    def quoted(entry: re.Match[str]) -> str:
        return f"{entry[1]}: {json.dumps(entry[2], ensure_ascii=False)}" if needs_quotes(*entry.groups()) else entry[0]

    first = load_block(block)
    if not first.error:
        return first
    second = load_block(_ENTRY.sub(quoted, block))
    return first if second.error else second


def is_text(frontmatter: Frontmatter, key: str) -> bool:
    """Returns whether the value is text by YAML 1.2, in which `yes` and `off` are words."""
    written = scalar(frontmatter, key)
    return isinstance(frontmatter.fields.get(key), str) or bool(written and not _NOT_TEXT.fullmatch(written))


def as_reason(error: str) -> str:
    return error[0].lower() + error[1:].removesuffix(".")


def why_no_frontmatter(text: str) -> str:
    if "\0" in text:
        return "the file is not UTF-8 text"
    return as_reason(read_frontmatter(text).error or "The frontmatter is not enclosed by two lines of ---.")
