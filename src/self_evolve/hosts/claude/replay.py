"""A stage on Claude Code: a scratch project as the only source of settings and skills, and every tool call denied."""

import json
import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from msgspec import Struct

from self_evolve.hosts.claude.fork import write_copy
from self_evolve.hosts.claude.home import claude_home
from self_evolve.hosts.claude.model import ClaudeModel, outcome_of
from self_evolve.hosts.common.model.capture_server import NO_PROXY, text_sent_by
from self_evolve.hosts.common.model.protocol import Call, json_lines, option
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.host_stage import HostStage, unavailable
from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.hosts.common.replay.stand_ins import without_mentions, write_stand_ins
from self_evolve.hosts.common.replay.steps import Step, tool_use
from self_evolve.hosts.common.view.settings_files import json_file
from self_evolve.models.process import Finished

_FLAGS = (
    *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--strict-mcp-config"),
    # With the person's settings as a source, an installed skill would win over the staged one.
    *("--setting-sources", "project", "--permission-mode", "dontAsk", "--max-turns", "1"),
)
_SETTINGS = {
    "disableAllHooks": True,
    "disableSkillShellExecution": True,
    "autoMemoryEnabled": False,
    "permissions": {"ask": ["*"]},
}
_KEPT_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "env"),
    *("model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "language"),
    *("skillOverrides", "skillListingBudgetFraction", "skillListingMaxDescChars"),
)
# An older release may ignore `ask: ["*"]` without a word, so it gets no tool but Skill.
_DENIES_EVERY_TOOL = (2, 1, 358)
_OTHER_PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")
_LISTED = re.compile(r"^- ([\w.-]+)(?:: (.*))?$", re.MULTILINE)


class _Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: list[_Block]


class _Event(Struct):
    type: str
    message: _Message | None = None
    error: str | None = None


class ClaudeStage(HostStage):
    plain_model = ClaudeModel
    obeys_disable_model_invocation = True
    why_name_only = (
        "Claude Code shows its model only the name of this skill, as it does when the skill list is over budget",
        "Remove or shorten other skills, raise `skillListingBudgetFraction`, or check `skillOverrides`",
    )

    def set_up(self, cleanup: ExitStack) -> None:
        write_stand_ins(self.skills, self.call.folder / ".claude/skills")
        release = tuple(map(int, re.findall(r"\d+", self.check_start("--version"))[:3]))
        self._has_its_tools = release >= _DENIES_EVERY_TOOL
        # The default is ten, with growing delays, even for a refused login.
        self._settings = self._write_settings("trial.json", {"CLAUDE_CODE_MAX_RETRIES": "2"})

    def act(self, prompts: Sequence[str]) -> list[Attempt | None]:
        self._require_its_tools()
        return super().act(prompts)

    def go_on(self, trials: Sequence[tuple[Fork, str]]) -> list[Attempt | None]:
        self._require_its_tools()
        return super().go_on(trials)

    def first_step(self, call: Call, prompt: str) -> Step | None:
        return self._step_in(self._run(call, self._settings, prompt))

    def next_step(self, call: Call, fork: Fork, instructions: str) -> Step | None:
        # What the person's file imports is in the text already.
        (call.folder / "CLAUDE.md").write_text(without_mentions(instructions), encoding="utf-8", errors="replace")
        copy = write_copy(call.scratch / "copy.jsonl", fork.past, call.folder)
        resume = ("--resume", str(copy), "--fork-session") if fork.past else ()
        return self._step_in(self._run(call, self._settings, fork.prompt, {"DISABLE_AUTO_COMPACT": "1"}, resume))

    def _require_its_tools(self) -> None:
        if not self._has_its_tools:
            cause = "this release cannot be trusted to deny every tool call"
            raise unavailable(self.call.name, cause, "Update it with `claude update`")

    def _step_in(self, finished: Finished) -> Step | None:
        outcome = outcome_of(finished)
        self.check_status(outcome.status)
        events = [event for event in json_lines(finished.stdout, _Event) if event.type == "assistant"]
        blocks = [block for event in events if event.message and not event.error for block in event.message.content]
        uses = tuple(tool_use(block.name, block.input) for block in blocks if block.type == "tool_use")
        # After a tool call it ends with an error, for having run out of turns.
        if not uses and (outcome.error or finished.exit_code):
            return None
        return Step(uses, "".join(block.text for block in blocks))

    def shown(self, call: Call) -> dict[str, str]:
        def run(url: str) -> None:
            variables = {
                "ANTHROPIC_BASE_URL": url,
                "CLAUDE_CODE_MAX_RETRIES": "0",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                **dict.fromkeys(("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"), "none"),
                **{f"CLAUDE_CODE_USE_{provider}": "" for provider in _OTHER_PROVIDERS},
            }
            self._run(call, self._write_settings("listing.json", variables | NO_PROXY), "Hello", variables | NO_PROXY)

        return dict(_LISTED.findall(text_sent_by(run).partition("available for use with the Skill tool")[2]))

    def _run(
        self, call: Call, settings: str, prompt: str, variables: dict[str, str] | None = None, more: Sequence[str] = ()
    ) -> Finished:
        tools = () if self._has_its_tools else ("--tools", "Skill")
        # The skill list is an attachment.
        changes = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": None, **(variables or {})}
        model = option("--model", call.model)
        return call.run(*_FLAGS, *tools, *model, *more, "--settings", settings, stdin=prompt, variables=changes)

    def _write_settings(self, name: str, variables: dict[str, str]) -> str:
        """Writes the stage's settings and returns the path. Not an argument, as the person's `env` may hold a key."""
        theirs = json_file(claude_home() / "settings.json")
        settings = {key: theirs[key] for key in _KEPT_SETTINGS if key in theirs} | _SETTINGS
        settings["env"] = (theirs["env"] if isinstance(theirs.get("env"), dict) else {}) | variables
        path = self.call.scratch / name
        path.write_text(json.dumps(settings))
        return str(path)


STAGE = ClaudeStage
