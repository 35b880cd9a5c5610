"""Where a folder's project is in doubt, nothing that may be excluded is read, and no rule goes to another project."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tests.faults.test_unreadable_project import USER, barred
from tests.workflows import test_project_identity
from tests.workflows.test_project_identity import HATCH, TABS, git, move, projects_in

repository = test_project_identity.repository


def copy_in_place(folder):
    """Does what restoring with `cp -r` does: the same files, with new inodes and times."""
    aside = move(folder, folder.with_name("aside"))
    shutil.copytree(aside, folder, symlinks=True, copy_function=shutil.copy)
    shutil.rmtree(aside)
    for path in folder.rglob(".git"):
        path.touch()
        for inner in path.iterdir():
            inner.touch()


def blank(folder):
    (folder / ".git").mkdir(parents=True)
    time.sleep(0.02)
    return folder


def is_excluded(cli, folder):
    return cli("status", cwd=folder)["state"] == "project-excluded"


@pytest.mark.parametrize("part", [".", ".git", ".git/config"])
def test_an_unreadable_clone_of_an_excluded_project_is_never_read(cli, history, repository, home, part):
    cli("exclude", cwd=repository("shop"))
    second = repository("shop", at=home / "code/second")
    (second / "src").mkdir()
    history.correct(HATCH, folder=second / "src")
    with barred(second / part):
        [skipped] = cli("learn", "--offline", **USER)["skipped_projects"]
    assert str(second / part) in skipped
    assert (cli.learn(), projects_in(cli)) == ([], 1)
    assert b"hatch" not in cli.stored_bytes()


@pytest.mark.parametrize("unreadable", ["shop", "wt"])
def test_an_unreadable_worktree_joins_its_project_once_it_can_be_read(cli, history, repository, unreadable):
    shop = repository("shop")
    git(shop, "worktree add -q -b cart ../wt")
    history.correct(HATCH, times=2, folder=shop)
    history.correct(HATCH, times=1, folder=shop.with_name("wt"))
    with barred(shop.with_name(unreadable)):
        cli("learn", "--offline", **USER)
    assert [(one["reach"], one["observations"]) for one in cli.learn()] == [("project", 3)]
    assert projects_in(cli) == 1


@pytest.mark.parametrize(
    ("moved", "to", "seen"),
    [("work", "job", True), ("work", "a/b/work", True), ("work", "a/b/work", False), ("work/client", "client", True)],
)
def test_an_outer_folders_exclusion_outlasts_a_move(cli, history, repository, home, moved, to, seen):
    client = repository("client", at=home / "work/client")
    cli("exclude", cwd=home / "work")
    history.say_now(HATCH, folder=client)
    if seen:
        cli("sync")
    excluded = move(home / moved, home / to)
    client = excluded / client.relative_to(home / moved)
    history.say_now(HATCH, folder=client)

    assert cli.learn() == []
    assert is_excluded(cli, client)
    cli("include", cwd=excluded)
    history.say_now(TABS, folder=client)
    assert ["tabs" in one["title"] for one in cli.learn()] == [True]
    assert b"hatch" not in cli.stored_bytes()


def test_a_clone_inside_an_excluded_folder_is_not_read(cli, history, repository, home):
    history.write("Add a cart", folder=repository("shop"))
    cli("sync")
    second = repository("shop", at=home / "work/shop")
    cli("exclude", cwd=home / "work")
    history.say_now(HATCH, folder=second)
    assert cli.learn() == []


def test_a_restored_home_keeps_the_exclusion_and_undo_of_blank_repositories(cli, history, home, monkeypatch):
    shop, client = blank(home / "code/shop"), blank(home / "code/client")
    history.correct(TABS, folder=shop)
    cli("exclude", cwd=client)
    applied = cli.apply(*cli.learn())
    copy_in_place(home)
    monkeypatch.chdir(home)
    history.say_now(HATCH, folder=client)

    assert cli.learn() == []
    assert is_excluded(cli, client)
    assert cli("undo", applied["id"])["state"] == "undone"
    assert not (shop / "CLAUDE.md").exists()


def test_a_blank_repository_at_an_excluded_ones_path_is_excluded(cli, history, home):
    client = blank(home / "code/client")
    cli("exclude", cwd=client)
    copy_in_place(client)
    assert is_excluded(cli, client)
    history.say_now(HATCH, folder=client)
    assert cli.learn() == []


def test_a_folder_that_was_renamed_before_the_upgrade_stays_excluded(cli, history, repository):
    client = repository("client", remote=False)
    cli("exclude", cwd=client)
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        db.executescript(
            "UPDATE projects SET stamp = '', first_commit = '', seen_commit = ''; DELETE FROM project_marks"
        )
    acme = move(client, client.with_name("acme"))
    history.say_now(HATCH, folder=acme)
    history.say_now(TABS, folder=repository("newer", remote=False))

    assert is_excluded(cli, acme)
    assert ["tabs" in one["title"] for one in cli.learn()] == [True]
    assert b"hatch" not in cli.stored_bytes()
    assert f"The excluded folder {client} is missing" in " ".join(cli.text("status").split())
    cli("include", cwd=acme)
    assert not is_excluded(cli, acme)


@pytest.mark.parametrize(("remote", "own_commit"), [(True, True), (True, False), (False, True)])
def test_a_repository_from_the_same_template_does_not_get_the_rule(cli, history, repository, remote, own_commit):
    shop = repository("template", remote=False)
    blog = shutil.copytree(shop, shop.with_name("blog"))
    git(blog, "commit -q --allow-empty -m blog")
    if own_commit:
        git(shop, "commit -q --allow-empty -m shop")
    if remote:
        git(blog, "remote add origin git@example.com:team/blog.git")
    history.correct(HATCH, folder=shop)
    approval = cli.approval(*cli.learn())
    shutil.rmtree(shop)
    move(blog, shop)

    assert cli.error(*approval, cwd=shop)["code"] == "PROJECT_MISSING"
    assert [path.name for path in shop.iterdir()] == [".git"]


def test_an_excluded_repository_that_is_pushed_and_cloned_again_stays_excluded(cli, history, repository):
    client = repository("client", remote=False)
    cli("exclude", cwd=client)
    git(client, "remote add origin git@example.com:team/client.git")
    copy_in_place(client)
    history.say_now(HATCH, folder=client)
    assert cli.learn() == []
