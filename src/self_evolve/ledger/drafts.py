"""Builds, converts and removes the files in `.omp/self-evolve/drafts/`."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import yaml

from self_evolve.errors import Problem
from self_evolve.ledger import folder
from self_evolve.ledger.lines import slug_of
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from self_evolve.skills.frontmatter import read_frontmatter
from self_evolve.skills.validity import MAX_NAME
from self_evolve.store.saving import sweep_temporaries

_PREFIX = "learned-"
_LARGEST = 256 * 1024
_MARKER = re.compile(r"^status[ \t]*:.*\n", re.MULTILINE)
_UNQUOTED_DESCRIPTION = re.compile(r"^description:[ \t]*([^\s\"'>|].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)


def skill_name(slug: str) -> str:
    return _PREFIX + slug_of(slug.removeprefix(_PREFIX), MAX_NAME - len(_PREFIX))


def text_in(path: Path, data: bytes) -> str:
    if len(data) > _LARGEST:
        raise Problem("UNREADABLE", f"{path} is larger than 256 KiB. It was left as it is.", "Shorten the draft.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise Problem("UNREADABLE", f"{path} is not UTF-8 text. It was left as it is.", "Save it as UTF-8.") from error


def draft_file_bytes(name: str, description: str, body: str) -> bytes:
    """Returns a skill's bytes with `status: draft` in the frontmatter."""
    return edit.new_skill(name, description, body).replace(b"\n---\n", b"\nstatus: draft\n---\n", 1)


def promoted_bytes(text: str, name: str) -> bytes:
    """Returns the draft as a skill of that name: with no draft marker, and a description that strict YAML reads whole.

    Whatever else is wrong stays in, for the checks to name.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    end = read_frontmatter(text).end
    head = _MARKER.sub("", text[:end])
    content = (head + text[end:]).encode()
    document, unquoted = parse(content), _UNQUOTED_DESCRIPTION.search(head)
    description = " ".join(unquoted[1].split()) if unquoted else document.description
    if not description or (not document.error and (document.name, document.description) == (name, description)):
        return content
    others = {key: value for key, value in document.fields.items() if key not in ("name", "description")}
    rest = yaml.safe_dump(others, allow_unicode=True, sort_keys=False) if others else ""
    return edit.new_skill(name, description, document.body).replace(b"\n---\n", f"\n{rest}---\n".encode(), 1)


def other_files(path: Path) -> list[str]:
    """Returns the names of the other files in a draft's folder."""
    with suppress(OSError):
        return sorted(other.name for other in path.parent.iterdir() if other != path and other.name[0] != ".")
    return []


def discard(path: Path, expected_hash: str) -> bool:
    """Removes a draft unless it has been edited. Returns whether it is gone."""
    with suppress(Problem):
        data = folder.read(path)
        if data is None or hashlib.sha256(data).hexdigest() == expected_hash:
            folder.remove(path)
            sweep_temporaries(path)
            with suppress(OSError):
                path.parent.rmdir()
            return True
    return False


def put_back(path: Path, data: bytes) -> None:
    """Writes a draft file again, unless something else is there now or the ledger folder has been removed."""
    if not os.path.lexists(path) and path.parents[2].is_dir():
        with suppress(Problem):
            folder.write(path, data)
            sweep_temporaries(path)
