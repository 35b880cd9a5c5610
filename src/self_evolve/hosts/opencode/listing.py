"""OpenCode's own list of skills."""

import json
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from self_evolve.hosts.common.model.protocol import Call
from self_evolve.hosts.common.view.listed import Listed
from self_evolve.hosts.opencode.home import cache_folder, config_layers
from self_evolve.skills.scan import SKILL_FILE
from self_evolve.text.formats import json_setting

_BUILT_IN = "<built-in>"
_VARIABLES = {
    "OPENCODE_DB": ":memory:",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    # A login can make it fetch an organisation's configuration.
    "OPENCODE_AUTH_CONTENT": "{}",
    # It fetches its plugin library into every config folder that lacks it.
    "npm_config_offline": "true",
}


class _Skill(Struct):
    name: str
    location: str


def listed_skills(call: Call) -> list[Listed]:
    variables = _VARIABLES | {"OPENCODE_CONFIG_CONTENT": _without_downloads(), "npm_config_cache": str(call.scratch)}
    printed = call.run("debug", "skill", "--pure", variables=variables)
    return [*map(_listed, msgspec.json.decode(printed.stdout, type=list[_Skill])), *_downloaded()]


def _listed(skill: _Skill) -> Listed:
    if skill.location == _BUILT_IN:
        return Listed(skill.name, None, "built-in")
    return Listed(skill.name, Path(skill.location))


def _without_downloads() -> str:
    theirs = msgspec.json.decode(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}", type=dict[str, object])
    skills = msgspec.convert(theirs.get("skills", {}), dict[str, object])
    return json.dumps(theirs | {"skills": skills | {"urls": []}})


def _downloaded() -> list[Listed]:
    """Returns what `skills.urls` gave OpenCode when the person last ran it."""
    settings = (json_setting(layer, "skills", "urls") for layer in reversed(config_layers()))
    if not next((urls for urls in settings if urls is not None), None):
        return []
    return [Listed(path.parent.name, path, "remote") for path in cache_folder().glob(f"skills/*/{SKILL_FILE}")]
