"""A stage on Copilot CLI: a scratch project, a throwaway home for each trial, and a hook that holds every tool call."""

import json
import os
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct

from self_evolve.hosts.common.model.capture_server import NO_PROXY, text_sent_by
from self_evolve.hosts.common.model.protocol import Call, json_lines, option
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.host_stage import HostStage
from self_evolve.hosts.common.replay.stand_ins import without_mentions, write_stand_ins
from self_evolve.hosts.common.replay.steps import Step, tool_use
from self_evolve.hosts.copilot.fork import write_copy
from self_evolve.hosts.copilot.model import TOOL_CALL, CopilotModel, outcome_of, throwaway_home
from self_evolve.models.process import Finished, Variables

_FLAGS = (
    *("--deny-tool=shell", "--deny-tool=write", "--deny-tool=url", "--disable-builtin-mcps", "--no-ask-user"),
    *("--no-remote-export", "--no-auto-update", "--output-format", "json"),
)
_VARIABLES = {
    "COPILOT_ALLOW_ALL": None,
    "COPILOT_SKILLS_DIRS": None,
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS": None,
    "OMP_MEMORY_MODE": "off",
}
_DESCRIBED = re.compile(r"<name>(.*?)</name>\s*<description>([^<]*)</description>\s*<location>project<")
_NAMED = re.compile(r"^Additional skills available.*?: (.*)$", re.MULTILINE)


class _Request(Struct):
    name: str
    arguments: Any = None


class _Data(Struct, rename="camel"):
    content: str = ""
    tool_requests: list[_Request] = []


class _Event(Struct):
    type: str
    data: _Data


class CopilotStage(HostStage):
    plain_model = CopilotModel
    obeys_disable_model_invocation = True
    why_name_only = (
        "Copilot CLI shows its model only the name of this skill, because the skill list is over budget",
        "Remove or shorten the skills that sort before it, or give it a name that says when to load it",
    )

    def set_up(self, cleanup: ExitStack) -> None:
        # Of all roots, this one wins a clash of names.
        write_stand_ins(self.skills, self.call.folder / ".github/skills")
        throwaway_home(self.call.scratch / "settings-check")
        self.check_start("--no-auto-update", "--version")

    def first_step(self, call: Call, prompt: str) -> Step | None:
        return self._step_in(self._run(call, Fork((), prompt)))

    def next_step(self, call: Call, fork: Fork, instructions: str) -> Step | None:
        (call.folder / "AGENTS.md").write_text(without_mentions(instructions), encoding="utf-8", errors="replace")
        return self._step_in(self._run(call, fork, with_instructions=True))

    def _step_in(self, finished: Finished) -> Step | None:
        messages = [event.data for event in json_lines(finished.stdout, _Event) if event.type == "assistant.message"]
        requests = next((message.tool_requests for message in messages if message.tool_requests), [])
        outcome = outcome_of(finished)
        self.check_status(outcome.status)
        if not requests and (outcome.error or finished.exit_code):
            return None
        uses = tuple(tool_use(request.name, request.arguments) for request in requests)
        return Step(uses, "\n".join(message.content for message in messages if message.content))

    def shown(self, call: Call) -> dict[str, str]:
        def run(url: str) -> None:
            theirs = dict.fromkeys(name for name in os.environ if name.startswith("COPILOT_PROVIDER"))
            model = os.environ.get("COPILOT_MODEL") or "none"
            ours = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": model}
            self._run(call, Fork((), "Hello"), other_provider={**theirs, **ours, **NO_PROXY})

        listing = text_sent_by(run).rpartition("<available_skills>\n")[2].partition("</available_skills>")[0]
        named = {name: "" for names in _NAMED.findall(listing) for name in names.split(", ")}
        return named | dict(_DESCRIBED.findall(listing))

    def _run(
        self, call: Call, fork: Fork, other_provider: Variables | None = None, *, with_instructions: bool = False
    ) -> Finished:
        with tempfile.TemporaryDirectory(dir=call.scratch, ignore_cleanup_errors=True) as folder:
            home = throwaway_home(Path(folder, "copilot"), disableAllHooks=False)
            _hold_every_tool(home, round(call.timeout) + 10)
            if other_provider:
                (home / "providers.json").unlink(missing_ok=True)
            variables = {**_VARIABLES, **(other_provider or {}), "COPILOT_HOME": str(home)}
            model = option("--model", call.model)
            resume = option("--resume", write_copy(home, fork.past, call.folder) if fork.past else None)
            without = () if with_instructions else ("--no-custom-instructions",)
            return call.run(
                *_FLAGS, *model, *resume, *without, stdin=fork.prompt, variables=variables, stop_at=TOOL_CALL
            )


def _hold_every_tool(home: Path, seconds: int) -> None:
    """Installs a hook that stalls each tool call, since a denial would bring a second request at once.

    Should the hook ever end, its failure denies the call.
    """
    command = f"sleep {seconds}; exit 1"
    hook = {"type": "command", "bash": command, "powershell": command, "timeoutSec": 2 * seconds}
    (home / "hooks").mkdir()
    (home / "hooks/hold.json").write_text(json.dumps({"version": 1, "hooks": {"preToolUse": [hook]}}))


STAGE = CopilotStage
