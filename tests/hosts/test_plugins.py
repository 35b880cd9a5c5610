"""The plugin inside the real Claude Code, Codex and Copilot CLI."""

import json
import subprocess

import pytest

from tests.support.host_drivers import KEY
from tests.support.plugins import SKILL_LISTED, plugin_health, wait_for, wait_for_workers
from tests.support.product import PNPM
from tests.support.terminal import Terminal

HOSTS = ["claude", "codex", "copilot"]
CONFIGS = {"claude": ".claude/settings.json", "codex": ".codex/config.toml", "copilot": ".copilot/settings.json"}
NOTICE = "self-evolve has a new recommendation"


@pytest.fixture(autouse=True)
def _workers_end_before_the_model_does(real_hosts):
    yield
    wait_for_workers()


@pytest.fixture
def shop(home):
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    return home / "shop"


def logged_in(real_hosts, name):
    host = real_hosts[name]
    config = host.home / CONFIGS[name]
    if name == "codex":
        config.write_text(config.read_text().replace("plugins = false, ", ""))
    return host


def trust_hooks(cli, host, folder):
    """Codex alone asks, when it starts."""
    host.trust(folder)
    if host.name == "codex":
        assert not plugin_health(cli, "codex", cwd=folder)["trusted"]
        with Terminal(["codex"], folder) as terminal:
            terminal.wait_until(lambda: terminal.has_drawn("Trust all"), "the question about hooks")
            config = host.home / CONFIGS["codex"]
            terminal.wait_until(lambda: "trusted_hash" in config.read_text(), "trust", repeating="2\r")


def one_headless_turn(host, folder):
    """What the model was sent."""
    host.run(folder, *{"claude": ["-p"], "codex": ["exec", "-"], "copilot": ["-s"]}[host.name], stdin="Hello")
    return host.model.requests[-1].text


@pytest.mark.parametrize("name", HOSTS)
def test_three_corrections_become_a_recommendation_with_no_further_command(cli, real_hosts, shop, name):
    host = logged_in(real_hosts, name)
    cli("install", "--notice")
    trust_hooks(cli, host, shop)
    host.chat(shop, ["Add a date picker", PNPM, "Add a chart", "Don't use npm, use pnpm."])
    host.chat(shop, ["Add a form", "We use pnpm here."])

    [recommendation] = wait_for(lambda: cli("inbox"), "a recommendation")
    assert recommendation["target"].endswith(("CLAUDE.md", "AGENTS.md"))
    assert recommendation["observations"] == 3
    assert [found["host"] for found in cli("health")["hosts"] if found["plugin"]["fired"]] == [name]
    assert plugin_health(cli, name)["trusted"]

    wait_for_workers()
    with Terminal([name], shop) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn(host.ready_text), "the start")
        host.take_turn(terminal, "Add a table")
        terminal.wait_until(lambda: terminal.has_drawn(NOTICE), "the notice")
    assert not [request for request in host.model.requests if NOTICE in request.text]

    cli("uninstall")
    assert "self-evolve" not in one_headless_turn(host, shop)
    assert [plugin_health(cli, name)[fact] for fact in ("registered", "fired")] == [False, False]


@pytest.mark.parametrize("name", HOSTS)
def test_installing_twice_and_uninstalling_twice_keeps_the_config_byte_for_byte(cli, real_hosts, home, shop, name):
    host = logged_in(real_hosts, name)
    config, real = home / CONFIGS[name], home / "dotfile"
    if name == "codex":
        original = b"# Mine\r\n" + config.read_bytes().replace(b"\n", b"\r\n").rstrip()
    else:
        original = b'{\n\t"theme" : "dark",   "enabledPlugins":{}\n}'
        original = b"// Mine\n" + original if name == "copilot" else original
    real.write_bytes(original)
    config.parent.mkdir(exist_ok=True)
    config.unlink(missing_ok=True)
    config.symlink_to(real)

    cli("install")
    installed = config.read_bytes()
    remaining = iter(installed)
    assert all(byte in remaining for byte in original)
    cli("install")
    assert config.read_bytes() == installed
    assert "self-evolve" in one_headless_turn(host, shop)
    assert {found["global_target"] for found in cli("catalog") if "self-evolve" in found["name"]} == {False}

    for _ in range(2):
        cli("uninstall", name)
    assert config.is_symlink()
    assert real.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "file", "before"),
    [
        *(("claude", ".claude/settings.local.json", before) for before in (None, "")),
        *(("codex", ".codex/config.toml", before) for before in (None, "")),
        *(("copilot", ".github/copilot/settings.local.json", before) for before in (None, "", "\n", "{\n}\n")),
        ("opencode", ".opencode/tui.json", ""),
    ],
)
def test_settings_that_were_absent_or_empty_are_so_again(cli, real_hosts, project, name, file, before):
    assert real_hosts[name]
    config = project / file
    config.parent.mkdir(parents=True)
    if before is not None:
        config.write_text(before)
    for _ in range(2):
        cli("install", name, "--project", cwd=project)
    assert plugin_health(cli, name, cwd=project)["registered"]
    cli("uninstall", name, "--project", cwd=project)
    assert (config.read_text() if config.exists() else None) == before


@pytest.mark.parametrize("name", HOSTS)
def test_a_project_only_registration_brings_the_ledger_instruction_there_alone(cli, real_hosts, home, shop, name):
    host = logged_in(real_hosts, name)
    other = home / "other"
    subprocess.run(["git", "init", "-q", other], check=True)
    [state] = cli("install", "--project", "--ledger", "--no-skill", cwd=shop)["hosts"]
    assert state["scope"] == "project"
    trust_hooks(cli, host, shop)

    assert "self-evolve" not in one_headless_turn(host, other)
    assert not plugin_health(cli, name, cwd=other)["fired"]
    told = one_headless_turn(host, shop)
    assert "self-evolve log --topic" in told
    assert SKILL_LISTED[name] not in told

    cli("uninstall", "--project", cwd=shop)
    assert "self-evolve" not in one_headless_turn(host, shop)


@pytest.mark.parametrize("way", ["SELF_EVOLVE_COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_API_KEY_COMMAND"])
def test_a_worker_started_from_copilot_reaches_the_persons_own_provider(
    cli, real_hosts, history, shop, monkeypatch, way
):
    copilot = real_hosts["copilot"]
    if way.endswith("COMMAND"):
        (shop / "key").write_text(KEY)
        monkeypatch.delenv("COPILOT_PROVIDER_API_KEY")
    monkeypatch.setenv(way, f"cat {shop / 'key'}" if way.endswith("COMMAND") else KEY)
    copilot.answer_with(lambda _prompt: json.dumps({"findings": []}))
    cli("install")
    cli("model", "copilot")
    history.say_now(folder=shop)
    one_headless_turn(copilot, shop)
    wait_for(lambda: any(PNPM in request.text for request in copilot.model.requests), "the worker's call")
    assert {request.headers["authorization"] for request in copilot.model.requests} == {f"Bearer {KEY}"}
    assert KEY.encode() not in cli.stored_bytes()


def test_without_the_providers_key_a_worker_started_from_copilot_reads_offline(cli, real_hosts, history, shop):
    copilot = real_hosts["copilot"]
    cli("install")
    assert "SELF_EVOLVE_COPILOT_PROVIDER_API_KEY" in cli.run("model", "copilot").stderr
    history.say_now(folder=shop)
    one_headless_turn(copilot, shop)
    wait_for(lambda: cli("inbox"), "the plain draft")
    assert (len(copilot.model.requests), cli("health")["recent_faults"]) == (1, 0)
    assert KEY.encode() not in cli.stored_bytes()
