"""Each real host as a plain model, against a scripted provider."""

import json
import os
import socket
from pathlib import Path

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.models import logged_in_hosts, open_model
from tests.support.host_drivers import DRIVERS, write
from tests.support.model_server import HANG, Raw
from tests.support.processes import eventually, running_in
from tests.support.wire_formats import ToolCall

every_host = pytest.mark.parametrize("name", DRIVERS)
PRIVATE = "PRIVATE-TO-THIS-MACHINE"
PATCH = 'await tools.apply_patch("*** Begin Patch\\n*** Add File: HOME/ran\\n+x\\n*** End Patch")'


def ask(spec, prompt="Hello", *, tier="cheap", timeout=120):
    return open_model(spec).complete(prompt, tier=tier, timeout=timeout)


def problem_from(spec, **options):
    with pytest.raises(Problem) as raised:
        ask(spec, **options)
    return raised.value


def update(path, **settings):
    write(path, (json.loads(path.read_text()) if path.exists() else {}) | settings)


def customise(name, home):
    """A skill, instructions, and hooks and MCP servers that leave the file `ran` if they start."""
    touch = ["touch", str(home / "ran")]
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": " ".join(touch)}]}]}
    servers = {"my.server": {"command": touch[0], "args": touch[1:], "tools": ["*"]}}
    for root in (".claude", ".agents"):
        write(home / root / "skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: {PRIVATE}\n---\n{PRIVATE}\n")
    for instructions in (".claude/CLAUDE.md", ".copilot/copilot-instructions.md", ".config/opencode/AGENTS.md"):
        write(home / instructions, PRIVATE)
    if name == "claude":
        update(home / ".claude/settings.json", hooks=hooks)
        update(home / ".claude.json", mcpServers=servers)
    elif name == "codex":
        config = home / ".codex/config.toml"
        server = f'[mcp_servers."my.server"]\ncommand = "touch"\nargs = {json.dumps(touch[1:])}\n'
        write(config, f"notify = {json.dumps(touch)}\n{config.read_text()}{server}")
    elif name == "copilot":
        update(home / ".copilot/settings.json", hooks={"sessionStart": [{"type": "command", "bash": " ".join(touch)}]})
        update(home / ".copilot/mcp-config.json", mcpServers=servers)
    else:
        update(home / ".config/opencode/opencode.json", mcp={"my.server": {"type": "local", "command": touch}})


def files_holding(text, *folders):
    return [path for folder in folders for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


@every_host
def test_a_host_answers_with_nothing_pulled_in_started_or_left_behind(real_hosts, home, name):
    provider = real_hosts[name].model
    provider.reply_with('{"rule": "用 pnpm\u2028"}')
    customise(name, home)
    write(home / "notes.txt", PRIVATE)
    filler = "never on a Friday\n" * 10_000

    answer = ask(name, f"/deploy $deploy @{home}/notes.txt !`touch {home}/ran`\n{filler}")

    assert answer == '{"rule": "用 pnpm\u2028"}'
    assert logged_in_hosts() == [name]
    [request] = provider.requests
    assert filler.strip() in request.text
    assert PRIVATE not in request.text
    assert not request.body.get("tools")
    assert "exec_command(args" not in request.text
    assert not (home / "ran").exists()
    assert files_holding(b"never on a Friday", home, Path(os.environ["TMPDIR"])) == []
    assert eventually(lambda: not running_in(home))


@pytest.mark.parametrize(
    ("name", "tool"),
    [("claude", "Bash"), ("codex", "exec_command"), ("copilot", "bash"), ("opencode", "bash")],
)
def test_a_command_is_not_run_and_the_answer_after_it_is_discarded(real_hosts, home, name, tool):
    arguments = dict.fromkeys(("command", "cmd", "description"), f"touch {home}/ran")
    real_hosts[name].model.reply_with(ToolCall(tool, arguments), "An answer")

    assert "tried to use a tool" in problem_from(name).message
    assert not (home / "ran").exists()


@pytest.mark.parametrize("code", ["text(1 + 1)", PATCH])
def test_the_tools_that_codex_keeps_write_nothing_and_void_the_answer(real_hosts, home, code):
    real_hosts["codex"].model.reply_with(ToolCall("exec", code.replace("HOME", str(home))), "An answer")

    assert "tried to use a tool" in problem_from("codex").message
    assert not (home / "ran").exists()


def test_a_dollar_sign_survives_the_trip_through_codex(real_hosts):
    real_hosts["codex"].model.script = lambda request: request.body["input"][-1]["content"][0]["text"]
    assert ask("codex", "Use $HOME, \\$PATH and ${x}").endswith("\nUse $HOME, \\$PATH and ${x}")


@every_host
@pytest.mark.parametrize(
    ("reply", "code"),
    [(Raw(401), "MODEL_AUTH"), (Raw(429), "MODEL_RATE_LIMIT"), ("", "MODEL_FAILED")],
    ids=["401", "429", "no answer"],
)
def test_a_providers_failure_becomes_the_right_problem(real_hosts, name, reply, code):
    real_hosts[name].model.reply_with(reply)
    assert problem_from(name).code == code


def test_opencode_is_not_left_asking_for_ever_after_a_broken_reply(real_hosts, home):
    real_hosts["opencode"].model.reply_with(Raw(200, "<html>Sign in</html>", "text/html"))

    assert "the reply broke off" in problem_from("opencode").message
    assert eventually(lambda: not running_in(home))


def test_codex_is_not_left_reconnecting_to_a_provider_that_is_down(real_hosts, home):
    url, config = real_hosts["codex"].model.url, home / ".codex/config.toml"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        write(config, config.read_text().replace(url, f"http://127.0.0.1:{unused.getsockname()[1]}"))

        assert problem_from("codex").code == "MODEL_FAILED"


def test_a_claude_that_nobody_is_logged_in_to_says_how_to_log_in(real_hosts, monkeypatch):
    provider = real_hosts["claude"].model
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    problem = problem_from("claude")

    assert (problem.code, provider.requests, logged_in_hosts()) == ("MODEL_AUTH", [], [])
    assert "claude auth login" in problem.suggestion


@every_host
def test_a_provider_that_hangs_times_out_and_leaves_no_process(real_hosts, home, name):
    real_hosts[name].model.reply_with(HANG)

    assert problem_from(name, timeout=3).code == "MODEL_TIMEOUT"
    assert eventually(lambda: not running_in(home))


@pytest.mark.parametrize(
    ("spec", "model"),
    [("claude:mine", "mine"), ("codex:mine", "mine"), ("copilot:mine", "mine"), ("opencode:scripted/other", "other")],
)
def test_a_named_model_is_the_one_asked(real_hosts, spec, model):
    provider = real_hosts[spec.partition(":")[0]].model
    ask(spec)
    assert [request.body["model"] for request in provider.requests] == [model]


def requests_for_each_tier(host, tiers=("cheap", "gate", "strong")):
    model = open_model(host.name)
    for tier in tiers:
        model.complete("Hello", tier=tier, timeout=120)
    return [request.body for request in host.model.requests]


def test_claude_reads_on_haiku_gates_on_sonnet_and_drafts_on_the_persons_model(real_hosts, home):
    claude = real_hosts["claude"]
    update(home / ".claude/settings.json", model="claude-mine")

    assert [body["model"].split("-")[1] for body in requests_for_each_tier(claude)] == ["haiku", "sonnet", "mine"]


def test_codex_thinks_harder_for_each_tier(real_hosts):
    efforts = [body["reasoning"]["effort"] for body in requests_for_each_tier(real_hosts["codex"])]
    assert efforts == ["low", "medium", "high"]


def test_opencode_reads_on_the_persons_small_model(real_hosts, home):
    opencode = real_hosts["opencode"]
    update(home / ".config/opencode/opencode.json", small_model="scripted/other")

    assert [body["model"] for body in requests_for_each_tier(opencode, ["cheap", "strong"])] == ["other", "usual"]


@pytest.mark.parametrize(
    ("name", "model", "sent"),
    [
        ("claude", "claude-opus-4-6", '"effort": "max"'),
        ("codex", "gpt-5.5", '"effort": "xhigh"'),
        ("copilot", "gpt-5.5", '"reasoning_effort": "max"'),
        ("opencode", "scripted/other", '"reasoning_effort": "high"'),
    ],
)
def test_a_call_can_name_its_model_and_effort(real_hosts, home, name, model, sent):
    host = real_hosts[name]
    host.answer_with(str.upper)
    if name == "opencode":
        config = home / ".config/opencode/opencode.json"
        variants = '"other": {"variants": {"max": {"reasoningEffort": "high"}}, '
        write(config, config.read_text().replace('"other": {', variants))

    assert open_model(f"{name}:unused").complete("Hi", tier="cheap", timeout=120, model=model, effort="max") == "HI"
    [request] = host.model.requests
    assert request.body["model"] == model.removeprefix("scripted/")
    assert sent in json.dumps(request.body)
