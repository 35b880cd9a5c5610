"""Codex as a plain model."""

import json
import os
import re

import msgspec
from msgspec import Struct

from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.codex.layout import config
from self_evolve.hosts.common.model.protocol import SYSTEM_PROMPT, Call, HostModel, Outcome, json_lines, option
from self_evolve.models import failures
from self_evolve.models.process import Finished

# Model names come and go with the account and the provider, so the tiers vary the effort on the person's own model.
_TIER_EFFORTS = {"cheap": "low", "gate": "medium", "strong": "high"}
# Nothing removes the patch tool, so the sandbox is what keeps it from writing.
FLAGS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox", "read-only")
_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "shell_tool", "shell_snapshot", "multi_agent", "goals", "view_image"),
    *("image_generation", "sleep_tool", "daemon_auto_start", "unbounded_connection_retries"),
)
# Settings rather than --disable, which is an error on a release that lacks the feature.
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES_OFF),
    *("approval_policy=never", "web_search=disabled", "notify=[]", "agents.enabled=false", "project_doc_max_bytes=0"),
    *("skills.include_instructions=false", "include_permissions_instructions=false"),
    *("include_environment_context=false", 'developer_instructions=""'),
)
# A code-mode call, a refused patch and an unknown tool leave no event. Only the log shows them.
_VARIABLES = {"RUST_LOG": "error,codex_core::stream_events_utils=info", "NO_COLOR": "1"}
_LOGGED_TOOL_CALL = re.compile(rb"^\d\S+ +\w+ \S*codex_core::(?:stream_events_utils: ToolCall|tools::)", re.MULTILINE)
_HARMLESS_ITEMS = ("agent_message", "reasoning", "error")
# `$name` injects that skill even with skills off. A word joiner hides the mention from the host, not from the model.
_MENTION = re.compile(r"\$(?=[\w:-])")
_HIDDEN_MENTION = re.compile(r"\$(?:\u2060|\\u2060)")


class _Item(Struct):
    type: str
    text: str = ""


class _Error(Struct):
    message: str


class _Event(Struct):
    type: str
    item: _Item | None = None
    error: _Error | None = None


class _Server(Struct):
    name: str


class CodexModel(HostModel):
    program = "codex"
    usual_provider = "OpenAI"
    how_to_log_in = "Log in with `codex login`"

    def seems_logged_in(self) -> bool:
        folder = codex_home()
        if (folder / "auth.json").exists() or os.environ.get("CODEX_API_KEY"):
            return True
        settings = config(folder)
        in_keyring = settings.get("cli_auth_credentials_store") in ("keyring", "auto")
        return in_keyring or settings.get("model_provider", "openai") != "openai"

    def ask(self, call: Call, prompt: str) -> Outcome:
        instructions = call.scratch / "instructions.md"
        instructions.write_text(SYSTEM_PROMPT)
        effort = "xhigh" if call.effort == "max" else call.effort or _TIER_EFFORTS[call.tier]
        settings = as_flags(
            *_SETTINGS,
            mcp_servers_off(call),
            f"model_instructions_file={json.dumps(str(instructions), ensure_ascii=False)}",
            f"model_reasoning_effort={effort}",
        )
        choice = option("--model", call.model)
        prompt = _MENTION.sub("$\u2060", prompt)
        finished = call.run(
            *FLAGS, *settings, *choice, "-", stdin=prompt, variables=_VARIABLES, stop_at=_LOGGED_TOOL_CALL
        )
        return outcome_of(finished)


def outcome_of(finished: Finished) -> Outcome:
    outcome = Outcome(finished, used_tool=bool(_LOGGED_TOOL_CALL.search(finished.stderr.encode())))
    for event in json_lines(finished.stdout, _Event):
        if event.item and event.item.type not in _HARMLESS_ITEMS:
            outcome.used_tool = True
        elif event.item and event.item.type == "agent_message":
            outcome.answer = _HIDDEN_MENTION.sub("$", event.item.text)
        elif event.type == "turn.failed" and event.error:
            outcome.error = event.error.message
            outcome.status = _status_in(outcome.error)
    return outcome


def as_flags(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--config", setting)]


def mcp_servers_off(call: Call) -> str:
    """Returns the setting that turns off each MCP server by name, the only way. They run outside the sandbox."""
    listing = call.run("mcp", "list", "--json", *as_flags(*_SETTINGS))
    try:
        servers = msgspec.json.decode(listing.stdout, type=list[_Server])
    except msgspec.DecodeError:
        cause = failures.with_quote("it could not list its MCP servers", listing.stderr, prompt="")
        raise failures.NoUsableAnswer(call.name, cause, retryable=False) from None
    tables = (f"{json.dumps(server.name, ensure_ascii=False)}={{enabled=false}}" for server in servers)
    return f"mcp_servers={{{','.join(tables)}}}"


def _status_in(message: str) -> int | None:
    """Returns the HTTP status that an error message implies. Codex reports a failure in prose only."""
    if status := re.search(r"status:? (\d{3})\b", message):
        return int(status[1])
    if re.search("usage limit|rate limit|quota", message, re.IGNORECASE):
        return 429
    if re.search("(?:log|sign) ?in again|Missing environment variable", message, re.IGNORECASE):
        return 401
    return None


MODEL = CodexModel
