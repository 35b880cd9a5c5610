"""`catalog`: lists the skills that the hosts can load here, and why some cannot be changed."""

from pathlib import Path

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.library.library import Library
from self_evolve.workflows.state import open_state


class Listed(Struct, frozen=True):
    name: str
    description: str
    path: str | None
    reach: str
    hosts: list[str]
    global_target: bool
    reason: str
    """Why no global change may edit it."""


def catalog() -> list[Listed]:
    with open_state(create=False) as db:
        library = Library.around(db, settings_store.load(db), Path.cwd())
    objections, found = library.host_objections(), []
    for skill in library.skills:
        reason = skill.not_a_target or objections.get(skill.path, "")
        reason = reason or ("It belongs to this project." if skill.reach == "project" else "")
        found.append(
            Listed(skill.name, skill.description, str(skill.path), skill.reach, [*skill.hosts], not reason, reason)
        )
    theirs = library.skills_only_hosts_list()
    return found + [Listed(name, "", None, "global", [host], False, reason) for host, name, reason in theirs]
