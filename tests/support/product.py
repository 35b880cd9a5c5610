"""Fixtures that run the product as a person would."""

import json
import os
import shlex
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Conversation, Round
from self_evolve.hosts.registry import sample_writer
from tests.support import warm

PNPM = "No, use pnpm, not npm."
DAY = 86400


class Cli:
    """Calling it runs a command with --json, requires success and returns the value."""

    def __init__(self, home):
        self.state = home / ".local/state/self-evolve"

    def start(self, *arguments, cwd=None, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", "self_evolve", *map(str, arguments)],
            cwd=cwd,
            env=self._environment(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, cwd=None, env=None, fault=None):
        """`fault` is the name of a function in faults.py, and its arguments."""
        env = self._environment(env)
        # Python reads these once, as it starts.
        if env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env):
            return warm.run([*map(str, arguments)], Path(cwd or "").absolute(), env, fault)
        assert not fault
        process = self.start(*arguments, cwd=cwd, env=env)
        out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def _environment(self, changes):
        ours = {"SELF_EVOLVE_HOME": self.state, "SELF_EVOLVE_DEBUG": "1", **(changes or {})}
        return {**os.environ, **{name: str(value) for name, value in ours.items()}}

    def text(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def __call__(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def error(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout)["error"]

    def approval(self, recommendation):
        """The arguments of the exact approve line, as `review` gives them now."""
        shown = self("review", recommendation["id"])
        flags = (part for name, value in shown["approve"].items() for part in (f"--{name.replace('_', '-')}", value))
        return ["approve", shown["id"], *flags]

    def apply(self, recommendation):
        return self(*self.approval(recommendation))

    def learn(self, *arguments):
        return self("learn", "--since", "all", *arguments)["recommendations"]

    def learn_as_skills(self, *arguments):
        """For tests of skills: a rule's usual form is a line in an instruction file."""
        for found in self.learn(*arguments):
            if found["form"] == "instruction" and found["kind"] == "change":
                self("draft", found["lesson"], "--as", "skill", "--offline")
        return self("inbox")

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.state.rglob("*") if path.is_file())


class History:
    """Writes sessions. They lie in the past, an hour apart, unless `started` says otherwise."""

    def __init__(self, home):
        self.home = home
        self._numbers = count()

    def project(self, name="shop", remote=None):
        folder = self.home / "code" / name
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        if remote:
            (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
        return folder

    def write(self, *rounds, host="claude", folder=None, started=None, session=None, headless=False):
        number = next(self._numbers)
        conversation = Conversation(
            session or f"session-{number}",
            str(folder or self.project()),
            started or int(time.time()) - 10 * DAY + 3600 * number,
            tuple(Round(one) if isinstance(one, str) else one for one in rounds),
            headless,
        )
        return sample_writer(host).write(self.home, conversation)

    def correct(self, text=PNPM, times=3, **options):
        """One session for each time: a task, then the correction."""
        return [self.write(f"Add feature number {n}", text, **options) for n in range(times)]

    def say_now(self, text=PNPM, times=3, **options):
        """Sessions of one turn each, typed at this moment."""
        for _ in range(times):
            time.sleep(0.005)
            self.write(text, started=time.time(), **options)
            time.sleep(0.005)


class ScriptedModel:
    """A `command:` model. See scripted_model.py for what an answer can be."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        program = Path(__file__).with_name("scripted_model.py")
        self.spec = "command:" + shlex.join([sys.executable, "-I", str(program), str(folder)])
        self.answer()

    def answer(self, **answers):
        (self.folder / "answers.json").write_text(json.dumps(answers))

    def prompts(self, role=""):
        return [path.read_text() for path in sorted(self.folder.glob(f"*{role}.prompt"))]

    def inputs(self, role):
        return [json.JSONDecoder().raw_decode(prompt.split("# Input\n\n")[1])[0] for prompt in self.prompts(role)]

    def calls(self):
        """Each as its role, tier, and any model name and effort."""
        return (self.folder / "calls").read_text().splitlines() if self.prompts() else []

    def wait_until_called(self, times=1):
        deadline = time.monotonic() + 120
        while len(self.prompts()) < times:
            assert time.monotonic() < deadline, "The model was never called."
            time.sleep(0.02)

    def release(self):
        (self.folder / "released").touch()


def write_skill(root, name, description, body="# Notes\n\nSome text.\n"):
    path = root / name / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n\n{body}")
    return path


def snapshot(folder):
    """Every path with its bytes or its link's target."""
    return {
        path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture
def cli(home):
    return Cli(home)


@pytest.fixture
def history(home):
    return History(home)


@pytest.fixture
def project(history):
    return history.project()


@pytest.fixture
def model(tmp_path, cli):
    """Chosen as the model."""
    scripted = ScriptedModel(tmp_path / "model")
    cli("model", scripted.spec)
    return scripted


@pytest.fixture
def pending(cli, history):
    """A recommendation for a new project skill."""
    history.correct()
    [recommendation] = cli.learn_as_skills()
    return recommendation
