"""The parts that the hosts' ways of reading a SKILL.md have in common."""

import json
import re
from collections.abc import Callable
from functools import lru_cache

from self_evolve.skills.frontmatter import Frontmatter, read_frontmatter

_NOT_TEXT = re.compile(r"true|false|[-+]?(?:\d+\.?\d*|\.\d+)|0x[\da-f]+", re.IGNORECASE)
_ENTRY = re.compile(r"^([ \t]*[\w-]+):[ \t]+(\S.*?)[ \t]*\r?$", re.MULTILINE)


@lru_cache(maxsize=8192)
def load(block: str) -> Frontmatter:
    """The YAML between the two lines of dashes. Most hosts cut out the same block, so it is parsed once."""
    return read_frontmatter(f"---\n{block}---\n" if block.endswith("\n") else f"---\n{block}\n---\n")


def load_leniently(block: str, needs_quotes: Callable[[str, str], bool]) -> Frontmatter:
    """A second try, as three of the hosts make, with the values quoted that the host picks by key and value."""

    def quoted(entry: re.Match[str]) -> str:
        return f"{entry[1]}: {json.dumps(entry[2], ensure_ascii=False)}" if needs_quotes(*entry.groups()) else entry[0]

    first = load(block)
    if not first.error:
        return first
    second = load(_ENTRY.sub(quoted, block))
    return first if second.error else second


def scalar(frontmatter: Frontmatter, key: str) -> str:
    return frontmatter.values[key].text if key in frontmatter.values else ""


def is_text(frontmatter: Frontmatter, key: str) -> bool:
    """By YAML 1.2, in which `yes` and `off` are words."""
    written = scalar(frontmatter, key)
    return isinstance(frontmatter.fields.get(key), str) or bool(written and not _NOT_TEXT.fullmatch(written))


def as_reason(error: str) -> str:
    return error[0].lower() + error[1:].removesuffix(".")


def why_no_frontmatter(text: str) -> str:
    if "\0" in text:
        return "the file is not UTF-8 text"
    return as_reason(read_frontmatter(text).error or "The frontmatter is not enclosed by two lines of ---.")
