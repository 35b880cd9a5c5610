"""Slips in a skill's frontmatter that have one right correction, and the file with those made."""

import json
import re
from collections.abc import Iterator

from self_evolve.skills.document import parse
from self_evolve.skills.frontmatter import BOM, load_block, read_frontmatter, scalar, split_block
from self_evolve.skills.validity import is_valid_name

_PROSE_KEYS = ("description", "when_to_use")
_BEFORE_BLOCK = re.compile(r"\A\s+(?=---[ \t]*\r?\n)")
# A key at the margin, with the indented lines that continue its value.
_ENTRY = re.compile(r"^(?P<key>[\w-]+):(?=\s)(?P<value>[^\r\n]*(?:\r?\n(?:[ \t]*\r?\n)*[ \t]+\S[^\r\n]*)*)", re.M)
_STRUCTURE = re.compile(r"[ \t]*(?:\r?\n\s*(?:- |[\w-]+:\s|#)|[|>][-+\d]*\s*\n)")
# After a full stop or a wide gap, "# " starts a comment that was meant as one.
_CUTTING_HASH = re.compile(r"[^\s] #\S|^ #\S|[^\s.!?] # ")
_OLD_FILE = re.compile(r"^description:\s*(?:[>|][-+]?\s+|[\"'])?---(?:\s|\\r|\\n)+[\w-]+:", re.MULTILINE)
_OLD_DESCRIPTION = re.compile(
    r"\sdescription: (?:[>|][-+]? )?(.+?) "
    r"(?:---(?: |$)|(?:name|license|version|metadata|compatibility|author|tags|model|[a-z]+(?:[-_][a-z]+)+): )"
)


def holds_old_file(text: str) -> bool:
    """Returns whether `description` holds a whole former SKILL.md, as selftune's rollback can leave it."""
    head = text[:8192].removeprefix(BOM).partition("\n---")[0]
    return head.startswith("---") and bool(_OLD_FILE.search(head))


def lost_to_comment(text: str) -> str:
    """Returns the end of a description that YAML takes for a comment, or ""."""
    for entry in _ENTRY.finditer(split_block(text)[0] or ""):
        if entry["key"] in _PROSE_KEYS and _is_cut(entry["value"]):
            return " ".join(re.split(r"\s(?=#)", entry["value"], maxsplit=1)[1].split())
    return ""


def mended(data: bytes, name: str) -> tuple[bytes, list[str]]:
    """Returns the file, called `name` if one is given, and what was done to it.

    Nothing is done unless the result is sound.
    """
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data, []
    steps = []
    for step, text_after in _corrections(text, name):
        if text_after != text:
            steps.append(step)
            text = text_after
    return (data, []) if not steps or parse(text.encode()).error else (text.encode(), steps)


def _corrections(text: str, name: str) -> Iterator[tuple[str, str]]:
    yield "remove the byte order mark", (text := text.removeprefix(BOM))
    yield "remove the blank lines before the frontmatter", (text := _BEFORE_BLOCK.sub("", text))
    for entry in reversed(list(_ENTRY.finditer(split_block(text)[0] or ""))):
        key, start = entry["key"], text.index("\n") + 1
        if key == "description" and holds_old_file(text):
            step, value = "put the former description back", _former_description(entry[0])
        else:
            step, value = f"put `{key}` in quotes", _as_meant(entry)
        if value:
            # Some hosts end the frontmatter at three dashes wherever they stand.
            quoted = json.dumps(value, ensure_ascii=False).replace("---", r"-\x2D\x2D")
            yield step, (text := f"{text[: start + entry.start('value')]} {quoted}{text[start + entry.end() :]}")
    if is_valid_name(name):
        yield f"name it {name}, as its folder is", _named(text, name)


def _is_cut(value: str) -> bool:
    return value.lstrip()[:1] not in "\"'>|" and bool(_CUTTING_HASH.search(value))


def _as_meant(entry: re.Match[str]) -> str:
    """Returns the text of a value that needs quotes and lacks them, or ""."""
    key, value, alone = entry["key"], entry["value"], load_block(entry[0])
    words = " ".join(value.split())
    if key in _PROSE_KEYS and not alone.error and "---" in value and scalar(alone, key):
        return words if _is_cut(value) else scalar(alone, key).strip()
    if not words or (_STRUCTURE.match(value) and (key not in _PROSE_KEYS or words[0] in "|>-")):
        return ""
    if alone.error:
        return words[1:-1] if _is_one_quoted_phrase(words) else words
    is_mistyped = key in (*_PROSE_KEYS, "argument-hint") and isinstance(alone.fields.get(key), list | dict)
    return words if is_mistyped or (key in _PROSE_KEYS and _is_cut(value)) else ""


def _is_one_quoted_phrase(words: str) -> bool:
    """Returns True for "say "no" to it", and False for "yes" or "no", whose first inner quote closes a phrase."""
    if len(words) < 2 or words[0] not in "\"'" or words[0] != words[-1]:
        return False
    inner = words.index(words[0], 1)
    return inner == len(words) - 1 or words[inner + 1].isalnum()


def _former_description(entry: str) -> str:
    old_file = scalar(load_block(entry), "description")
    if description := parse(old_file.encode(errors="replace")).description:
        return description
    found = _OLD_DESCRIPTION.search(" ".join(old_file.split()))
    if not found:
        return ""
    return scalar(load_block(f"a: {found[1]}"), "a") if found[1][0] in "\"'" else found[1]


def _named(text: str, name: str) -> str:
    frontmatter = read_frontmatter(text)
    old = frontmatter.values.get("name")
    is_right = old and old.text == name and isinstance(frontmatter.fields["name"], str | bool)
    if not frontmatter.end or is_right or (not old and "name" in frontmatter.fields):
        return text
    written = name if isinstance(load_block(f"a: {name}").fields.get("a"), str) else f'"{name}"'
    if old:
        return f"{text[: old.start].rstrip(' ')} {written}{text[old.end :]}"
    opening = text[: text.index("\n") + 1]
    newline = opening.lstrip("- \t")
    return f"{opening}name: {written}{newline}{text[len(opening) :]}"
