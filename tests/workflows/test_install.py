"""`install` and the hooks, with a stand-in for Claude Code's installer."""

import json
import os
import subprocess
import sys

import pytest

from self_evolve.hosts.common.plugin.protocol import hook_path, launcher_path
from tests.support.host_drivers import write
from tests.support.plugins import plugin_health, wait_for, wait_for_workers
from tests.support.product import snapshot
from tests.support.terminal import Terminal


def program(path, body):
    write(path, f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)


@pytest.fixture(autouse=True)
def programs(home, tmp_path, monkeypatch):
    program(tmp_path / "programs/claude", "exit 0")
    monkeypatch.setenv("PATH", str(tmp_path / "programs"), prepend=os.pathsep)
    yield tmp_path / "programs"
    wait_for_workers()


def hook(event, **variables):
    done = subprocess.run([hook_path(), "claude", event], env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_worker_reads_what_was_said_since_install_and_nothing_older(cli, history):
    history.correct("No, use uv, not pip.")
    cli("install")
    history.say_now()
    hook("turn-end")
    [recommendation] = wait_for(lambda: cli("inbox"), "a recommendation")
    assert "pnpm" in recommendation["title"]
    assert plugin_health(cli, "claude")["fired"]


def test_a_refused_or_dry_run_changes_nothing(cli, home):
    assert cli.error("install", env={"CLAUDECODE": "1"})["code"] == "AGENT_SHELL"
    assert cli.error("install", "codex")["code"] == "HOST_NOT_FOUND"
    assert cli.error("install", "emacs")["code"] == "INVALID_FLAG"
    assert cli.error("install", "--project")["code"] == "INVALID_FLAG"
    assert str(home / ".claude/settings.json") in cli("install", "--dry-run")["changes"]["claude"]
    assert snapshot(home) == {}


def test_at_a_terminal_it_asks_then_offers_the_skill_the_notice_and_the_host_as_the_model(cli, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    with Terminal([sys.executable, "-m", "self_evolve", "install"], home) as terminal:
        for question in ("Go on?", "that skill?", "at session start", "Use Claude Code as the model?"):
            terminal.wait_until(lambda question=question: terminal.has_drawn(question), question)
            terminal.press("n\r" if "skill" in question else "y\r")
        terminal.wait_until(terminal.has_exited, "the end")
    again = cli("install")
    assert (again["notice"], again["model"], again["next_steps"]) == (True, "claude", [])
    assert (again["skill"], list(home.rglob("SKILL.md"))) == (False, [])


def test_the_choice_of_the_skill_reaches_the_copies_of_hosts_that_are_not_named(cli, home):
    cached = home / ".codex/plugins/cache/self-evolve/self-evolve/0.1.0/skills/self-evolve/SKILL.md"
    write(cached, "The skill of an earlier release.")
    assert "To have it: --skill" in cli.text("install", "claude", "--no-skill")
    assert list(home.rglob("SKILL.md")) == []
    assert cli("install", "claude", "--skill")["skill"]
    assert [str(launcher_path()) in path.read_text() for path in home.rglob("SKILL.md")] == [True, True]
    assert cached.exists()


def test_beside_opencode_self_evolve_it_starts_off_and_a_later_on_stands(cli, home):
    write(home / ".config/opencode/opencode.json", {"plugin": ["opencode-self-evolve"]})
    first = cli("install")
    assert "opencode-self-evolve is registered" in first["off_because"]
    assert cli("status")["automatic"] is False
    cli("on")
    assert cli("install")["automatic"] is True


def test_a_failing_installer_leaves_the_settings_as_they_were(cli, home, programs):
    settings = home / ".claude/settings.json"
    write(settings, '{"model":   "mine"}')
    program(programs / "claude", f"echo '{{}}' >'{settings}'; echo 'blocked by policy' >&2; exit 1")
    assert "blocked by policy" in cli.error("install")["message"]
    assert settings.read_text() == '{"model":   "mine"}'
    write(settings, '{"model": ')
    assert cli.error("install")["code"] == "CONFIG_MALFORMED"


def test_the_notice_is_given_once_and_only_to_someone_who_asked_and_is_there(cli, pending):
    cli("install")
    assert hook("session-start") == ""
    cli("install", "--notice")
    assert hook("session-start", CLAUDE_CODE_SESSION_ATTENDED="0") == ""
    assert json.loads(hook("session-start")) == {
        "systemMessage": "self-evolve has a new recommendation. In your own terminal, run: self-evolve review"
    }
    assert hook("session-start") == ""
    assert cli("status")["awaiting_decision"] == 1


def test_hooks_do_nothing_in_our_own_model_calls(cli, pending):
    cli("install", "--notice")
    assert [hook(event, SELF_EVOLVE_INTERNAL="1") for event in ("session-start", "turn-end")] == ["", ""]
    assert not plugin_health(cli, "claude")["fired"]


def test_hooks_stay_silent_when_the_product_is_broken_or_gone(cli):
    cli("install")
    program(launcher_path(), "echo Traceback; echo Traceback >&2; exit 1")
    assert [hook("session-start"), hook("turn-end")] == ["", ""]
    launcher_path().unlink()
    assert [hook("session-start"), hook("turn-end")] == ["", ""]


def test_a_hook_finds_the_product_after_an_upgrade_has_moved_it(cli, programs, pending):
    cli("install", "--notice")
    launcher_path().write_text(launcher_path().read_text().replace(sys.executable, "/gone/python"))
    program(programs / "self-evolve", f"exec '{sys.executable}' -m self_evolve \"$@\"")
    assert "a new recommendation" in hook("session-start")


def test_after_purge_all_the_registration_stays_harmless_and_can_be_removed(cli, home):
    provider = {"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:9/v1", "COPILOT_PROVIDER_API_KEY": "my-own-key"}
    cli("install", "--notice")
    cli("model", "copilot", env=provider)
    assert (b"127.0.0.1:9" in cli.stored_bytes(), b"my-own-key" in cli.stored_bytes()) == (True, False)
    cli("purge", "--all", "--confirm", "PURGE ALL SELF-EVOLVE")
    assert [hook("session-start"), hook("turn-end")] == ["", ""]
    wait_for_workers()
    assert cli.stored_bytes() == b""
    assert plugin_health(cli, "claude")["registered"]
    cli("uninstall")
    assert not (home / ".claude/settings.json").exists()
