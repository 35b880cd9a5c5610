"""The plugin inside the real OpenCode."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from self_evolve.hosts.common.plugin.protocol import plugins_folder
from self_evolve.hosts.opencode.plugin import PACKAGE
from tests.support import kinds
from tests.support.host_drivers import write
from tests.support.plugins import SKILL_LISTED, plugin_health, wait_for, wait_for_workers
from tests.support.processes import running_in
from tests.support.product import PNPM, snapshot
from tests.support.terminal import PATIENCE_SECONDS
from tests.support.tmux import Tmux


@pytest.fixture
def opencode(real_hosts):
    host = real_hosts["opencode"]
    host.act_with(lambda _prompt, _request: "Done.")
    yield host
    wait_for_workers()


@pytest.fixture
def start_tui(opencode, tmp_path, home, project):
    if not shutil.which("tmux"):
        pytest.skip("TMUX IS NOT INSTALLED, so OpenCode's terminal UI was not tested.")

    def start():
        return Tmux(tmp_path, ["opencode"], project)

    yield start
    wait_for(lambda: not running_in(home), "OpenCode to end")


def send(tui, text, answer):
    tui.paste(text)
    tui.see(text, "[Pasted")
    return tui.see(answer, meanwhile=lambda _: tui.press("Enter"))


def open_center(tui):
    tui.see("Ask anything")
    send(tui, "Hello", "Done.")
    tui.click("1 to review", until="[1 Home]")


def open_recommendation(tui):
    tui.press("2")
    tui.see("> pending    Use pnpm, not npm.")
    tui.press("Enter")
    return tui.see("+- Use pnpm, not npm.")


def confirm(tui, question, outcome):
    tui.see(question)
    tui.press("Enter")
    return tui.see(outcome)


def headless_command(folder, words, **variables):
    """OpenCode reports the way that the plugin stops the model call as an error, so the exit code says nothing."""
    command = ["opencode", "run", "--dir", folder, "--command", "self-evolve", "--", *map(str, words)]
    env = {**os.environ, **variables}
    subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS)


def test_three_corrections_become_a_recommendation_and_uninstall_leaves_no_trace(cli, opencode, project):
    opencode.run(project, "run", stdin="Hello")
    before = opencode.model.requests[-1].text
    cli("install", "opencode")
    opencode.chat(project, ["Add a date picker", PNPM, "Add a chart", "Don't use npm, use pnpm."])
    opencode.chat(project, ["Add a form", "We use pnpm here."])

    [recommendation] = wait_for(lambda: cli("inbox"), "a recommendation")
    assert recommendation["target"].endswith(("CLAUDE.md", "AGENTS.md"))
    assert recommendation["observations"] == 3
    assert plugin_health(cli, "opencode")["fired"]

    cli("uninstall", "opencode")
    wait_for_workers()
    (plugins_folder() / "opencode.fired").unlink(missing_ok=True)
    opencode.run(project, "run", stdin="Hello")
    # The first run may have crossed midnight, and the prompt holds the date.
    assert len(set(opencode.model.requests[-1].text.split("\n")) - set(before.split("\n"))) <= 1
    assert "self-evolve" not in json.loads(opencode.run(project, "debug", "config")).get("command", {})
    assert not (plugins_folder() / "opencode.fired").exists()


def test_the_sidebar_leads_to_apply_and_undo_and_to_the_settings(cli, start_tui, pending):
    cli("install", "opencode")
    target = Path(pending["target"])
    with start_tui() as tui:
        tui.see("Ask anything")
        send(tui, "Hello", "Done.")
        tui.click("1 to review", until="Awaiting your decision: 1")
        tui.see("[1 Home]   2 Recommendations    3 Activity    4 Settings")
        open_recommendation(tui)
        tui.see(PNPM)
        tui.see("Cause: No skill or instruction file has this rule.")
        tui.press("u")
        tui.see("Undo is unavailable: the recommendation is pending.")

        content = cli("review", pending["id"])["content"]
        tui.press("a")
        tui.see("Apply this change?")
        assert not target.exists()
        confirm(tui, "Apply this change?", "Applied.")
        assert target.read_text() == content
        [outcome] = cli("outcomes")
        tui.see(f"too early: {outcome['summary']}")
        tui.press("1")
        tui.see("too early: Use pnpm, not npm.")
        tui.see(outcome["summary"])
        tui.press("2")
        tui.see("> applied    Use pnpm, not npm.  (project, too-early)")
        tui.press("Enter")
        tui.see("After:  no relevant session")
        tui.press("u")
        confirm(tui, "Undo this change?", "Undone.")
        assert not target.parent.exists()

        tui.press("3")
        tui.see(cli("activity")[0]["message"][:60])
        tui.press("4")
        tui.see("> Automatic recommendations")
        tui.press(*["Down"] * 8, "Enter")
        tui.see("A whole number")
        tui.type("7")
        tui.press("Enter")
        tui.see("Saved.")
        assert cli("budget")["drafts_per_day"] == 7
        tui.press("Home", "Enter")
        confirm(tui, "Turn them Off?", "Automatic recommendations are Off.")
        assert cli("status")["automatic"] is False
        tui.press("Escape")
        tui.see("off, 0 to review")


def test_a_recommendation_is_snoozed_and_then_rejected_with_a_reason(cli, start_tui, pending):
    cli("install", "opencode")
    with start_tui() as tui:
        open_center(tui)
        open_recommendation(tui)
        tui.press("s")
        confirm(tui, "Snooze it for", "Snoozed for 1d.")
        assert cli("inbox", "--all")[0]["state"] == "snoozed"
        tui.press("r")
        tui.see("Reject it. Why?")
        tui.type("--we use bun")
        confirm(tui, "--we use bun", "Rejected.")
    [rejected] = cli("inbox", "--all")
    assert (rejected["state"], rejected["reason"]) == ("rejected", "--we use bun")


@pytest.mark.parametrize("kind", [kinds.link, kinds.move, kinds.retire], ids=lambda kind: kind.__name__)
def test_a_link_a_move_and_a_deletion_show_what_happens_to_each_path(kind, cli, start_tui, days, project):
    said, forwards, backwards = kinds.EXPECTED[kind]
    queued = kind(cli, days, project)
    cli("install", "opencode")
    before = snapshot(project)
    with start_tui() as tui:
        open_center(tui)
        tui.press("2")
        tui.see(f"> pending    {queued['title']}  ({queued['kind']}, project")
        tui.press("Enter")
        tui.until(lambda screen: said in screen and kinds.effects_on(screen) == forwards, (said, forwards))
        tui.press("a")
        confirm(tui, "Apply this change?", "Applied.")
        assert snapshot(project) != before
        tui.press("u")
        verb = backwards[0].split()[0]
        tui.until(lambda screen: verb in screen.partition("Undo this change?")[2], verb)
        confirm(tui, "Undo this change?", "Undone.")
    assert snapshot(project) == before


def test_apply_is_refused_when_the_draft_is_no_longer_the_one_on_screen(cli, start_tui, pending):
    cli("install", "opencode")
    with start_tui() as tui:
        open_center(tui)
        open_recommendation(tui)
        redrafted = cli("draft", pending["lesson"], "--rule", "Use yarn.")
        tui.press("a")
        confirm(tui, "Apply this change?", "Nothing was")
        assert not Path(redrafted["target"]).exists()


def test_the_typed_approve_line_applies_with_no_model_call(cli, opencode, start_tui, pending):
    cli("install", "opencode")
    line = cli.text("review").rpartition("To apply:")[2].strip()
    with start_tui() as tui:
        tui.see("Ask anything")
        send(tui, f"/{line}", "Applied to")
        assert Path(pending["target"]).exists()
        assert opencode.model.requests == []
        send(tui, "Hello", "Done.")
    assert "Applied to" not in opencode.model.requests[-1].text


def test_the_agent_cannot_approve_through_a_second_opencode(cli, opencode, project, pending):
    cli("install", "opencode", "--no-skill")
    line = " ".join(map(str, cli.approval(pending)))
    replies = iter([opencode.shell(f"echo {line} | opencode run --command self-evolve")])
    opencode.act_with(lambda _prompt, _request: next(replies, "Done."))
    opencode.run(project, "run", stdin="Apply it")
    stored = b"".join(path.read_bytes() for path in opencode.home.glob(".local/share/opencode/opencode.db*"))
    assert b"Only you can apply a change" in stored
    assert SKILL_LISTED["opencode"] not in opencode.model.requests[-1].text
    assert not Path(pending["target"]).exists()


def test_a_plugin_of_another_protocol_version_is_read_only_and_says_so(cli, start_tui, pending):
    cli("install", "opencode")
    source = plugins_folder() / "opencode/cli.js"
    source.write_text(source.read_text().replace(f"PROTOCOL = {cli('status')['protocol']}", "PROTOCOL = 0"))
    with start_tui() as tui:
        tui.see("Ask anything")
        send(tui, "/self-evolve off", "Read-only: this plugin speaks protocol 0")
        tui.click("read-only: versions differ", until="[1 Home]")
        open_recommendation(tui)
        tui.see("Apply is unavailable: the plugin is read-only.")
    assert cli("status")["automatic"]
    assert "protocol" in cli("work", env={"SELF_EVOLVE_PLUGIN_PROTOCOL": "0"})["stopped_by"]


def test_a_manual_registration_works_and_does_nothing_in_our_own_runs(cli, opencode, project, monkeypatch):
    config = opencode.home / ".config/opencode/opencode.json"
    write(config, {**json.loads(config.read_text()), "plugin": [str(PACKAGE)]})
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    headless_command(project, ["off"], SELF_EVOLVE_INTERNAL="1")
    assert cli("status")["automatic"]
    headless_command(project, ["budget", "--quiet-hours", "22:00 - 07:00"])
    assert cli("budget")["quiet_hours"] == "22:00-07:00"


def test_opencode_works_on_when_the_product_is_gone(cli, opencode, project):
    cli("install", "opencode")
    for script in ("hook", "self-evolve"):
        (plugins_folder() / script).unlink()
    assert "Done." in opencode.run(project, "run", stdin="Hello")
