"""A host needs one line in `hosts/names.py`, and a package with a reader and a sample writer."""

import shutil
import time
from pathlib import Path

import pytest
import typer

import self_evolve
from self_evolve.cli.parser import app
from self_evolve.hosts.common.history.sample import Conversation, Round
from tests.hosts.fifth import sample
from tests.support import warm
from tests.support.product import DAY, PNPM, Cli, ScriptedModel, write_skill

UNSUPPORTED = "HOST_NOT_SUPPORTED"
REMOVED = ("scan", "manual", "auto", "yolo", "repo", "pause", "resume", "disable")


class FiveHostCli(Cli):
    """Runs a copy of the product that has the fifth host, and notes each command."""

    def __init__(self, home, source):
        super().__init__(home)
        self._source, self.ran = source, set()

    def run(self, *arguments):
        self.ran |= {arguments[:1], arguments[:2]}
        return warm.run([*map(str, arguments)], Path.cwd(), self._environment({"PYTHONPATH": self._source}))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    hosts = shutil.copytree(Path(self_evolve.__file__).parent, folder / "self_evolve") / "hosts"
    shutil.copytree(Path(sample.__file__).parent, hosts / "fifth")
    names = hosts / "names.py"
    names.write_text(names.read_text().replace("HOSTS = {\n", 'HOSTS = {\n    "fifth": "Fifth Agent",\n'))
    return folder


@pytest.fixture
def cli(home, source, project, tmp_path, monkeypatch):
    """In a project, with the host's program on PATH."""
    program = tmp_path / "bin/fifth"
    program.parent.mkdir()
    program.touch(mode=0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    monkeypatch.chdir(project)
    return FiveHostCli(home, source)


def correct(home, name, started):
    """Writes three sessions with the same correction."""
    rounds = [(Round(f"Add feature {name} {number}"), Round(PNPM)) for number in range(3)]
    return [
        sample.write(home, Conversation(f"{name}-{number}", str(Path.cwd()), started + number / 1000, typed))
        for number, typed in enumerate(rounds)
    ]


def commands(group, above=()):
    for name, command in group.commands.items():
        yield from commands(command, (*above, name)) if hasattr(command, "commands") else [(*above, name)]


def test_every_command_works_with_a_host_that_has_only_a_reader(cli, home, project, tmp_path):
    skill = write_skill(project / ".agents/skills", "notes", "Takes notes. Use when asked for minutes.")
    transcripts = correct(home, "old", time.time() - 5 * DAY)

    found = learns_from_its_history(cli, transcripts[0])
    decides(cli, found, project / "AGENTS.md")
    describes_the_library(cli, skill)
    refuses_the_parts_that_it_lacks(cli)
    measures_with_a_model(cli, ScriptedModel(tmp_path / "model"), found)
    keeps_a_ledger(cli)
    teaches_and_shares(cli, home)
    keeps_guards(cli)
    runs_the_rest(cli)

    assert set(commands(typer.main.get_command(app))) - cli.ran == set()


def learns_from_its_history(cli, transcript):
    seen = cli("inspect", "transcript", transcript)
    assert (seen["host"], seen["human_prompts"]) == ("fifth", 2)
    assert [(one["name"], one["turns"]) for one in cli("report")["hosts"]] == [("fifth", 6)]
    assert cli("sync", "--since", "all")["turns"] == 6
    [found] = cli.learn()
    assert [one["host"] for one in cli("inspect", "observations")] == ["fifth"] * 3
    assert [one["sessions"] for one in cli("inspect", "eligibility")] == [3]
    assert cli("draft", found["lesson"], "--as", "skill")["form"] == "skill"
    assert cli("draft", found["lesson"], "--as", "instruction")["form"] == "instruction"
    [found] = cli("inbox")
    return found


def decides(cli, found, target):
    assert "in Fifth Agent" in cli.text("review", found["id"])
    assert cli.error("apply", found["id"])["code"] == "NEEDS_TERMINAL"
    assert cli.apply(found)["state"] == "applied"
    assert "pnpm" in target.read_text()
    for command in ("outcomes", "watch"):
        assert [one["verdict"] for one in cli(command)] == ["too-early"]
    assert cli("undo", found["id"])["state"] == "undone"
    assert not target.exists()
    for command, state in {"snooze": "snoozed", "reject": "rejected", "dismiss": "rejected"}.items():
        assert cli(command, cli("draft", found["lesson"])["id"])["state"] == state


def describes_the_library(cli, skill):
    checkup = cli("doctor", "--fix")
    assert ([one["path"] for one in checkup["skills"]], checkup["sessions"]) == ([str(skill)], 3)
    assert [one["hosts"] for one in cli("catalog")] == [["codex", "copilot", "opencode"]]
    [fifth] = [one for one in cli("health")["hosts"] if one["host"] == "fifth"]
    assert (fifth["sessions_read"], fifth["plugin"]) == (3, None)
    assert "Fifth Agent: 3 transcripts, 3 read" in cli.text("health")


def refuses_the_parts_that_it_lacks(cli):
    for command in ("install fifth", "uninstall fifth", "model fifth", "doctor --host fifth"):
        error = cli.error(*command.split())
        assert (error["code"], "Fifth Agent" in error["message"]) == (UNSUPPORTED, True), command
    assert cli.error("install")["message"].startswith("Not found on PATH: claude, codex, copilot, opencode.")
    assert cli("uninstall")["hosts"] == []
    assert cli.error("improve", "--skill", "notes", "--agent", "fifth")["code"] == "INVALID_FLAG"
    assert cli.error("evolve", "--skill", "notes")["code"] == "AGENT_NOT_FOUND"


def measures_with_a_model(cli, model, found):
    cli("model", model.spec)
    drafted = cli("draft", found["lesson"], "--as", "skill")
    assert {proof["method"] for proof in cli("prove", drafted["id"])["proofs"]} == {"llm_judge"}
    cli.apply(drafted)
    assert len(cli("retire")) == 1
    error = cli.error("search-run", "--skill", "notes", "--validation-mode", "replay")
    assert (error["code"], "Fifth" in error["message"]) == ("REPLAY_UNAVAILABLE", False)
    assert cli.error("eval", "generate", "--skill", "notes", "--offline")["code"] == "MISSING_DATA"
    cli("model", "offline")


def keeps_guards(cli):
    cli.apply(cli("guard", "add", "--command", "git push", "--say", "Ask first."))
    assert cli("guard", "test", "git push")["blocked"]
    [listed] = cli("guard", "list")
    cli.apply(cli("guard", "remove", listed["id"]))


def keeps_a_ledger(cli):
    for way in ("before merging", "on every branch", "when a release is cut"):
        logged = cli("log", f"Always update the changelog {way}.", "--topic", "changelog")
    assert "changelog" in cli("promote", Path(logged["draft"]).parent.name)["content"]


def teaches_and_shares(cli, home):
    (home / ".gitconfig").write_text("[user]\n\temail = me@example.org\n")
    assert cli("add", "Keep prices in whole cents")["state"] == "pending"
    assert "lessons" in cli("share")
    cli.text("team")


def runs_the_rest(cli):
    assert cli.error("ui")["code"] == "NEEDS_TERMINAL"
    assert "correction ledger" in cli.text("session-start", "fifth")
    cli("drop", cli("inspect", "observations")[0]["id"])
    for command in (
        *("status", "activity", "demo", "help", "budget", "creation-root", "allowlist", "headless", "retention"),
        *("export", "off", "on", "work", "exclude", "include", "kill-switch off", "consent excerpts on", *REMOVED),
        "reset-breaker --confirm RESET SELF-EVOLVE BREAKER",
        "purge --all --confirm PURGE ALL SELF-EVOLVE",
        "reinitialize --confirm REINITIALIZE SELF-EVOLVE",
    ):
        cli.text(*command.split())


def test_a_rule_is_not_blamed_for_a_host_whose_folders_are_unknown(cli, home, project):
    (project / "AGENTS.md").write_text("- Use pnpm, not npm.\n")
    correct(home, "since", time.time())
    cli.learn()
    [lesson] = cli("inspect", "eligibility")

    assert cli.error("draft", lesson["id"])["code"] == "ALREADY_WRITTEN"
