"""Copilot CLI as a plain model."""

import json
import os
import re
from pathlib import Path

from msgspec import Raw, Struct, field

from self_evolve.hosts.common.model.protocol import Call, HostModel, Outcome, json_lines, option
from self_evolve.hosts.common.plugin import json_text
from self_evolve.hosts.copilot import provider
from self_evolve.hosts.copilot.home import copilot_home
from self_evolve.hosts.names import HOSTS
from self_evolve.models import failures
from self_evolve.models.process import Finished
from self_evolve.skills.reading import text_or_nothing

_FLAGS = (
    # An empty list would leave every tool on; a name that matches none removes them all, and the skills too.
    *("--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions", "--no-ask-user"),
    *("--no-remote-export", "--output-format", "json"),
)
_LOGIN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL")
_CUSTOMISATIONS = ("hooks", "installedPlugins", "installed_plugins", "enabledPlugins", "extraKnownMarketplaces")
TOOL_CALL = re.compile(rb'"type":"tool.execution_start"')
_ERROR_STATUSES = {"authentication": 401, "authorization": 403, "quota": 402, "rate_limit": 429}


class _Data(Struct, rename="camel"):
    content: str = ""
    tool_requests: list[Raw] = []
    message: str = ""
    error_type: str = ""
    status_code: int | None = None


class _Event(Struct):
    type: str
    data: _Data = field(default_factory=_Data)


class CopilotModel(HostModel):
    """Copilot with the person's usual model for every tier: the others, and their efforts, depend on the plan."""

    program = "copilot"
    usual_provider = "GitHub"
    how_to_log_in = "Log in with `copilot login`, or set COPILOT_GITHUB_TOKEN"

    def seems_logged_in(self) -> bool:
        state = text_or_nothing(copilot_home() / "config.json")
        return any(map(os.environ.get, _LOGIN_VARIABLES)) or bool(re.search(r'"login"\s*:', state))

    def ask(self, call: Call, prompt: str) -> Outcome:
        variables = {
            **provider.missing_variables(),
            "COPILOT_HOME": str(throwaway_home(call.scratch / "copilot")),
            # Otherwise oh-my-copilot reviews our call as if it were the person's session.
            "OMP_MEMORY_MODE": "off",
        }
        choice = option("--model", call.model) + option("--reasoning-effort", call.effort)
        return outcome_of(call.run(*_FLAGS, *choice, stdin=prompt, variables=variables, stop_at=TOOL_CALL))


def outcome_of(finished: Finished) -> Outcome:
    outcome = Outcome(finished)
    for event in json_lines(outcome.finished.stdout, _Event):
        if event.type == "assistant.message":
            outcome.answer = event.data.content
            outcome.used_tool |= bool(event.data.tool_requests)
        elif event.type == "session.error":
            outcome.error = event.data.message or event.data.error_type
            outcome.status = event.data.status_code or _ERROR_STATUSES.get(event.data.error_type)
    if "No authentication information" in outcome.finished.stderr:
        outcome.status = 401
    return outcome


def throwaway_home(folder: Path, **settings: object) -> Path:
    """Makes a temporary home for Copilot, since no flag stops it from recording and indexing a session.

    The login and the choice of model are copied in, not linked, because Copilot rewrites these files.
    """
    folder.mkdir(mode=0o700)
    for name, ours in {"config.json": {}, "settings.json": {"disableAllHooks": True} | settings}.items():
        theirs = {
            key: value for key, value in _settings_in(copilot_home() / name).items() if key not in _CUSTOMISATIONS
        }
        (folder / name).write_text(json.dumps(theirs | ours))
    if providers := text_or_nothing(copilot_home() / "providers.json"):
        (folder / "providers.json").write_text(providers, encoding="utf-8")
    return folder


def _settings_in(path: Path) -> dict[str, object]:
    settings = json_text.parsed(text_or_nothing(path).strip("\ufeff \r\n") or "{}")
    if settings is None:
        raise failures.NoUsableAnswer(HOSTS["copilot"], f"{path} is not valid JSON", retryable=False)
    return settings


MODEL = CopilotModel
