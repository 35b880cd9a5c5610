"""Copilot CLI's own list of skills."""

from pathlib import Path

import msgspec
from msgspec import Struct

from self_evolve.hosts.common.model.protocol import Call
from self_evolve.hosts.common.view.listed import Listed, Origin
from self_evolve.skills.scan import SKILL_FILE

_ORIGINS: dict[str, Origin] = {"builtin": "built-in", "plugin": "plugin", "remote": "remote"}


class _Skill(Struct):
    name: str
    source: str
    path: str | None = None
    """Its folder."""
    enabled: bool = True


def listed_skills(call: Call) -> list[Listed]:
    printed = call.run("skill", "list", "--json", variables={"COPILOT_OFFLINE": "true"})
    return [_listed(skill) for skill in msgspec.json.decode(printed.stdout, type=list[_Skill])]


def _listed(skill: _Skill) -> Listed:
    path = Path(skill.path, SKILL_FILE) if skill.path else None
    return Listed(skill.name, path, _ORIGINS.get(skill.source, "other"), skill.enabled)
