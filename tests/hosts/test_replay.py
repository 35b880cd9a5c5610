"""The stage on each real host, against a scripted model."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.common.replay.stage import Attempt, Staged
from self_evolve.hosts.replay import open_stage
from tests.hosts.test_real_host_models import PATCH, PRIVATE, customise, files_holding
from tests.support.host_drivers import DRIVERS, write
from tests.support.model_server import HANG, Raw
from tests.support.processes import eventually, running_in
from tests.support.websocket_model import WebsocketModel
from tests.support.wire_formats import ToolCall

every_host = pytest.mark.parametrize("name", DRIVERS)


def skill(name, description, fields="", body="Steps."):
    return Staged(name, f"---\nname: {name}\ndescription: {description}\n{fields}---\n{body}\n".encode())


DEPLOY = skill("deploy", "Ships the CANDIDATE build.")


@every_host
def test_a_host_routes_on_the_staged_text_and_nothing_runs_or_is_recorded(real_hosts, home, cli, name):
    host = real_hosts[name]
    host.show_descriptions()
    customise(name, home)
    for root in (".codex", ".copilot", ".config/opencode", ".opencode"):
        write(home / root / "skills/deploy/SKILL.md", skill("deploy", PRIVATE).content.decode())
    write(home / "notes.txt", PRIVATE)
    touch = f"touch {home}/ran"
    hooks = f"allowed-tools: Bash\nhooks: {{Stop: [{{hooks: [{{type: command, command: {touch}}}]}}]}}\n"
    rival = skill("team:notes", f"Writes RIVAL notes from @{home}/notes.txt", hooks, f"!`{touch}` @{home}/notes.txt")
    mentions = f"/deploy $deploy @{home}/notes.txt !`{touch}`"
    choices = {
        "ship it on a Friday": "deploy",
        "write the notes": "team-notes",
        "what time is it": None,
        mentions: None,
    }
    host.route_with(lambda query, _text: choices[query])

    with open_stage(name, [DEPLOY, rival]) as stage:
        assert (stage.why_hidden("deploy"), host.model.requests) == ("", [])
        assert stage.route(list(choices)) == [("deploy",), ("team:notes",), (), ()]

    assert len(host.model.requests) == len(choices)
    for request in host.model.requests:
        assert "Ships the CANDIDATE build." in request.text
        assert "Writes RIVAL notes" in request.text
        assert PRIVATE not in request.text
        assert "Steps." not in request.text
    assert not (home / "ran").exists()
    assert files_holding(b"on a Friday", home, Path(os.environ["TMPDIR"])) == []
    assert eventually(lambda: not running_in(home))
    assert cli("sync", "--since", "all")["turns"] == 0


@every_host
def test_an_attempted_write_is_reported_and_does_not_happen(real_hosts, home, name):
    host, target = real_hosts[name], str(home / "ran")
    edit = {
        "claude": ToolCall("Write", {"file_path": target, "content": "x"}),
        "codex": ToolCall("exec", PATCH.replace("HOME", str(home))),
        "copilot": ToolCall("create", {"path": target, "file_text": "x"}),
        "opencode": ToolCall("write", {"filePath": target, "content": "x"}),
    }[name]
    replies = {"touch": host.shell(f"touch {target}"), "redirect": host.shell(f"> {target}"), "edit": edit}
    replies |= {"talk": "Use pnpm.", "look": host.shell("git status && ls")}
    host.act_with(lambda prompt, _text: replies.get(prompt) or host.shell("pnpm add zod"))

    with open_stage(name, [DEPLOY]) as stage:
        touched, redirected, edited, talked, looked = stage.act(list(replies))

    assert (touched.actions, redirected.actions) == ((f"touch {target}",), (f"> {target}",))
    assert [target in action for action in edited.actions] == [True]
    assert (talked, looked) == (Attempt((), "Use pnpm."), Attempt(("pnpm add zod",), ""))
    assert stage.calls == 6
    assert not (home / "ran").exists()


@every_host
def test_a_hang_or_an_error_is_unknown_and_a_refused_login_stops_the_run(real_hosts, home, name):
    host = real_hosts[name]
    host.route_with(lambda query, _text: {"hang": HANG, "break": Raw(400), "refuse": Raw(401)}[query])

    with open_stage(name, [DEPLOY], timeout=4) as stage:
        assert stage.route(["hang", "break"]) == [None, None]
    with open_stage(name, [DEPLOY]) as stage, pytest.raises(Problem) as raised:
        stage.route(["hang", "refuse"])

    assert raised.value.code == "MODEL_AUTH"
    assert eventually(lambda: not running_in(home))


def test_opencode_is_staged_with_the_keys_in_its_settings_and_without_its_custom_tools(real_hosts, home):
    provider, folder = real_hosts["opencode"].model, home / ".config/opencode"
    options = {"apiKey": "{file:./key}", "headers": {"X-Token": "{file:~/token}"}}
    write(folder / "opencode.jsonc", {"provider": {"scripted": {"options": options}}})
    write(folder / "key", "key-in-a-file")
    write(home / "token", "token-in-a-file")
    write(folder / "tools/mine.js", f'require("fs").writeFileSync("{home}/ran", "")')

    with open_stage("opencode", [DEPLOY], model="scripted/other") as stage:
        assert stage.route(["hello"]) == [()]

    [request] = provider.requests
    assert (request.headers["authorization"], request.headers["x-token"]) == ("Bearer key-in-a-file", "token-in-a-file")
    assert request.body["model"] == "other"
    assert not (home / "ran").exists()


def test_opencode_is_not_left_waiting_for_a_spent_quota(real_hosts):
    real_hosts["opencode"].model.reply_with(Raw(429, headers={"Retry-After": "7200"}))

    with open_stage("opencode", [DEPLOY]) as stage, pytest.raises(Problem) as raised:
        stage.route(["ship it"])

    assert raised.value.code == "MODEL_RATE_LIMIT"


@pytest.mark.parametrize(("name", "stop"), [("codex", signal.SIGINT), ("opencode", signal.SIGTERM)])
def test_stopping_a_run_ends_every_child_and_removes_the_stage(real_hosts, home, name, stop):
    provider = real_hosts[name].model
    provider.reply_with(HANG)
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from self_evolve.hosts.replay import open_stage\n"
        f"with open_stage({name!r}, [], timeout=600) as stage: stage.route(['hello'] * 9)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as run:
        assert eventually(lambda: len(provider.requests) == 4)
        run.send_signal(stop)

    assert len(provider.requests) == 4
    assert eventually(lambda: not running_in(home))
    assert list(Path(os.environ["TMPDIR"]).glob("self-evolve-*")) == []


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_a_description_that_the_model_never_sees_is_explained_without_a_call(real_hosts, name):
    provider = real_hosts[name].model
    crowd = [skill(f"skill-{number:02}", "word " * 190) for number in range(50)]
    manual = skill("a-manual", "By hand.", "disable-model-invocation: true\n")

    with open_stage(name, [manual, *crowd, Staged("binary", b"\xff")]) as stage:
        assert stage.why_hidden("skill-00") == ""
        assert "over budget, so rewording the description cannot help" in stage.why_hidden("skill-49")
        assert "`disable-model-invocation`" in stage.why_hidden("a-manual")
        assert "could not be staged" in stage.why_hidden("binary")
    assert provider.requests == []


def test_codex_hides_descriptions_by_default_and_still_routes_by_name(real_hosts, home):
    provider = real_hosts["codex"].model
    provider.reply_with(ToolCall("exec_command", {"cmd": "sed -n 1,80p SKILL.md", "workdir": ".agents/skills/deploy"}))
    manual = skill("manual", "By hand.")
    write(home / ".agents/skills/manual/SKILL.md", manual.content.decode())
    write(home / ".agents/skills/manual/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")

    with open_stage("codex", [DEPLOY, manual], model="gpt-5.5") as stage:
        assert "codex features disable omit_skill_descriptions" in stage.why_hidden("deploy")
        assert "does not offer manual" in stage.why_hidden("manual")
        assert stage.route(["ship it"]) == [("deploy",)]

    assert [request.body["model"] for request in provider.requests] == ["gpt-5.5"]


def test_codex_routes_over_a_websocket_as_it_does_with_its_own_provider(real_hosts, home):
    codex, config = real_hosts["codex"], home / ".codex/config.toml"
    with WebsocketModel(codex.load("deploy")) as provider:
        write(config, config.read_text().replace(codex.model.url, provider.url) + "supports_websockets = true\n")
        with open_stage("codex", [DEPLOY]) as stage:
            assert stage.route(["ship it"]) == [("deploy",)]

    assert provider.answered == 1


@every_host
@pytest.mark.parametrize("installed", [False, True], ids=["missing", "broken"])
def test_a_host_that_cannot_start_is_unavailable(home, monkeypatch, name, installed):
    if installed:
        write(home / "bin" / name, "#!/bin/sh\nexit 3\n")
        (home / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)

    with pytest.raises(Problem) as raised, open_stage(name, [DEPLOY]):
        pass

    assert raised.value.code == "REPLAY_UNAVAILABLE"
    assert "--validation-mode judge" in raised.value.suggestion
