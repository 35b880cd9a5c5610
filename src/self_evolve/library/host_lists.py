"""Checks the global skills on disk against the lists that the installed hosts print."""

import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from self_evolve.errors import Problem
from self_evolve.hosts.common.model.protocol import Call
from self_evolve.hosts.common.view.listed import Listed, Origin
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, lister
from self_evolve.library.catalog import Skill
from self_evolve.text.visible import without_controls

DEADLINE_SECONDS = 20.0

_NEVER_A_TARGET: dict[Origin, str] = {
    "built-in": "It is built into {host}.",
    "plugin": "It belongs to a plugin of {host}, whose next update would overwrite it.",
    "remote": "It is a remote skill, which {host} downloads.",
    "other": "{host} loads it from outside the known skill folders.",
}


def disagreements(skills: Sequence[Skill]) -> dict[Path, str]:
    """Returns, by real path, why a host that should read a global skill does not resolve its name to that file."""
    ours = [skill for skill in skills if skill.reach == "global"]
    reasons: dict[Path, str] = {}
    for host, theirs in _lists({host for skill in ours for host in skill.hosts}, ours).items():
        for skill in ours:
            if host in skill.hosts and (reason := _disagreement(skill, HOSTS[host], theirs)):
                reasons.setdefault(skill.path, reason)
    return reasons


def unlisted_by_us(skills: Sequence[Skill]) -> list[tuple[str, str, str]]:
    """Returns the host, the name and why it cannot be changed, of each skill that a host has and `skills` lacks."""
    files = {skill.path for skill in skills}
    found = {
        (host, _one_line(listed.name), _NEVER_A_TARGET[listed.origin].format(host=HOSTS[host]))
        for host, theirs in _lists(
            hosts_with("listing"), [skill for skill in skills if skill.reach == "global"]
        ).items()
        for listed in theirs
        if listed.path not in files
    }
    return sorted(found)


def _disagreement(skill: Skill, host: str, theirs: Sequence[Listed]) -> str:
    # Hosts differ on what a skill is called, so it is found by its file.
    same_file = [listed for listed in theirs if listed.path == skill.path]
    if same_file and not any(listed.enabled for listed in same_file):
        return f"It is disabled in {host}."
    names = {listed.name for listed in same_file} or {skill.name}
    for other in theirs:
        if other.name in names and other.enabled and other.path != skill.path:
            where = f" at {_one_line(str(other.path))}" if other.path else ""
            return f"{host} lists another skill of that name{where}."
    return "" if same_file else f"{host} does not list it."


def _one_line(text: str) -> str:
    """Returns text from another person's file as one line that is safe on a terminal."""
    return without_controls(text).replace("\n", " ")


def _lists(hosts: Collection[str], ours: Sequence[Skill]) -> dict[str, list[Listed]]:
    """Returns the list of each of these hosts that gives one."""
    circumstances = frozenset(ours), frozenset(os.environ.items())
    with ThreadPoolExecutor(len(HOSTS)) as pool:
        asked = {host: pool.submit(_ask, host, circumstances) for host in hosts_with("listing") if host in hosts}
    return {host: theirs for host, answer in asked.items() if (theirs := answer.result()) is not None}


@lru_cache(maxsize=2 * len(HOSTS))
def _ask(host: str, _circumstances: object) -> list[Listed] | None:
    """Returns the host's list, or None.

    It is cached by `_circumstances`, since an old list would lack a newer skill.
    """
    if not (program := shutil.which(host)):
        return None
    try:
        with tempfile.TemporaryDirectory(prefix="self-evolve-listing-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "empty")
            folder.mkdir()
            call = Call(HOSTS[host], str(Path(program).absolute()), "cheap", DEADLINE_SECONDS, Path(scratch), folder)
            return [_with_real_path(listed) for listed in lister(host).listed_skills(call)]
    # A read-only sandbox has no temporary folder.
    except (Problem, ValueError, OSError):
        return None


def _with_real_path(listed: Listed) -> Listed:
    return structs.replace(listed, path=listed.path and Path(os.path.realpath(listed.path)))
