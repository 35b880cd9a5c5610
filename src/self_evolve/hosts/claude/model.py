"""Claude Code as a plain model."""

import os

from msgspec import Struct

from self_evolve.hosts.claude.home import claude_home, state_file
from self_evolve.hosts.common.model.protocol import SYSTEM_PROMPT, Call, HostModel, Outcome, json_lines, option
from self_evolve.models.process import Finished
from self_evolve.skills.reading import text_or_nothing

# Aliases, which the host resolves for whichever provider it uses. `strong` is the person's usual model, because not
# every plan has Opus.
_TIER_MODELS = {"cheap": "haiku", "gate": "sonnet"}
_FLAGS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    # Safe mode drops hooks, plugins, skills and CLAUDE.md; unlike --bare, it keeps the login.
    *("--safe-mode", "--strict-mcp-config", "--tools", "", "--max-turns", "1", "--system-prompt", SYSTEM_PROMPT),
)
_VARIABLES = {
    # Otherwise an @path in quoted text sends that file to the model, tools or no tools.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # The default is ten, with growing delays, even for a refused login.
    "CLAUDE_CODE_MAX_RETRIES": "2",
}
_LOGIN_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
)
_ERROR_STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}


class _Block(Struct):
    type: str


class _Message(Struct):
    content: list[_Block]


class _Event(Struct):
    type: str
    subtype: str = ""
    message: _Message | None = None
    error: str | None = None
    result: str | None = None
    is_error: bool = False
    api_error_status: int | None = None


class ClaudeModel(HostModel):
    program = "claude"
    usual_provider = "Anthropic"
    how_to_log_in = "Log in with `claude auth login`"
    aliases = ("haiku", "sonnet", "opus")

    def seems_logged_in(self) -> bool:
        folder = claude_home()
        # On macOS the token is in the keychain, and only the account is on disk.
        state = text_or_nothing(state_file())
        settings = text_or_nothing(folder / "settings.json")
        return (
            any(map(os.environ.get, _LOGIN_VARIABLES))
            or (folder / ".credentials.json").exists()
            or any(f'"{key}"' in state for key in ("oauthAccount", "primaryApiKey"))
            or any(f'"{key}"' in settings for key in ("apiKeyHelper", *_LOGIN_VARIABLES))
        )

    def ask(self, call: Call, prompt: str) -> Outcome:
        choice = option("--model", call.model or _TIER_MODELS.get(call.tier)) + option("--effort", call.effort)
        return outcome_of(call.run(*_FLAGS, *choice, stdin=prompt, variables=_VARIABLES))


def outcome_of(finished: Finished) -> Outcome:
    outcome = Outcome(finished)
    for event in json_lines(outcome.finished.stdout, _Event):
        if event.type == "assistant" and event.message:
            outcome.used_tool |= any(block.type.endswith("tool_use") for block in event.message.content)
            outcome.status = _ERROR_STATUSES.get(event.error or "")
        elif event.type == "result" and event.is_error:
            outcome.error = event.result or event.subtype
            outcome.status = event.api_error_status or outcome.status
        elif event.type == "result":
            outcome.answer = event.result or ""
    return outcome


MODEL = ClaudeModel
