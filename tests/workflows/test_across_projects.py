import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.product import PNPM, snapshot, write_skill

IDENTITIES = ("zebrafish", "quokka", "acme-corp", "ledgerwidget", "session-")


@pytest.fixture
def two_projects(history):
    north = history.project("zebrafish", remote="git@example.com:acme-corp/zebrafish.git")
    south = history.project("quokka")
    history.correct("No, in zebrafish we use pnpm, not npm, for the LedgerWidget.", times=2, folder=north)
    history.correct("No, use pnpm, not npm (see quokka/docs/setup.md).", times=1, folder=south, host="codex")
    return north, south


def global_records(cli):
    queries = ("global_lessons", "recommendations WHERE project IS NULL", "activity", "holds", "settings")
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        return repr([db.execute(f"SELECT * FROM {query}").fetchall() for query in queries])


@pytest.mark.parametrize("reader", ["offline", "model"])
def test_no_project_identity_is_in_a_global_table_or_export(cli, two_projects, model, reader):
    model.answer(critic={"verdict": "accept", "reason": "They said so about zebrafish."})
    [recommendation] = cli.learn(*["--offline"] * (reader == "offline"))
    assert recommendation["reach"] == "global"
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        own = [value for row in db.execute("SELECT id, identity FROM projects") for value in row]
        own += [row[0] for row in db.execute("SELECT id FROM lessons")]
    hashes = [hashlib.sha256(str(folder).encode()).hexdigest() for folder in two_projects]
    exported = Path(cli("export", "global-recommendations")["path"]).read_text()
    for text in (global_records(cli), exported):
        assert "pnpm" in text
        assert [planted for planted in (*IDENTITIES, *own, *hashes) if planted in text.lower()] == []
    assert not any("zebrafish" in prompt and "quokka" in prompt for prompt in model.prompts())
    assert {found["project"] for found in cli("review")["evidence"]} == set(map(str, two_projects))


def test_a_global_skill_waits_for_a_creation_root_and_is_linked_for_the_other_hosts(cli, two_projects, home):
    [recommendation] = cli.learn_as_skills()
    shown = cli("review")
    assert (shown["target"], shown["confirm_wording"]) == (None, True)
    assert str(home / ".agents/skills") in shown["creation_roots"]
    assert cli.error(*cli.approval(recommendation))["code"] == "CREATION_ROOT_NEEDED"
    cli("creation-root", home / ".agents/skills")
    cli("draft", recommendation["lesson"], "--rule", "Install with pnpm.")
    assert cli.apply(recommendation)["target"] == str(home / ".agents/skills/learned-installing-packages/SKILL.md")
    assert (home / ".claude/skills/learned-installing-packages/SKILL.md").read_text().endswith("- Install with pnpm.\n")


def test_a_global_rule_cannot_be_reworded_to_name_a_project(cli, two_projects):
    lesson = cli.learn()[0]["lesson"]
    assert "quokka" in cli.error("draft", lesson, "--rule", "Use pnpm, as quokka does.")["message"]


@pytest.mark.parametrize("place", [".", "..", ".local/state/self-evolve/skills", "code/quokka/.claude/skills"])
def test_some_folders_cannot_be_the_creation_root(cli, two_projects, home, place):
    cli.learn()
    assert cli.error("creation-root", home / place)["code"] == "UNSAFE_PATH"


def test_a_global_recommendation_replaces_the_project_draft(cli, history, pending):
    history.correct(times=1, folder=history.project("other"))
    cli.learn()
    assert [(one["reach"], one["state"]) for one in cli("inbox", "--all")] == [
        ("global", "pending"),
        ("project", "superseded"),
    ]


@pytest.mark.parametrize("command", [["exclude"], ["purge", "project"], ["purge", "observations"]])
def test_taking_a_project_away_withdraws_its_support(cli, two_projects, home, command):
    cli("creation-root", home / ".claude/skills")
    approval = cli.approval(cli.learn()[0])
    cli(*command, cwd=two_projects[1])
    assert cli.error(*approval)["code"] in ("WRONG_STATE", "NOT_FOUND")
    assert [(one["observations"], one["reach"]) for one in cli("inspect", "eligibility")] == [(2, "project")]
    assert not (home / ".claude/skills").exists()


def test_without_the_cross_repo_permission_projects_are_not_joined(cli, two_projects):
    cli.learn()
    cli("consent", "cross-repo", "off")
    assert (cli.learn(), cli("inbox", "--all")) == ([], [])
    assert "pnpm" not in global_records(cli)


def test_a_skill_in_dotfiles_is_a_target_only_once_allowed_and_keeps_its_link(cli, history, home):
    real = write_skill(home / "dotfiles/skills", "pnpm-tips", "Tips for pnpm.")
    link = home / ".claude/skills/pnpm-tips"
    link.parent.mkdir(parents=True)
    link.symlink_to(real.parent)
    cli("off")
    [listed] = cli("catalog")
    assert (listed["global_target"], "unapproved link" in listed["reason"]) == (False, True)
    assert cli("allowlist", "list")["suggested"] == [str(home / "dotfiles/skills")]
    assert cli.error("allowlist", "add", home / "dotfiles/skills")["code"] == "CONFIRMATION_REQUIRED"
    cli("allowlist", "add", home / "dotfiles/skills", "--confirm", "UPDATE", "ALLOWLIST")
    history.correct(PNPM, folder=history.project("north"))
    history.correct(PNPM, folder=history.project("south"))
    [recommendation] = cli.learn()
    approval, before = cli.approval(recommendation), snapshot(home / "dotfiles")
    cli("allowlist", "remove", home / "dotfiles/skills", "--confirm", "UPDATE ALLOWLIST")
    assert (cli.error(*approval)["code"], snapshot(home / "dotfiles")) == ("NOT_A_TARGET", before)
    cli("allowlist", "add", home / "dotfiles/skills", "--confirm", "UPDATE ALLOWLIST")
    assert cli.apply(recommendation)["target"] == str(real)
    assert link.is_symlink()


def test_a_global_skill_that_its_host_does_not_resolve_is_no_target(cli, history, home, real_hosts):
    skill = write_skill(home / ".agents/skills", "pnpm-tips", "Tips for pnpm.")
    assert real_hosts["codex"]
    for name in ("north", "south"):
        history.correct(folder=history.project(name), host="codex")
    [recommendation] = cli.learn()
    assert recommendation["target"] == str(skill)
    approval = cli.approval(recommendation)
    with (home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[[skills.config]]\npath = "{skill}"\nenabled = false\n')
    assert "disabled in Codex" in cli.error(*approval)["message"]
    assert [one["reason"] for one in cli("catalog") if one["name"] == "pnpm-tips"] == ["It is disabled in Codex."]
    assert [one["target"] for one in cli.learn()] == [str(home / ".codex/AGENTS.md")]
