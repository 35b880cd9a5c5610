"""Undo, purge, export and advice are true for a clone that moved, and for a folder that was gone when first seen."""

import json
from pathlib import Path

import pytest

from tests.workflows import test_project_identity
from tests.workflows.test_project_identity import HATCH, TABS, move

repository = test_project_identity.repository


@pytest.mark.parametrize("other_at", ["shop2", "shop"], ids=["second-clone", "fresh-clone-at-its-path"])
def test_undo_follows_a_moved_clone_after_another_took_its_place(cli, history, repository, home, other_at):
    shop = repository("shop")
    history.correct(HATCH, folder=shop)
    applied = cli.apply(*cli.learn())
    far = move(shop, home / "a/b/shop")
    other = repository("shop", at=shop.with_name(other_at))
    cli("status", cwd=other)
    if other != shop:
        assert cli.error("undo", applied["id"], cwd=other)["code"] == "PROJECT_MISSING"
        assert f"{far}/CLAUDE.md" in json.dumps(cli("outcomes", cwd=far))

    assert cli("undo", applied["id"], cwd=far)["target"] == f"{far}/CLAUDE.md"
    assert [path.name for path in far.iterdir()] == [".git"]


@pytest.fixture
def renamed(cli, history, repository):
    """A repository that was taught under two names, and renamed before the first `learn`."""
    shop = repository("shop", at=Path.home() / "code/oldname")
    history.correct(HATCH, folder=shop)
    store = move(shop, shop.with_name("store"))
    history.correct(HATCH, folder=store)
    assert [one["observations"] for one in cli.learn()] == [6]
    return store


def test_export_and_purge_cover_the_old_name_and_no_other_folder(cli, history, renamed, home):
    history.correct(TABS, folder=home / "code/unrelated")
    cli.learn()
    assert len(json.loads(Path(cli("export", "project", cwd=renamed)["path"]).read_text())["observations"]) == 6
    assert len(cli("inspect", "observations", cwd=renamed)) == 6

    assert cli("purge", "project", cwd=renamed)["observations"] == 6
    assert b"oldname" not in cli.stored_bytes()
    cli("work")
    assert b"hatch" not in cli.stored_bytes()
    assert [one["observations"] for one in cli("inbox")] == [3]


def test_exclude_and_a_purge_in_two_steps_cover_the_old_name(cli, renamed):
    cli("exclude", cwd=renamed)
    assert cli("inspect", "eligibility") == []
    assert cli("purge", "observations", cwd=renamed)["observations"] == 6
    cli("purge", "project", cwd=renamed)
    assert b"oldname" not in cli.stored_bytes()
    assert b"hatch" not in cli.stored_bytes()


def test_learn_says_that_an_exclusion_keeps_a_lost_folder_from_being_read(cli, history, repository, home):
    client = repository("client")
    cli("exclude", cwd=client)
    history.correct(HATCH, folder=home / "gone")

    said = " ".join(cli.text("learn", "--offline").split())
    assert "Skipped the sessions of 1 folder" in said
    assert f"run `self-evolve include` in {client}" in said
    cli("include", cwd=client)
    said = cli.text("learn", "--offline")
    assert "1 recommendation to review" in said
    assert "Skipped" not in said


def test_the_advice_for_a_folder_that_was_never_seen_works(cli, history, repository):
    shop = repository("shop")
    history.correct(HATCH, folder=shop)
    store = move(shop, shop.with_name("store"))
    history.write("Add a cart", folder=store)

    error = cli.error(*cli.approval(*cli.learn()), cwd=store)
    assert error["code"] == "PROJECT_MISSING"
    assert "once the lesson has come up in a session there" in error["suggestion"]
    history.say_now(HATCH, times=1, folder=store)
    assert cli.apply(*cli.learn())["target"] == f"{store}/CLAUDE.md"
