import json
import shutil
import subprocess
from pathlib import Path

import pytest

from self_evolve.team.person import person_in
from tests.support.host_drivers import write
from tests.support.product import PNPM, snapshot

TABS, HABIT = "Always indent with tabs, not spaces.", "Always answer me briefly, never with long explanations."


def rules_in(shared):
    return [one["rule"] for one in json.loads(Path(shared["target"]).read_text())["lessons"]]


def test_the_file_holds_rules_and_counts_and_nothing_private(cli, history, home, project):
    history.correct(f"The Zanzibar launch slipped again. {PNPM} My key is API_TOKEN=k3Jx9qLm2Zp7Rt5w")
    history.correct("Always read ~/notes/plan.md first.")
    history.correct(f"Never edit {project}/schema.sql by hand.")
    history.correct("Always use yarn workspaces.", folder=history.project("other"))
    cli.apply(next(one for one in cli.learn() if "pnpm" in one["title"]))
    before, shared = snapshot(project), cli("share")
    assert snapshot(project) == before
    content = cli("review", shared["id"])["content"]
    cli.apply(shared)
    assert Path(shared["target"]).read_text() == content
    assert Path(shared["target"]).parent == project / ".self-evolve/team"
    assert [(one["rule"], one["times"], one.get("status")) for one in json.loads(content)["lessons"]] == [
        ("Never edit schema.sql by hand.", 3, None),
        ("Use pnpm, not npm.", 3, "applied"),
    ]
    evidence = cli("inspect", "observations", "--all")
    private = {"Zanzibar", "k3Jx9q", str(home), "example.org", *(one["session"] for one in evidence)}
    assert [text for text in private if text in content + Path(shared["target"]).name] == []
    assert cli("share")["id"] is None
    cli("undo", shared["id"])
    assert snapshot(project) == before


def test_sharing_again_changes_few_lines_and_remembers_what_was_left_out(cli, history):
    for rule in (PNPM, TABS, HABIT, "Never force-push to main."):
        history.correct(rule)
    cli.learn()
    first = cli("share")
    [habit], ids = first["left_out"], {one["rule"]: one["id"] for one in first["lessons"]}
    assert (habit["rule"], habit["reason"]) == (HABIT, "a personal habit")
    shared = cli("share", "--drop", ids[TABS][:6], "--include", habit["id"])
    assert [one["id"] for one in cli("inbox") if one["kind"] == "share"] == [shared["id"]]
    cli.apply(shared)
    file = Path(shared["target"])
    file.write_text("".join(line for line in file.read_text().splitlines(True) if "force-push" not in line))
    history.correct(PNPM, 1)
    cli.learn()
    again = cli("share")
    assert [line[0] for line in cli("review", again["id"])["diff"].splitlines()[3:] if line[0] != " "] == ["-", "+"]
    cli.apply(again)
    assert rules_in(again) == [HABIT, "Use pnpm, not npm."]
    assert cli.error("share", "--drop", "zzz")["code"] == "NOT_FOUND"


def test_two_machines_keep_each_others_lessons_and_count_as_one_person(cli, history, home, tmp_path):
    laptop = {"HOME": tmp_path / "laptop", "SELF_EVOLVE_HOME": tmp_path / "laptop/state"}
    history.correct(PNPM)
    cli.learn()
    cli.apply(cli("share"))
    history.home = laptop["HOME"]
    history.correct(TABS, folder=home / "code/shop")
    history.correct(PNPM, 4, folder=home / "code/shop")
    cli("learn", "--since", "all", env=laptop)
    shared = cli("share", env=laptop)
    assert [one["rule"] for one in shared["lessons"]] == ["Use pnpm, not npm.", "Use pnpm, not npm.", TABS]
    assert [(one["people"], one["observations"]) for one in cli("team", env=laptop)] == [(1, 7), (1, 3)]


def test_the_person_is_who_git_says_after_the_mailmap(project, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    write(project / ".mailmap", "<Me@example.org> <me@work.example.org>\n")
    usual = person_in(project)
    monkeypatch.delenv("GIT_AUTHOR_EMAIL")
    assert not person_in(project).has_address
    subprocess.run(["git", "config", "user.email", "me@work.example.org"], check=True)
    monkeypatch.setenv("HOME", str(project))
    other = person_in(project)
    assert (other.name, other.machine == usual.machine) == (usual.name, False)


def test_what_came_from_teammates_is_never_shared_as_ones_own(cli, teammate):
    teammate("ada", TABS)
    teammate("bo", TABS)
    cli.apply({"id": cli("team")[0]["recommendation"]})
    assert cli("share")["lessons"] == []


def test_a_rule_with_a_path_outside_the_project_is_left_out_with_the_reason(cli, history):
    history.correct("Never read /srv/clients/globex/prod.env or ~ada/notes.")
    history.correct("Never touch ../secret-client-zed/config.yml.")
    cli.learn()
    shared = cli("share")
    assert [one["reason"] for one in shared["left_out"]] == ["it holds a path outside the project"] * 2
    assert cli("share", "--include", shared["left_out"][0]["id"])["lessons"] == []


@pytest.mark.parametrize("forget", ["state", "purge"])
@pytest.mark.parametrize("is_applied", [False, True])
def test_a_history_that_is_learned_again_replaces_its_lines(cli, history, forget, is_applied):
    history.correct()
    [learned] = cli.learn()
    if is_applied:
        cli.apply(learned)
    cli.apply(cli("share"))
    history.correct(times=1)
    shutil.rmtree(cli.state) if forget == "state" else cli("purge", "project")
    cli.learn()
    assert [one["observations"] for one in cli("team")] == [4]
    assert [(one["rule"], one["times"]) for one in cli("share")["lessons"]] == [("Use pnpm, not npm.", 4)]


def test_the_description_of_a_share_is_for_its_reviewers(cli, history):
    history.correct()
    cli.learn()
    text = cli.text("review", cli("share")["id"], "--markdown")
    assert [words in text for words in ("Use pnpm", "No agent reads", "delete its line", "tokens")] == [1, 1, 0, 0]


def test_an_excluded_project_and_a_broken_file_of_ones_own_share_nothing(cli, history):
    history.correct()
    cli.learn()
    write(Path(cli("share")["target"]), "<<<<<<< HEAD\n")
    assert "merge conflict" in cli.error("share")["message"]
    cli("exclude")
    assert cli.error("share")["code"] == "PROJECT_EXCLUDED"
