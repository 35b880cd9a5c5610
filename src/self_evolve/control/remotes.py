"""A repository's remote: reading it, and a form in which two addresses can be compared."""

import configparser
import hashlib
import os
import re
from pathlib import Path

from self_evolve.skills.reading import text_or_nothing

_REMOTE = re.compile(r"(?:\w[\w+]*://)?(?:[^@/]+@)?(?P<host>[^:/]*)(?::\d+(?=/))?[:/]*(?P<path>.*?)(?:\.git)?/*")
_BEFORE_COMMENT = re.compile(r'(?:"[^"\n]*"|[^"#;\n])*')


def origin(git_folder: Path) -> str:
    """Returns the address of `origin` as it is written, or "" if there is none or it cannot be read."""
    config = configparser.ConfigParser(strict=False, allow_no_value=True, interpolation=None)
    try:
        config.read_string(text_or_nothing(git_folder / "config"))
    except (OSError, ValueError, configparser.Error):
        return ""
    return config.get('remote "origin"', "url", fallback="") or ""


def identities(remote: str) -> list[str]:
    """Returns the remote's hash, or nothing for no remote.

    The first release took the value as it was written. Where that differs, its hash comes first, so that a project
    that it stored stays the same project.
    """
    forms = dict.fromkeys(map(_normal_remote, (remote, _as_git_reads(remote))))
    return [hashed(form) for form in forms if form]


def have_other_names(one: str, other: str) -> bool:
    """Whether the last parts of two remotes differ. A fork, a mirror and a new owner keep that part."""
    names = {_normal_remote(_as_git_reads(remote)).rpartition("/")[2].strip(".").lower() for remote in (one, other)}
    return len(names - {""}) == 2


def hashed(identity: str) -> str:
    return hashlib.sha256(os.fsencode(identity)).hexdigest()


def _as_git_reads(value: str) -> str:
    """Returns a git config value without its quotes, a comment, or the lines below it that are indented further."""
    return next(_BEFORE_COMMENT.finditer(value))[0].replace('"', "")


def _normal_remote(remote: str) -> str:
    """Returns a form that is the same for a repository's SSH and HTTPS addresses, and holds no credentials."""
    parts = _REMOTE.fullmatch(remote.strip().strip('"'))
    if not parts or not remote:
        return ""
    # A clone of a local folder is the same project as that folder.
    return f"{parts['host']}/{parts['path']}".lower() if parts["host"] else f"/{parts['path']}".rstrip("/")
