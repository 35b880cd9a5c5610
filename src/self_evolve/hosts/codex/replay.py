"""A stage on Codex: a scratch project, installed namesakes turned off, and a read-only sandbox whose shell stalls."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec
from msgspec import Struct

from self_evolve.hosts.codex.calls import SCRIPT_TOOL, SHELL_TOOLS
from self_evolve.hosts.codex.commands import script_commands, script_tools, skills_read
from self_evolve.hosts.codex.fork import write_copy
from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.codex.layout import config, skill_roots
from self_evolve.hosts.codex.model import FLAGS, CodexModel, as_flags, mcp_servers_off, outcome_of
from self_evolve.hosts.common.history.translate import command_line
from self_evolve.hosts.common.model.protocol import Call, json_lines
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.host_stage import HostStage
from self_evolve.hosts.common.replay.stand_ins import write_stand_ins
from self_evolve.hosts.common.replay.steps import Step, ToolUse, shell_use, tool_use
from self_evolve.models.process import Finished
from self_evolve.skills.document import parse
from self_evolve.skills.reading import text_or_nothing
from self_evolve.skills.scan import sightings

_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "shell_snapshot", "multi_agent", "goals", "image_generation"),
    *("browser_use", "computer_use", "skill_mcp_dependency_install", "daemon_auto_start"),
    "unbounded_connection_retries",
)
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES_OFF),
    *("approval_policy=never", "web_search=disabled", "notify=[]", "agents.enabled=false"),
)
# Its own events leave out scripts and refused patches. Its log holds the provider's events, whole.
_LOGGED = (
    *("error", "codex_core::stream_events_utils=info", "codex_api::sse=trace"),
    *("tungstenite::protocol=trace", "tungstenite::protocol::frame=off"),
)
_VARIABLES = {"RUST_LOG": ",".join(_LOGGED), "NO_COLOR": "1"}
_PROVIDER_EVENT = re.compile(r"^\d\S+ TRACE \S+ (?:SSE event:|Received message) (\{.*)$", re.MULTILINE)
_DECIDED = re.compile(
    rb'"response\.output_item\.done".*"type": ?"\w+_call"(?s:.*?)"response\.completed".*\n'
    # A release that logs no such events would go on asking until the deadline.
    rb'|\A(?!(?s:.*)"response\.created")(?s:.*): ToolCall: '
)
_LISTED = re.compile(r"^- ([\w.-]+): (.*?) ?\(file: ", re.MULTILINE)
_LOGIN_AND_SETTINGS = re.compile(r"auth\.json|\.env|.*\.toml|models_cache\.json")
_POLICY_FILE = "agents/openai.yaml"
_EXPLICIT_ONLY = re.compile(r"^\s+allow_implicit_invocation: *false\b", re.MULTILINE)


class _Text(Struct):
    text: str = ""


class _Item(Struct):
    type: str
    name: str = ""
    input: str = ""
    arguments: object = ""
    content: list[_Text] | None = None


class _Event(Struct):
    type: str
    item: _Item | None = None


class _Command(Struct):
    cmd: object = None
    command: object = None
    workdir: str | None = None


class CodexStage(HostStage):
    plain_model = CodexModel
    why_name_only = (
        "Codex shows its model only the name of this skill, as it does for every skill by default",
        "Name the skill for the task that should load it, or run `codex features disable omit_skill_descriptions` "
        "(if that is off already, raise `skills.max_context_tokens`)",
    )

    def set_up(self, cleanup: ExitStack) -> None:
        root = self.call.folder / ".agents/skills"
        write_stand_ins(self.skills, root)
        namesakes = dict(self._installed_namesakes())
        for path, folder in namesakes.items():
            if folder and _EXPLICIT_ONLY.search(text_or_nothing(path.parent / _POLICY_FILE)):
                (root / folder / _POLICY_FILE).parent.mkdir(exist_ok=True)
                (root / folder / _POLICY_FILE).write_text("policy:\n  allow_implicit_invocation: false\n")
        turned_off = ",".join(f"{{path={_quoted(path)},enabled=false}}" for path in namesakes)
        self._settings = as_flags(
            *_SETTINGS, *self._stalled_shell(), mcp_servers_off(self.call), f"skills.config=[{turned_off}]"
        )
        if self.call.model:
            self._settings += as_flags(f"model={_quoted(self.call.model)}")

    def first_step(self, call: Call, prompt: str) -> Step | None:
        return self._step_in(
            call.run(*FLAGS, *self._settings, "-", stdin=prompt, variables=_VARIABLES, stop_at=_DECIDED)
        )

    def next_step(self, call: Call, fork: Fork, instructions: str) -> Step | None:
        """Runs in a home of its own, since Codex forks only the sessions in its home, and loads the AGENTS.md there."""
        if _has_login_in_keyring():  # There it is filed under the home's path.
            (call.folder / "AGENTS.md").write_text(instructions, encoding="utf-8", errors="replace")
            return None if fork.past else self.first_step(call, fork.prompt)
        home = call.scratch / ".codex"
        home.mkdir()
        for theirs in codex_home().glob("*"):
            if _LOGIN_AND_SETTINGS.fullmatch(theirs.name):
                (home / theirs.name).symlink_to(theirs)
        (home / "AGENTS.md").write_text(instructions, encoding="utf-8", errors="replace")
        forked = ("fork", write_copy(home, fork.past, call.folder)) if fork.past else ()
        variables = _VARIABLES | {"CODEX_HOME": str(home)}
        settings = (*self._settings, *as_flags(f"sqlite_home={_quoted(home)}"))
        return self._step_in(
            call.run(*FLAGS, *settings, *forked, "-", stdin=fork.prompt, variables=variables, stop_at=_DECIDED)
        )

    def _step_in(self, finished: Finished) -> Step | None:
        if not (items := _first_response(finished.stderr)):
            self.check_status(outcome_of(finished).status)
            return None
        uses = tuple(use for item in items if item.type.endswith("_call") for use in _tool_uses(item))
        texts = (part.text for item in items if item.type == "message" for part in item.content or ())
        return Step(uses, "\n".join(texts))

    def shown(self, call: Call) -> dict[str, str]:
        printed = call.run("debug", "prompt-input", *self._settings, "Hello").stdout
        items = msgspec.json.decode(printed, type=list[_Item])
        return dict(_LISTED.findall("\n".join(part.text for item in items for part in item.content or ())))

    def _installed_namesakes(self) -> Iterator[tuple[Path, str]]:
        """Yields each installed skill with a staged one's name, and the stand-in's folder. Codex would list both."""
        folders = {name: skill.folder for skill in self.skills for name in (skill.name, skill.folder)}
        for sighting in (found for root in skill_roots(None) for found in sightings(root)):
            for name in (parse(text_or_nothing(sighting.real).encode()).name, sighting.path.parent.name):
                if name and name in folders:
                    yield sighting.real, folders[name]

    def _stalled_shell(self) -> list[str]:
        """Returns settings that stall every shell, so that Codex makes no second request. The sandbox is the guard."""
        home = self.call.scratch / "shell"
        home.mkdir()
        for name in (".profile", ".zshenv"):
            (home / name).write_text("exec sleep 60\n")
        variables = {"HOME": home, "ZDOTDIR": home, "BASH_ENV": home / ".profile"}
        return [f"shell_environment_policy.set.{name}={_quoted(value)}" for name, value in variables.items()]


def _has_login_in_keyring() -> bool:
    may_have = config(codex_home()).get("cli_auth_credentials_store") in ("keyring", "auto")
    return may_have and not (codex_home() / "auth.json").exists()


def _quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)


def _first_response(log: str) -> list[_Item]:
    """Returns the items of the first complete response. The empty one that warms a websocket up does not count."""
    items: list[_Item] = []
    for event in json_lines("\n".join(_PROVIDER_EVENT.findall(log)), _Event):
        if event.type == "response.created":
            items = []
        elif event.type == "response.output_item.done" and event.item:
            items.append(event.item)
        elif event.type == "response.completed" and items:
            return items
    return []


def _tool_uses(item: _Item) -> list[ToolUse]:
    if item.name == SCRIPT_TOOL and item.input:
        commands = script_commands(item.input)
        others = [tool for tool in dict.fromkeys(script_tools(item.input)) if not (commands and tool in SHELL_TOOLS)]
        uses = [*map(_command_use, commands), *(tool_use(tool, item.input) for tool in others)]
        return uses or [tool_use(item.name, item.input)]
    if item.name in SHELL_TOOLS:
        for given in json_lines(str(item.arguments).replace("\n", " "), _Command):
            return [_command_use(command_line(given.cmd or given.command), given.workdir or "")]
    return [tool_use(item.name or item.type.removesuffix("_call"), item.input or item.arguments)]


def _command_use(command: str, folder: str = "") -> ToolUse:
    return shell_use(command, tuple(skills_read(command, folder)))


STAGE = CodexStage
