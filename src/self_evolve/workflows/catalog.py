"""The skills that the hosts can load here, and why some cannot be changed."""

from pathlib import Path

from msgspec import Struct

from self_evolve.control import settings as stored
from self_evolve.learn.projects import known_project
from self_evolve.recommend.library import Library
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
        project = known_project(db, str(Path.cwd()))
        library = Library(db, stored.load(db), project.id if project else None)
    found = []
    for skill in library.skills:
        reason = skill.not_a_target or ("It belongs to this project." if skill.reach == "project" else "")
        found.append(
            Listed(skill.name, skill.description, str(skill.path), skill.reach, [*skill.hosts], not reason, reason)
        )
    return found
