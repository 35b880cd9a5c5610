"""A project is a repository: it is followed when it moves, and is not taken for another one at its path."""

import json
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from self_evolve.store.migrations import MIGRATIONS

HATCH = "No, don't use poetry here. Always use hatch to run things."
TABS = "Always indent with tabs, not spaces."
with_and_without_remote = pytest.mark.parametrize("remote", [True, False], ids=["remote", "no-remote"])


def git(folder, command):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run(
        ["git", *who, *command.split()], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture
def repository(home):
    def make(name, remote=True, at=None):
        folder = at or home / "code" / name
        folder.mkdir(parents=True)
        git(folder, "init -q")
        git(folder, f"commit -q --allow-empty -m {name}")
        if remote:
            git(folder, f"remote add origin git@example.com:team/{name}.git")
        time.sleep(0.02)  # The times of files are coarse.
        return folder

    return make


def move(folder, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(to)
    time.sleep(0.02)
    return to


def record(transcripts, **fields):
    """Adds what a host records of git to sample transcripts."""
    for path in transcripts:
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        for row in rows:
            (row["payload"] if row["type"] == "session_meta" else row).update(fields)
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def projects_in(cli):
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        return db.execute("SELECT count(*) FROM projects").fetchone()[0]


@with_and_without_remote
def test_an_excluded_repository_stays_excluded_at_another_ones_path(cli, history, repository, remote):
    shop, client = repository("shop", remote), repository("client", remote)
    history.write("Add a cart", folder=shop)
    cli.learn()
    cli("exclude", cwd=client)
    shutil.rmtree(shop)
    move(client, shop)
    history.correct(HATCH, folder=shop)
    history.say_now(HATCH, folder=shop / "src")

    assert cli.learn() == []
    assert b"hatch" not in cli.stored_bytes()
    assert "project-excluded" in str(cli("status", cwd=shop))


@with_and_without_remote
def test_an_exclusion_does_not_pass_to_the_next_repository_at_its_path(cli, history, repository, remote):
    shop = repository("shop", remote)
    transcripts = history.correct(HATCH, folder=shop) + history.correct(HATCH, folder=shop / "src")
    cli("exclude", cwd=shop)
    shutil.rmtree(shop)
    repository("blog", remote, at=shop)
    transcripts[0].touch()
    history.say_now(TABS, folder=shop)

    assert "project-excluded" not in str(cli("status", cwd=shop))
    cli("include", cwd=shop)
    assert [one["target"] for one in cli.learn()] == [f"{shop}/CLAUDE.md"]
    assert b"hatch" not in cli.stored_bytes()


@with_and_without_remote
def test_a_rule_is_not_applied_to_the_next_repository_at_its_path(cli, history, repository, home, remote):
    shop = repository("shop", remote)
    history.correct(HATCH, folder=shop)
    [rule] = cli.learn()
    approval = cli.approval(rule)
    away = move(shop, home / "far/away/old")
    repository("blog", remote, at=shop)
    history.correct(HATCH, times=1, folder=shop)

    assert cli.error(*approval, cwd=shop)["code"] == "PROJECT_MISSING"
    assert [(one["id"], one["reach"], one["observations"]) for one in cli.learn()] == [(rule["id"], "project", 3)]
    assert [path.name for path in shop.iterdir()] == [".git"]
    assert cli(*approval, cwd=away)["target"] == f"{away}/CLAUDE.md"


def test_undo_leaves_the_next_repository_at_its_path_alone(cli, history, repository):
    shop = repository("shop")
    history.correct(HATCH, folder=shop)
    applied = cli.apply(*cli.learn())
    written = Path(applied["target"]).read_text()
    shutil.rmtree(shop)
    (repository("blog", at=shop) / "CLAUDE.md").write_text(written)

    assert cli.error("undo", applied["id"])["code"] == "PROJECT_MISSING"
    assert (shop / "CLAUDE.md").read_text() == written


def test_two_repositories_can_swap_paths(cli, history, repository, home):
    shop, blog = repository("shop", remote=False), repository("blog", remote=False)
    history.correct(HATCH, folder=shop)
    history.correct(TABS, folder=blog)
    cli.learn()
    move(shop, home / "aside")
    move(blog, shop)
    move(home / "aside", blog)

    targets = {"hatch" in one["title"]: cli.apply(one)["target"] for one in cli.learn()}
    assert targets == {True: f"{blog}/CLAUDE.md", False: f"{shop}/CLAUDE.md"}


def test_a_recorded_remote_tells_of_a_path_that_was_reused_before_the_first_learn(cli, history, repository):
    blog = repository("blog")
    record(history.correct(HATCH, folder=blog, host="codex"), git={"repository_url": "git@example.com:team/shop.git"})
    [rule] = cli.learn()
    assert cli.error(*cli.approval(rule))["code"] == "PROJECT_MISSING"
    shop = repository("shop")
    cli("status", cwd=shop)
    assert cli.apply(*cli.learn())["target"] == f"{shop}/AGENTS.md"


@pytest.mark.parametrize(("remote", "learned_before"), [(True, False), (False, False), (False, True)])
def test_a_renamed_folder_is_one_project(cli, history, repository, remote, learned_before):
    shop = repository("shop", remote)
    history.correct(HATCH, folder=shop)
    if learned_before:
        cli.learn()
    store = move(shop, shop.with_name("store"))
    history.correct(HATCH, times=1, folder=store)

    [rule] = cli.learn()
    assert (rule["reach"], rule["observations"]) == ("project", 4)
    assert [one["projects"] for one in cli("inspect", "eligibility")] == [1]
    assert cli.apply(rule)["target"] == f"{store}/CLAUDE.md"


def test_a_draft_for_a_folder_that_was_never_seen_moves_to_the_project_that_repeats_it(cli, history, repository):
    shop = repository("shop")
    history.correct(HATCH, folder=shop)
    store = move(shop, shop.with_name("store"))
    cli.learn()
    history.correct(HATCH, times=1, folder=store)

    assert [cli.apply(one)["target"] for one in cli.learn()] == [f"{store}/CLAUDE.md"]


@pytest.mark.parametrize("recorded", ["nothing", "branch", "commit"])
def test_a_removed_worktree_is_part_of_its_project(cli, history, repository, home, recorded):
    shop, worktree = repository("shop", remote=False), home / "code/wt"
    git(shop, f"worktree add -q -b fix-cart {worktree}")
    history.correct(HATCH, times=2, folder=shop)
    there = history.correct(HATCH, times=1, folder=worktree, host="codex" if recorded == "commit" else "claude")
    if recorded != "nothing":
        record(there, gitBranch="fix-cart", git={"commit_hash": git(shop, "rev-parse HEAD").strip()})
    git(shop, f"worktree remove {worktree}")

    [rule] = cli.learn()
    assert (rule["reach"], rule["observations"], Path(rule["target"]).parent) == ("project", 3, shop)
    assert recorded == "nothing" or projects_in(cli) == 1


def test_a_folder_on_another_machine_is_found_by_the_branch_of_other_sessions(cli, history, repository):
    here = history.correct(HATCH, times=1, folder=repository("shop"))
    time.sleep(0.02)
    record(here + history.correct(HATCH, times=2, folder="/Users/other/wks/cart"), gitBranch="fix-cart")
    assert [one["reach"] for one in cli.learn()] == ["project"]
    assert projects_in(cli) == 1


def test_a_folder_that_may_have_been_an_excluded_projects_is_not_read(cli, history, repository, home):
    cli("exclude", cwd=repository("client"))
    history.correct(HATCH, folder=home / "code/removed-worktree")
    assert cli.learn() == []
    assert b"hatch" not in cli.stored_bytes()


@pytest.mark.parametrize("to", ["code/store", "projects/shop", "far/away/store"])
def test_approve_undo_and_outcomes_follow_the_folder(cli, history, repository, home, to):
    shop = repository("shop", remote=False)
    history.correct(HATCH, folder=shop, host="codex")
    history.write("Add a cart", folder=shop)
    [skill] = cli.learn_as_skills()
    approval = cli.approval(skill)
    moved = move(shop, home / to)
    applied = cli(*approval, cwd=moved if to.startswith("far") else home)
    assert Path(applied["target"]).is_relative_to(moved)

    last = move(moved, home / "else/where/last")
    history.say_now("Run the tests with hatch", times=1, folder=last)
    cli.learn()
    outcomes = json.dumps(cli("outcomes"))
    assert str(last) in outcomes
    assert str(moved) not in outcomes
    assert "no longer in its file" not in outcomes
    assert cli("undo", skill["id"])["state"] == "undone"
    assert [path.name for path in last.iterdir()] == [".git"]
    assert not shop.exists()


@pytest.mark.parametrize("name", ["shop", "store"])
def test_a_repository_that_was_copied_from_another_disk_is_found_by_its_first_commit(cli, history, repository, name):
    shop = repository("shop", remote=False)
    history.correct(HATCH, folder=shop)
    applied = cli.apply(*cli.learn())
    copy = shutil.copytree(shop, shop.with_name("copy"), copy_function=shutil.copy)
    shutil.rmtree(shop)
    folder = move(copy, shop.with_name(name))

    cli("undo", applied["id"], cwd=folder)
    assert not (folder / "CLAUDE.md").exists()


def test_a_folder_stays_excluded_when_it_is_renamed_and_becomes_a_repository(cli, history, home):
    notes = home / "code/notes"
    notes.mkdir(parents=True)
    cli("exclude", cwd=notes)
    diary = move(notes, home / "far/away/diary")
    for command in ("init -q", "remote add origin git@example.com:me/a.git", "remote set-url origin example.com:me/b"):
        git(diary, command)
        history.correct(HATCH, times=1, folder=diary)
        assert cli("sync", "--since", "all")["turns"] == 0


@pytest.mark.parametrize("clone_first", [True, False])
def test_a_clone_of_a_local_folder_is_the_same_project(cli, history, repository, clone_first):
    shop = repository("shop", remote=False)
    git(shop.parent, f"clone -q {shop} second")
    for folder in sorted([shop, shop.with_name("second")], reverse=not clone_first):
        history.correct(HATCH, times=2, folder=folder)
        cli("sync", "--since", "all")
    assert projects_in(cli) == 1


def test_a_ledger_follows_the_folder_and_counts_each_line_once(cli, repository):
    shop = repository("shop", remote=False)
    for words in ("Keep them small.", "Split this one.", "One topic each."):
        cli("log", "--topic", "small-prs", words, cwd=shop)
    before = cli.learn()
    store = move(shop, shop.with_name("store"))

    assert [one["id"] for one in cli.learn()] == [one["id"] for one in before]
    assert [one["observations"] for one in cli("inspect", "eligibility")] == [3]
    assert Path(cli.apply(*before)["target"]).is_relative_to(store)
    assert not shop.exists()


def test_projects_that_the_last_format_split_are_not_global(cli, history, repository):
    shop, other = repository("shop", remote=False), repository("store", remote=False)
    history.correct(HATCH, folder=shop)
    history.correct(HATCH, folder=other)
    assert [one["reach"] for one in cli.learn()] == ["global"]
    shutil.rmtree(shop)
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        later = " ".join(step for steps in MIGRATIONS[4:] for step in steps if isinstance(step, str))
        for table, column in re.findall(r"ALTER TABLE (\w+) ADD COLUMN (\w+)", later):
            db.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
        for kind, name in re.findall(r"CREATE (TABLE|INDEX) (\w+)", later):
            db.execute(f"DROP {kind} IF EXISTS {name}")
        db.execute("PRAGMA user_version = 4")

    assert [(one["reach"], one["target"]) for one in cli.learn()] == [("project", f"{other}/CLAUDE.md")]


def test_a_draft_keeps_its_file_when_the_transcripts_are_gone(cli, history, project, home):
    history.correct(HATCH)
    [before] = cli.learn()
    shutil.rmtree(home / ".claude/projects")
    assert [one["target"] for one in cli.learn()] == [before["target"]] == [f"{project}/CLAUDE.md"]
