"""Claude Code's own list of skills. It answers control requests without a prompt, and so without a model."""

import json
import socket

from msgspec import Struct

from self_evolve.hosts.claude.home import claude_home
from self_evolve.hosts.common.model.protocol import Call, json_lines
from self_evolve.hosts.common.view.listed import Listed, Origin
from self_evolve.skills.document import parse
from self_evolve.skills.reading import existing, text_or_nothing
from self_evolve.skills.scan import SKILL_FILE

_FLAGS = (
    *("--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--no-session-persistence", "--strict-mcp-config", "--settings", '{"disableAllHooks": true}'),
)
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # Takes the place of the person's login, which it would otherwise renew and use.
    **dict.fromkeys(("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"), "none"),
}
# The first gives the installed skills with their state. Only the second gives the built-in ones.
_INSTALLED, _CALLABLE = "get_skills_dialog", "reload_skills"


class _Skill(Struct):
    name: str
    source: str = ""
    state: str = "on"
    builtin: bool = False


class _Skills(Struct):
    skills: list[_Skill]


class _Answer(Struct):
    request_id: str
    response: _Skills


class _Event(Struct):
    response: _Answer


def listed_skills(call: Call) -> list[Listed]:
    requests = "".join(
        json.dumps({"type": "control_request", "request_id": request, "request": {"subtype": request}}) + "\n"
        for request in (_INSTALLED, _CALLABLE)
    )
    # It fetches settings from its provider at start-up, unless that is moved. This port of ours accepts nothing.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        printed = call.run(*_FLAGS, stdin=requests, variables=_VARIABLES | nowhere)
    answers = {event.response.request_id: event.response.response for event in json_lines(printed.stdout, _Event)}
    if _INSTALLED not in answers:
        raise ValueError("this release has no such request")
    installed = [_installed(skill) for skill in answers[_INSTALLED].skills]
    others = answers.get(_CALLABLE, _Skills([])).skills
    built_in = [Listed(skill.name, None, "built-in") for skill in others if skill.builtin]
    names = {skill.name for skill in (*installed, *built_in)}
    return [*installed, *built_in, *(skill for skill in _tied_to_paths() if skill.name not in names)]


def _installed(skill: _Skill) -> Listed:
    """Returns the skill with its path. Claude Code prints none, but a person's own skill is named for its folder."""
    files = existing(claude_home() / "skills" / skill.name / SKILL_FILE) if skill.source == "user" else []
    origin: Origin = "plugin" if skill.source == "plugin" else "other"
    return Listed(skill.name, files[0] if files else None, origin, skill.state != "off")


def _tied_to_paths() -> list[Listed]:
    """Returns the skills with `paths`, which Claude Code leaves out until the agent touches a matching file."""
    files = claude_home().glob(f"skills/*/{SKILL_FILE}")
    return [Listed(path.parent.name, path) for path in files if "paths" in parse(text_or_nothing(path).encode()).fields]
