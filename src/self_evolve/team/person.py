"""Names the person's file, so that it is the same on each of their machines."""

import hashlib
import os
import platform
import re
from pathlib import Path

from msgspec import Struct

from self_evolve.control.checkouts import folder_stamp
from self_evolve.control.git import run_git


class Person(Struct, frozen=True):
    name: str
    machine: str
    has_address: bool


def person_in(root: Path) -> Person:
    """Returns who commits here, after `.mailmap`. With no address, the name is made from the machine's."""
    machine = _machine()
    address = os.environ.get("GIT_AUTHOR_EMAIL") or _said_by_git(root, "config", "user.email")
    if not address:
        return Person(f"person-{machine}", machine, has_address=False)
    mapped = re.search(r"<([^<>]+)>$", _said_by_git(root, "check-mailmap", f"<{address}>"))
    address = (mapped[1] if mapped else address).lower()
    readable = "-".join(re.findall("[a-z0-9]+", address.partition("@")[0]))[:30] or "person"
    return Person(f"{readable}-{_short_hash(address)}", machine, has_address=True)


def _machine() -> str:
    """Names the home folder, which holds the history. The name outlasts the state, and reveals no path."""
    home = Path.home()
    return _short_hash(folder_stamp(home) or f"{platform.node()} {home.stat().st_ino if home.exists() else 0}")


def _said_by_git(root: Path, *arguments: str) -> str:
    done = run_git(root, *arguments)
    return done.stdout.decode(errors="replace").strip() if done and not done.returncode else ""


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:6]
