"""What the person has dropped or reworded stays so."""

import shutil
from pathlib import Path

import pytest

from self_evolve.workflows.decide import replace_content
from self_evolve.workflows.review import review

CENTS, TABS = "Always keep prices in whole cents.", "Always indent with tabs, not spaces."
PRIVATE, CLEAN = "Always ask Marta Kowalski before touching billing.", "Ask the owner before touching billing."


def rules(shared):
    return sorted(one["rule"] for one in shared["lessons"])


def id_of(rule, shared):
    return next(one["id"] for one in shared["lessons"] if one["rule"] == rule)


def without(rule, text):
    return "".join(line for line in text.splitlines(True) if rule not in line)


def commit(git):
    git("add", "-A")
    git("commit", "-m", "Share")


@pytest.fixture
def shared(cli, history, git):
    history.correct(CENTS)
    history.correct(TABS)
    cli.learn()
    return cli("share")


@pytest.mark.parametrize("then", ["reject", "undo", "purge observations"])
def test_a_drop_outlasts_its_share(cli, shared, then):
    dropped = cli("share", "--drop", id_of(TABS, shared))
    if then == "undo":
        cli.apply(dropped)
    if then == "purge observations":
        cli("purge", "observations")
        cli.learn()
    else:
        cli(then, dropped["id"])
    assert rules(cli("share")) == [CENTS]


def test_dropping_all_that_is_new_withdraws_the_pending_share(cli, shared):
    assert cli("share", "--drop", id_of(TABS, shared), "--drop", id_of(CENTS, shared))["id"] is None
    assert shared["id"] not in {one["id"] for one in cli("inbox")}


@pytest.mark.parametrize("seen_by", ["share", "git"])
def test_a_deleted_line_outlasts_the_file_until_it_is_included(cli, shared, git, seen_by):
    cli.apply(shared)
    commit(git)
    file = Path(shared["target"])
    file.write_text(without(TABS, file.read_text()))
    cli("share") if seen_by == "share" else commit(git)
    file.unlink()
    assert rules(cli("share")) == [CENTS]
    cli("share", "--include", id_of(TABS, shared))
    assert rules(cli("share")) == [TABS, CENTS]


def test_what_is_done_in_the_editor_outlasts_a_rejection(cli, shared):
    shown = review(shared["id"])
    replace_content(shown.id, shown.approve, without(TABS, shown.content).replace(CENTS, "Count cents.").encode())
    cli("reject", shown.id)
    assert rules(cli("share")) == ["Count cents."]


def test_an_older_checkout_drops_nothing(cli, history, shared, git):
    cli.apply(shared)
    commit(git)
    git("switch", "-c", "pr")
    history.correct("Never force-push to main.")
    cli.learn()
    cli.apply(cli("share"))
    commit(git)
    git("switch", "main")
    again = cli("share")
    assert (len(again["lessons"]), again["left_out"]) == (3, [])


def test_ones_wording_outlasts_a_rejection_and_the_state(cli, history):
    history.correct(PRIVATE)
    [learned] = cli.learn()
    cli("reject", cli("draft", learned["lesson"], "--rule", CLEAN)["id"])
    shared = cli("share")
    assert rules(shared) == [CLEAN]
    cli.apply(shared)
    assert cli("share")["id"] is None
    shutil.rmtree(cli.state)
    cli.learn()
    assert rules(cli("share")) == [CLEAN]


def test_a_wording_by_hand_outlasts_the_file_until_a_newer_one(cli, history):
    history.correct(PRIVATE)
    [learned] = cli.learn()
    file = Path(cli.apply(cli("share"))["target"])
    file.write_text(file.read_text().replace(PRIVATE, CLEAN))
    assert cli("share")["id"] is None
    assert [one["title"] for one in cli("team")] == [CLEAN]
    file.unlink()
    assert rules(cli("share")) == [CLEAN]
    cli("draft", learned["lesson"], "--rule", "Leave billing alone.")
    assert rules(cli("share")) == ["Leave billing alone."]
