"""OpenCode as a plain model."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Raw, Struct, field

from self_evolve.hosts.common.model.protocol import SYSTEM_PROMPT, Call, HostModel, Outcome, json_lines, option
from self_evolve.hosts.opencode.home import CONFIG_NAMES, chosen_config_folder, config_folder, data_folder
from self_evolve.models import failures
from self_evolve.skills.reading import text_or_nothing

_AGENT = "self-evolve-plain-model"
_AGENT_SETTINGS = {"prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}}
VARIABLES = {
    "OPENCODE_DB": ":memory:",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_SHARE": "1",
}
# After any other end of a step, OpenCode asks again at once and without limit: ten paid requests a second.
_UNFINISHED_STEP = re.compile(rb'"reason":"(?!stop")[^"]*".*\n')


class Agent(Struct):
    model: str = ""
    variant: str = ""


class Config(Struct):
    """The output of `debug config`. It masks keys, so it cannot stand in for the files."""

    model: str = ""
    small_model: str = ""
    default_agent: str = "build"
    agent: dict[str, Agent] = {}
    mcp: dict[str, Raw] = {}


class _Part(Struct):
    text: str = ""
    reason: str = ""


class ErrorData(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class Error(Struct):
    name: str
    data: ErrorData = field(default_factory=ErrorData)

    @property
    def status(self) -> int | None:
        return 401 if self.name == "ProviderAuthError" else self.data.status_code


class _Event(Struct):
    type: str
    part: _Part = field(default_factory=_Part)
    error: Error | None = None


class OpenCodeModel(HostModel):
    program = "opencode"
    usual_provider = None
    how_to_log_in = "Log in with `opencode auth login`"

    _config: Config | None = None
    """The configuration, read once, since each start of OpenCode takes seconds."""

    def seems_logged_in(self) -> bool:
        return '"type"' in text_or_nothing(data_folder() / "auth.json") or any(
            '"provider"' in text_or_nothing(config_folder() / name) for name in CONFIG_NAMES
        )

    def ask(self, call: Call, prompt: str) -> Outcome:
        config = self._config = self._config or read_config(call)
        model = call.model or (_cheap_model(config) if call.tier == "cheap" else None)
        # Without --title, it spends a second request on making one up.
        flags = ("--pure", "--format", "json", "--title", _AGENT, "--agent", _AGENT, "--dir", str(call.folder))
        choice = option("--model", model) + option("--variant", call.effort)
        variables = VARIABLES | {"OPENCODE_CONFIG_CONTENT": overrides(call, config, _AGENT, _AGENT_SETTINGS)}
        if not chosen_config_folder():
            variables["OPENCODE_CONFIG_DIR"] = str(folder_that_hides_instructions(call.scratch / "config"))
        outcome = Outcome(call.run("run", *flags, *choice, stdin=prompt, variables=variables, stop_at=_UNFINISHED_STEP))
        for event in json_lines(outcome.finished.stdout, _Event):
            if event.type == "text":
                outcome.answer += event.part.text
            elif event.type == "tool_use":
                outcome.used_tool = True
            elif event.type == "step_finish" and event.part.reason != "stop":
                outcome.error = f"the reply broke off; reason: {event.part.reason}"
            elif event.error:
                outcome.error = event.error.data.message or event.error.name
                outcome.status = event.error.status
        return outcome


def read_config(call: Call) -> Config:
    printed = call.run("debug", "config", "--pure", variables=VARIABLES)
    try:
        return msgspec.json.decode(printed.stdout, type=Config)
    except msgspec.DecodeError:
        # Its complaint is not quoted, because it reprints the config file, keys and all.
        raise failures.NoUsableAnswer(call.name, "`opencode debug config` failed", retryable=False) from None


def _cheap_model(config: Config) -> str | None:
    """Returns the person's own small model, unless it would take the excerpts to a second provider."""
    same_provider = config.small_model.partition("/")[0] == config.model.partition("/")[0]
    return config.small_model if config.small_model and same_provider else None


def folder_that_hides_instructions(folder: Path) -> Path:
    """Makes a config folder whose empty AGENTS.md takes the place of the person's own."""
    (folder / "node_modules").mkdir(parents=True)
    (folder / "AGENTS.md").touch()
    # OpenCode fetches its plugin library from npm into every config folder that does not claim to have it.
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))
    return folder


def overrides(call: Call, config: Config, agent: str, its_settings: Mapping[str, object], **settings: object) -> str:
    """Returns the strongest layer of configuration, for OPENCODE_CONFIG_CONTENT."""
    try:
        theirs = msgspec.json.decode(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}", type=dict[str, object])
    except msgspec.DecodeError:
        # Dropping it could send the excerpts to a provider that the person has overridden.
        raise failures.NoUsableAnswer(call.name, "OPENCODE_CONFIG_CONTENT is not plain JSON", retryable=False) from None
    ours = {
        "agent": {agent: {"mode": "primary", **its_settings}},
        # If --agent were ever not found, OpenCode would only warn, and run the default agent with its tools.
        "default_agent": agent,
        "mcp": {name: {"enabled": False} for name in config.mcp},
        "share": "disabled",
        "snapshot": False,
    }
    return json.dumps(theirs | ours | settings)


MODEL = OpenCodeModel
