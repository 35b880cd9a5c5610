"""A stage on OpenCode: one server with a private skill registry, whose every request for permission is rejected."""

import os
import re
import shutil
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from self_evolve.errors import Problem
from self_evolve.hosts.common.model.protocol import Call
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.host_stage import HostStage
from self_evolve.hosts.common.replay.stand_ins import write_stand_ins
from self_evolve.hosts.common.replay.steps import Step, tool_use
from self_evolve.hosts.opencode.fork import COPIED, write_copy
from self_evolve.hosts.opencode.home import chosen_config_folder, config_folder
from self_evolve.hosts.opencode.model import (
    VARIABLES,
    Agent,
    Error,
    OpenCodeModel,
    folder_that_hides_instructions,
    overrides,
    read_config,
)
from self_evolve.hosts.opencode.server import serve

_AGENT = "self-evolve-replay"
_LOADED_OR_WRITTEN = re.compile(r"(?:skill|tool|plugin|command)s?|package\.json|bun\.lock|\.gitignore")
_POLL_SECONDS = 0.05
_LONGEST_BACK_OFF_SECONDS = 60
# Without a title it spends a request on making one up, and a question would wait for a person.
_SESSION = {"title": _AGENT, "permission": [{"permission": "question", "action": "deny", "pattern": "*"}]}


class _Skill(Struct):
    name: str
    description: str | None = None


class _Session(Struct):
    id: str


class _Permission(Struct):
    id: str
    session: str = field(name="sessionID")


class _Status(Struct):
    next: float = 0
    """The time of the next try, in milliseconds since the epoch."""


class _State(Struct):
    input: Any = None


class _Part(Struct):
    type: str
    text: str = ""
    tool: str = ""
    state: _State = field(default_factory=_State)


class _Info(Struct):
    role: str
    time: dict[str, float]
    provider: str = field(default="", name="providerID")
    model: dict[str, Any] = {}
    finish: str = ""
    error: Error | None = None


class _Message(Struct):
    info: _Info
    parts: list[_Part]


class OpenCodeStage(HostStage):
    plain_model = OpenCodeModel
    has_one_folder = True

    def set_up(self, cleanup: ExitStack) -> None:
        """Starts the server with every source of skills but ours switched off: two of one name load in a race."""
        scratch = self.call.scratch
        config = _settings_alone(config_folder(), scratch / "config/opencode")
        _settings_alone(Path.home() / ".opencode", scratch / ".opencode")
        chosen = chosen_config_folder()
        write_stand_ins(self.skills, config / "skills")
        self._variables = {
            **VARIABLES,
            # A file, so that `opencode import` can give the server a conversation.
            "OPENCODE_DB": str(scratch / "sessions.db"),
            "XDG_CONFIG_HOME": str(config.parent),
            "OPENCODE_TEST_HOME": str(scratch),
            "OPENCODE_CONFIG_DIR": str(_settings_alone(chosen, scratch / "chosen")) if chosen else None,
            "OPENCODE_CONFIG_CONTENT": _overrides(self.call),
            "OPENCODE_PERMISSION": None,
        }
        self._server = cleanup.enter_context(serve(self.call, self._variables))
        self._listed = self._server.ask(list[_Skill], "GET", "/skill")

    def first_step(self, call: Call, prompt: str) -> Step | None:
        return self._step_in(call, self._server.ask(_Session, "POST", "/session", _SESSION).id, prompt)

    def next_step(self, call: Call, fork: Fork, instructions: str) -> Step | None:
        if fork.past:
            copy = call.scratch / "copy.json"
            session = write_copy(copy, fork.past, call.folder, _AGENT, self._usual_model)
            if call.run("import", "--pure", str(copy), variables=self._variables).exit_code:
                return None
            self._server.ask(Raw, "PATCH", f"/session/{session}", _SESSION)
        else:
            session = self._server.ask(_Session, "POST", "/session", _SESSION).id
        return self._step_in(call, session, fork.prompt, instructions)

    @cached_property
    def _usual_model(self) -> dict[str, Any]:
        """The model that a new session gets. A prompt that asks for no reply shows it, with no request."""
        session = self._server.ask(_Session, "POST", "/session", _SESSION).id
        prompt = {"agent": _AGENT, "noReply": True, "parts": [{"type": "text", "text": "Hello"}]}
        return self._server.ask(_Message, "POST", f"/session/{session}/message", prompt).info.model

    def _step_in(self, call: Call, session: str, prompt: str, instructions: str = "") -> Step | None:
        try:
            parts = [{"type": "text", "text": prompt.encode(errors="replace").decode()}]
            system = {"system": instructions} if instructions else {}
            self._server.ask(
                Raw, "POST", f"/session/{session}/prompt_async", {"agent": _AGENT, "parts": parts} | system
            )
            reply = self._first_reply(call, session)
        finally:
            with suppress(Problem):
                self._server.ask(Raw, "POST", f"/session/{session}/abort")
                self._server.ask(Raw, "DELETE", f"/session/{session}")
        if reply and reply.info.error:
            self.check_status(reply.info.error.status)
        if not reply or reply.info.error:
            return None
        uses = tuple(tool_use(part.tool, part.state.input) for part in reply.parts if part.type == "tool")
        if not uses and reply.info.finish != "stop":
            return None
        return Step(uses, "".join(part.text for part in reply.parts if part.type == "text"))

    def shown(self, call: Call) -> dict[str, str]:
        return {skill.name: skill.description for skill in self._listed if skill.description}

    def _first_reply(self, call: Call, session: str) -> _Message | None:
        """Waits for the first reply. Rejecting its tool calls then ends the turn, with no second request."""
        while time.monotonic() < call.started + call.timeout and not call.cancelled.wait(_POLL_SECONDS):
            asked = self._server.ask(list[_Permission], "GET", "/permission")
            # One rejection answers all that the session is waiting for.
            if permission := next((one.id for one in asked if one.session == session), None):
                self._server.ask(Raw, "POST", f"/permission/{permission}/reply", {"reply": "reject"})
            messages = self._server.ask(list[_Message], "GET", f"/session/{session}/message")
            replies = (one for one in messages if one.info.role == "assistant" and one.info.provider != COPIED)
            reply = next(replies, None)
            if reply and ("completed" in reply.info.time or reply.info.error):
                return reply
            status = self._server.ask(dict[str, _Status], "GET", "/session/status").get(session, _Status())
            # It waits for as long as a provider asks, which for a spent quota is hours.
            if status.next / 1000 - time.time() > max(call.timeout, _LONGEST_BACK_OFF_SECONDS):
                self.check_status(429)
        return None


def _settings_alone(theirs: Path, folder: Path) -> Path:
    """Fills `folder` with links to the person's settings, and to the files beside them, which a setting may name."""
    folder_that_hides_instructions(folder)
    for entry in theirs.glob("*"):
        if not (_LOADED_OR_WRITTEN.fullmatch(entry.name) or (folder / entry.name).exists()):
            (folder / entry.name).symlink_to(entry)
    return folder


def _overrides(call: Call) -> str:
    config = read_config(call)
    usual = config.agent.get(config.default_agent, Agent())
    agent = {"permission": {"*": "ask"}, "model": call.model or usual.model, "variant": usual.variant}
    return overrides(
        call,
        config,
        _AGENT,
        {key: value for key, value in agent.items() if value},
        skills={"paths": [], "urls": []},
        # A bare redirection runs without asking.
        shell=shutil.which("false") or os.devnull,
        experimental={"continue_loop_on_deny": False},
        lsp=False,
        formatter=False,
    )


STAGE = OpenCodeStage
