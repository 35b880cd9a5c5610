"""Codex's own list of skills, which its app server gives."""

import json
import re
from pathlib import Path

from msgspec import Struct

from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.common.model.protocol import Call, json_lines
from self_evolve.hosts.common.view.listed import Listed
from self_evolve.skills.scan import SKILL_FILE

_REQUESTS = (
    {"id": "start", "method": "initialize", "params": {"clientInfo": {"name": "self-evolve", "version": "1"}}},
    {"method": "initialized"},
    {"id": "skills", "method": "skills/list", "params": {}},
)
_ANSWERED = re.compile(rb'"id": ?"skills".*\n')
# Each of these goes to the network at start-up.
_SETTINGS = ("features.plugins=false", "features.apps=false", "analytics.enabled=false")
_VARIABLES = {"CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED": "1"}


class _Skill(Struct):
    name: str
    path: str
    scope: str
    enabled: bool = True


class _Folder(Struct):
    skills: list[_Skill]


class _Result(Struct):
    data: list[_Folder]


class _Answer(Struct):
    result: _Result


def listed_skills(call: Call) -> list[Listed]:
    (answer,) = json_lines(_ask_server(call), _Answer)
    (folder,) = answer.result.data
    return [*map(_listed, folder.skills), *_in_plugins()]


def _ask_server(call: Call) -> str:
    """Returns the server's answer.

    Its input is held open, since at the end of it the server quits without answering.
    """
    server = ["app-server", *(word for setting in _SETTINGS for word in ("--config", setting))]
    requests = "".join(f"{json.dumps(request)}\n" for request in _REQUESTS)
    return call.run(*server, stdin=requests, variables=_VARIABLES, stop_at=_ANSWERED, hold_input_open=True).stdout


def _listed(skill: _Skill) -> Listed:
    return Listed(skill.name, Path(skill.path), "built-in" if skill.scope == "system" else "other", skill.enabled)


def _in_plugins() -> list[Listed]:
    """Returns the plugins' skills, which the server leaves out. They lie at `<market>/<plugin>/<version>/skills`."""
    files = codex_home().glob(f"plugins/cache/*/*/*/skills/*/{SKILL_FILE}")
    return [Listed(f"{path.parents[3].name}:{path.parent.name}", path, "plugin") for path in files]
