"""Each real host, logged in to a scripted model under a scratch home, and driven as a person would."""

import json
import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from tests.support.install_hosts import COPILOT_CACHE, PINNED
from tests.support.terminal import PATIENCE_SECONDS, Terminal
from tests.support.wire_formats import ToolCall

KEY = "scripted-model-key"
PLAIN_OPENING = "Answer this request without using any tool.\n\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _rows(paths):
    """The complete lines of transcripts that may still be growing."""
    return [json.loads(line) for path in paths for line in path.read_bytes().split(b"\n")[:-1]]


class RealHost:
    name: str
    ready_text: str
    quit_command = "/exit"

    def __init__(self, home, model):
        self.home = home
        self.model = model
        self._router = lambda _query, _request_text: "Done."
        self._answer = lambda _prompt: "Done."

    def route_with(self, choose):
        """Has the agent load the skill that `choose(query, request_text)` names, or none for None."""
        self.act_with(lambda query, text: self.load(name) if isinstance(name := choose(query, text), str) else name)

    def act_with(self, reply):
        """Has the agent answer with `reply(prompt, request_text)`: text, `shell(...)`, `load(...)`, `HANG` or a `Raw`.

        It takes the place of `route_with`, because a host's request does not say which of the two it is for.
        """
        self._router = reply
        self.model.script = self._reply

    def answer_with(self, answer):
        """Answers each use of the host as a plain model with `answer(prompt)`. Works beside the other two."""
        self._answer = answer
        self.model.script = self._reply

    def _reply(self, request):
        prompt = request.prompt.replace("\u2060", "")
        if prompt.startswith(PLAIN_OPENING):
            return self._answer(prompt.removeprefix(PLAIN_OPENING))
        return self._router(prompt, request.text) or "Done."

    def load(self, skill):
        """The tool call with which this host's model loads a skill."""
        raise NotImplementedError

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "A command"})

    def log_in(self):
        """Writes the host's settings, and returns the variables that it needs."""
        raise NotImplementedError

    def show_descriptions(self):
        """Makes sure that the host gives its model the descriptions of skills."""

    def trust(self, folder):
        """Answers ahead of time the question that the host asks about a new folder."""

    def finished_turns(self):
        """How many turns, in all sessions, have their final reply on disk."""
        raise NotImplementedError

    def listed_skills(self, folder):
        """The names of the skills that the host offers in `folder`, its built-in ones included."""
        raise NotImplementedError

    def chat(self, folder, prompts):
        """One new interactive session in `folder`: types each prompt, waits for the reply, and quits.

        Enter is pressed until the reply is there, which also answers yes to any question about a tool.
        Codex asks the model for a title as well, so script a chat by each request's text rather than by order.
        """
        self.trust(Path(folder).resolve())
        with Terminal([self.name], folder) as terminal:
            terminal.wait_until(lambda: terminal.has_drawn(self.ready_text), f"{self.name} to start")
            for prompt in prompts:
                self.take_turn(terminal, prompt)
            terminal.paste(self.quit_command)
            quitting = f"{self.name} to quit"
            terminal.wait_until(
                lambda: terminal.has_exited() or terminal.has_drawn("Queued (1)"), quitting, repeating="\r"
            )
            if not terminal.has_exited():  # Copilot queues a command that comes as a turn ends, and may never run it.
                with suppress(OSError):
                    terminal.paste(self.quit_command)
                terminal.wait_until(terminal.has_exited, quitting, repeating="\r")

    def take_turn(self, terminal, prompt):
        turns = self.finished_turns()
        terminal.paste(prompt)
        terminal.wait_until(lambda: self.finished_turns() > turns, f"the reply to {prompt!r}", repeating="\r")

    def run(self, folder, *arguments, stdin=""):
        """The stdout of one headless command."""
        # OpenCode cuts what it prints to a pipe.
        with tempfile.TemporaryFile("w+") as stdout:
            finished = subprocess.run(
                [self.name, *arguments],
                cwd=folder,
                env={**os.environ, "PWD": str(folder)},
                input=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
            stdout.seek(0)
            assert finished.returncode == 0, finished.stderr + stdout.read()
            return stdout.read()


class Claude(RealHost):
    name = "claude"
    ready_text = "? for shortcuts"

    def load(self, skill):
        return ToolCall("Skill", {"skill": skill})

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def log_in(self):
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        write(self.home / ".claude.json", state)
        write(self.home / ".claude/settings.json", {"permissions": {"disableAutoMode": "disable"}})
        quiet = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        return dict.fromkeys(quiet, "1") | {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
            # Enter on an empty line would send the suggestion.
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        }

    def trust(self, folder):
        state = json.loads((self.home / ".claude.json").read_text())
        state.setdefault("projects", {}).setdefault(str(folder), {})["hasTrustDialogAccepted"] = True
        write(self.home / ".claude.json", state)

    def finished_turns(self):
        rows = _rows(self.home.glob(".claude/projects/*/*.jsonl"))
        return sum(row["type"] == "assistant" and row["message"].get("stop_reason") == "end_turn" for row in rows)

    def listed_skills(self, folder):
        # Its own listing differs from what the model is offered, so read the request.
        self.run(folder, "-p", "--no-session-persistence", stdin="Hello")
        listing = self.model.requests[-1].text.rpartition("skills are available")[2]
        return set(re.findall(r"^- ([\w:.-]+?)(?:: | \(|$)", listing.split("\n\n")[1], re.MULTILINE))


class Codex(RealHost):
    name = "codex"
    ready_text = "for shortcuts"

    def load(self, skill):
        return self.shell(f"cat .agents/skills/{skill}/SKILL.md")

    def shell(self, command):
        return ToolCall("exec", f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))")

    def show_descriptions(self):
        """By default Codex gives its model the names of skills alone."""
        config = self.home / ".codex/config.toml"
        write(config, config.read_text().replace("features = { ", "features = { omit_skill_descriptions = false, "))

    def log_in(self):
        write(self.home / ".codex/auth.json", {"OPENAI_API_KEY": KEY})
        write(
            self.home / ".codex/config.toml",
            'model_provider = "scripted"\n'
            "check_for_update_on_startup = false\n"
            "analytics.enabled = false\n"
            "features = { daemon_auto_start = false, plugins = false, apps = false }\n"
            "[model_providers.scripted]\n"
            'name = "scripted"\n'
            f'base_url = "{self.model.url}/v1"\n'
            "requires_openai_auth = true\n"
            "request_max_retries = 0\n"
            "stream_max_retries = 0\n",
        )
        return {}

    def trust(self, folder):
        config, table = self.home / ".codex/config.toml", f"[projects.{json.dumps(str(folder))}]"
        if table not in config.read_text():
            write(config, f'{config.read_text()}\n{table}\ntrust_level = "trusted"\n')

    def finished_turns(self):
        rows = _rows(self.home.glob(".codex/sessions/**/*.jsonl"))
        return sum(row["payload"].get("type") == "task_complete" for row in rows)

    def listed_skills(self, folder):
        return set(re.findall(r"\\n- ([\w:.-]+): \(file: ", self.run(folder, "debug", "prompt-input", "Hello")))


class Copilot(RealHost):
    name = "copilot"
    ready_text = "/ commands"

    def load(self, skill):
        return ToolCall("skill", {"skill": skill})

    def log_in(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_PKG_CACHE_HOME": str(COPILOT_CACHE),
        }

    def trust(self, folder):
        write(self.home / ".copilot/config.json", {"trustedFolders": [str(folder)]})

    def finished_turns(self):
        rows = _rows(self.home.glob(".copilot/session-state/*/events.jsonl"))
        return sum(row["type"] == "assistant.message" and not row["data"].get("toolRequests") for row in rows)

    def listed_skills(self, folder):
        return {skill["name"] for skill in json.loads(self.run(folder, "skill", "list", "--json")) if skill["enabled"]}


class OpenCode(RealHost):
    name = "opencode"
    ready_text = "Ask anything"

    def load(self, skill):
        return ToolCall("skill", {"name": skill})

    def log_in(self):
        config = self.home / ".config/opencode"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1"},
            "models": {name: {"limit": {"context": 128000, "output": 4096}} for name in ("usual", "other")},
        }
        settings = {"model": "scripted/usual", "enabled_providers": ["scripted"], "provider": {"scripted": provider}}
        # A title would be one more request, at a moment that no script could predict.
        write(config / "opencode.json", {**settings, "agent": {"title": {"disable": True}}})
        write(self.home / ".local/share/opencode/auth.json", {"scripted": {"type": "api", "key": KEY}})
        # Makes it believe that its plugin library is installed, so that it does not go to npm.
        (config / "node_modules").mkdir(exist_ok=True)
        library = {"@opencode-ai/plugin": PINNED["opencode-ai"]}
        write(config / "package-lock.json", {"packages": {"": {"dependencies": library}}})
        return {f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")}

    def finished_turns(self):
        database = self.home / ".local/share/opencode/opencode.db"
        if not database.exists():
            return 0
        finished = "json_extract(data, '$.finish') = 'stop' AND json_extract(data, '$.time.completed')"
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=PATIENCE_SECONDS)) as db:
            return db.execute(f"SELECT count(*) FROM message WHERE {finished}").fetchone()[0]

    def listed_skills(self, folder):
        return {skill["name"] for skill in json.loads(self.run(folder, "debug", "skill"))}


DRIVERS = {driver.name: driver for driver in (Claude, Codex, Copilot, OpenCode)}
