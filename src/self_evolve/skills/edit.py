"""Small edits to a skill or instruction file. Bytes in, bytes out, and every byte outside the edit stays.

An edit is spliced into the text and the result is parsed again. If the parser does not then see exactly the intended
change, nothing is returned: that is what keeps given text from becoming structure.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import yaml

from self_evolve.errors import Problem
from self_evolve.skills.frontmatter import Value, body_start, read_frontmatter
from self_evolve.skills.list_style import item_lines
from self_evolve.skills.outline import Block, outline, split_lines

_FOLD_WIDTH = 100
_LINE_END = re.compile(r"\r?\n")


def new_skill(name: str, description: str, body: str) -> bytes:
    if not name.strip() or not description.strip():
        raise _cannot_edit("A skill needs a name and a description.")
    head = f"---\nname: {_one_line(name.strip())}\ndescription: {_one_line(description.strip())}\n---\n"
    body = _LINE_END.sub("\n", body).lstrip("\n").rstrip()
    return _encode(f"{head}\n{body}\n" if body else head)


def set_description(data: bytes, text: str) -> bytes:
    """Sets the description, in the old value's style (plain, quoted, folded or literal) if that can hold the text."""
    source, text = _decode(data), text.strip()
    before = read_frontmatter(source)
    if not text:
        raise _cannot_edit("The new description is empty.")
    if not before.end:
        raise _cannot_edit(before.error)
    old = before.values.get("description")
    if old and old.text.strip() == text and not before.error:
        return data
    for edited in _with_description(source, old, before.end, text):
        after = read_frontmatter(edited)
        new = after.values.get("description")
        # Compared as text, because `.nan` does not equal itself.
        others_kept = repr(after.fields | {"description": ""}) == repr(before.fields | {"description": ""})
        if not after.error and new and new.text.strip() == text and others_kept:
            return _encode(edited)
    raise _cannot_edit(before.error or "The description cannot be changed without changing another field.")


def set_name(data: bytes, name: str) -> bytes:
    """Sets the name. A file that states no name is called by its folder, and stays as it is."""
    source = _decode(data)
    old = read_frontmatter(source).values.get("name")
    if old is None:
        return data
    edited = f"{source[: old.start].rstrip(' ')} {_one_line(name)}{source[old.end :]}"
    if read_frontmatter(edited).fields.get("name") != name:
        raise _cannot_edit("The name cannot be changed.")
    return _encode(edited)


def extend_description(data: bytes, sentence: str) -> bytes:
    old = read_frontmatter(_decode(data)).values.get("description")
    description = old.text.strip() if old else ""
    stop = "" if description.endswith((".", "!", "?", "。")) or not description else "."
    return set_description(data, f"{description}{stop} {sentence}")


def insert_lines(data: bytes, text: str, *, below: str) -> bytes:
    """Inserts the text under the last line of the body that reads `below`, or at the end if there is none."""
    source = _decode(data)
    start, newline = body_start(source), _newline(source)
    lines = split_lines(source[start:])
    at = max((number + 1 for number, line in enumerate(lines) if below and line.strip() == below.strip()), default=None)
    above = source[:start] + "".join(lines[:at])
    gap = newline if above.lstrip("\ufeff") and not above.endswith("\n") else ""
    edited = above + gap + text.replace("\n", newline) + newline + "".join(lines[at:] if at else ())
    if read_frontmatter(edited).end != read_frontmatter(source).end:
        raise _cannot_edit("The new lines would turn part of the body into frontmatter.")
    return _encode(edited)


def add_bullets(data: bytes, bullets: Sequence[str], heading: str | None) -> bytes:
    """Adds to the last bullet list under `heading`, or to the end of the file for None. A missing section is made."""
    blocks, title = body_outline(_decode(data)), heading_title(heading or "")
    section = _section(blocks, title) if title else blocks[-1:]
    if not section:
        return add_items(data, bullets, len(blocks), heading=f"## {title}" if title else "")
    last = next((block for block in reversed(section) if block.kind == "bullet_list"), section[-1])
    return add_items(data, bullets, blocks.index(last) + 1)


def add_items(data: bytes, texts: Sequence[str], after: int, *, heading: str = "", ordered: bool = False) -> bytes:
    """Adds list items, in the file's style, after that many blocks of `body_outline`.

    They continue a list of their kind that ends there. `heading` is a whole heading line to put above them.
    """
    source = _decode(data)
    items = [_as_item(text) for text in texts]
    if not items:
        return data
    start, newline = body_start(source), _newline(source)
    lines, blocks = split_lines(source[start:]), body_outline(source)
    at = blocks[after - 1].end if after else blocks[0].start if blocks else len(lines)
    added = item_lines(lines, blocks, after, items, heading, ordered=ordered)
    above, below = source[:start] + "".join(lines[:at]), "".join(lines[at:])
    if not above.strip("\ufeff \t\r\n") or (at and not lines[at - 1].strip()):
        added = added if added[0] else added[1:]
    addition = newline.join(added)
    ends_mid_line = above.lstrip("\ufeff") and not above.endswith(("\n", "\r"))
    addition = newline + addition if ends_mid_line else addition + newline
    # Without a blank line, a paragraph right below would become part of the last item.
    for gap in ("", newline):
        edited = above + addition + gap + below
        if body_start(edited) - start in {0, len(newline)} and _adds_only(items, addition + gap, lines, blocks, at):
            return _encode(edited)
    raise _cannot_edit("The bullets would land inside an unclosed comment or another block.")


def body_outline(source: str) -> list[Block]:
    return outline(source[body_start(source) :])


def heading_title(heading: str) -> str:
    """Returns the heading on one line, without the `#` marks."""
    return re.sub(r"^#+ ", "", " ".join(heading.split()))


def replace_text(data: bytes, old: str, new: str) -> bytes:
    """Replaces the one place in the body where `old` occurs. Line ends in both texts stand for the file's own."""
    source = _decode(data)
    if not old.strip():
        raise _cannot_edit("The text to replace is empty.")
    start = body_start(source)
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, _LINE_END.split(old))))
    found = pattern.search(source, start)
    if not found:
        raise _cannot_edit("The text to replace is not in the body of the file.")
    if pattern.search(source, found.start() + 1):
        raise _cannot_edit("The text to replace occurs more than once.")
    edited = source[: found.start()] + _newline(source).join(_LINE_END.split(new)) + source[found.end() :]
    if body_start(edited) != start:
        raise _cannot_edit("The replacement would turn part of the body into frontmatter.")
    return _encode(edited)


def replace_lines(data: bytes, new_by_old: Mapping[str, str]) -> bytes:
    """Replaces each whole line that is among the keys, wherever it occurs, keeping its line end. "" removes it."""
    source = _decode(data)
    mark = "\ufeff" * source.startswith("\ufeff")
    lines = ((line, line.rstrip("\r\n")) for line in split_lines(source.removeprefix(mark)))
    kept = ((line, text) for line, text in lines if new_by_old.get(text) != "")
    return _encode(mark + "".join(new_by_old.get(text, text) + line[len(text) :] for line, text in kept))


def splice_lines(data: bytes, new_by_number: Mapping[int, str | None]) -> bytes:
    """Replaces the lines with these numbers, from 1, in the file's own line ends. None removes one."""
    source = _decode(data)
    mark = "\ufeff" * source.startswith("\ufeff")
    lines = split_lines(source.removeprefix(mark)) or [""]
    for number, new in new_by_number.items():
        end = lines[number - 1][len(lines[number - 1].rstrip("\r\n")) :]
        lines[number - 1] = "" if new is None else new.replace("\n", end or _newline(source)) + end
    return _encode(mark + "".join(lines))


def headings(data: bytes) -> list[str]:
    return [block.texts[0] for block in body_outline(_decode(data)) if block.kind == "heading"]


def _with_description(source: str, old: Value | None, frontmatter_end: int, text: str) -> Iterator[str]:
    """Yields the file with the new description, in the old style first."""
    newline = _newline(source)
    if old is None:
        yield f"{source[:frontmatter_end]}description: {_one_line(text)}{newline}{source[frontmatter_end:]}"
        return
    written, above, below = source[old.start : old.end], source[: old.start], source[old.end :]
    if above.endswith(":"):
        above += " "
    if written.startswith((">", "|")) and _needs_no_escapes(text.replace("\n", " ")):
        yield above + _block_like(written, text, newline) + below
    if written.startswith("'") and _needs_no_escapes(text):
        yield above + "'" + text.replace("'", "''") + "'" + below
    if not written.startswith('"'):
        yield above + _one_line(text) + below
    yield above + _double_quoted(text) + below


def _block_like(written: str, text: str, newline: str) -> str:
    header, *old_lines = _LINE_END.split(written)
    indent = next((line[: len(line) - len(line.lstrip(" "))] for line in old_lines if line.strip()), "  ")
    lines = text.split("\n")
    if header.startswith(">") and len(lines) == 1:
        lines = textwrap.wrap(text, _FOLD_WIDTH, break_long_words=False, break_on_hyphens=False)
    return newline.join([header, *(indent + line if line else "" for line in lines)])


def _one_line(text: str) -> str:
    is_plain = text[0].isalpha() and _needs_no_escapes(text) and not re.search(r":( |$)| #", text)
    return text if is_plain and yaml.safe_load(text) == text else _double_quoted(text)


def _needs_no_escapes(text: str) -> bool:
    # Some readers end the frontmatter at the first "---", wherever it stands.
    return text.isprintable() and "---" not in text


def _double_quoted(text: str) -> str:
    quoted = yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf"))
    return quoted.rstrip("\n").replace("---", r"-\x2D\x2D")


def _as_item(bullet: str) -> str:
    """Returns the text as one line that Markdown reads as a paragraph, even if it starts like a heading or list."""
    text = " ".join(bullet.replace("\0", "").split()).removeprefix("- ")
    if not text:
        raise _cannot_edit("A bullet is empty.")
    if [(block.kind, block.texts) for block in outline(text)] == [("paragraph", [text])] and text.strip("-* "):
        return text
    return re.sub(r"^\d*", lambda digits: digits[0] + "\\", text)


def _section(blocks: list[Block], title: str) -> list[Block]:
    """Returns the heading and what follows it, up to the next heading of any level."""
    starts = [number for number, block in enumerate(blocks) if block.kind == "heading"]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        if " ".join(blocks[start].texts[0].split()).casefold() == title.casefold():
            return blocks[start:end]
    return []


def _adds_only(items: list[str], addition: str, lines: list[str], blocks: list[Block], at: int) -> bool:
    """Returns whether the text, put above that line, adds these list items and changes no other.

    It parses from the item or block above to the next heading. If that is still a heading, nothing below has changed.
    """
    starts = (start for block in blocks for start in block.item_lines or [block.start])
    first = max((start for start in starts if start < at), default=0)
    above = "".join(lines[first:at])
    if heading := next((block for block in blocks if block.markup.startswith("#") and block.start >= at), None):
        below = "".join(lines[at : heading.end])
        edited = above + addition + below
        last = outline(edited)[-1]
        if last.kind == "heading" and last.start == len(split_lines(edited)) - 1:
            return _gained(outline(above + below), outline(edited), items)
    below = "".join(lines[at:])
    return _gained(outline(above + below), outline(above + addition + below), items)


def _gained(before: list[Block], after: list[Block], items: list[str]) -> bool:
    def listed(blocks: list[Block]) -> list[str]:
        return [text for block in blocks if block.is_list for text in block.texts]

    return sorted(listed(after)) == sorted(listed(before) + items)


def _newline(source: str) -> str:
    return "\r\n" if source.count("\r\n") * 2 > source.count("\n") else "\n"


def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _cannot_edit("The file is not UTF-8 text.") from error


def _encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise _cannot_edit("The new text is not valid Unicode.") from error


def _cannot_edit(reason: str) -> Problem:
    return Problem(
        "CANNOT_EDIT", f"{reason}", "Make this change by hand, or draft it again.", consequence="Nothing was changed."
    )
