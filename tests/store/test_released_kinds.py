"""Each kind of recommendation that a release stored is shown, applied and undone as that release did it."""

from functools import partial
from itertools import product
from pathlib import Path

import pytest

from tests.store.released.recorded import Recorded, kinds_with, project_files


def each_kind(stage):
    return pytest.mark.parametrize(("number", "kind"), kinds_with(stage))


@pytest.fixture
def at(home, number, kind):
    return partial(Recorded, home, number, kind)


def differences(then, now, path=""):
    """Returns each value of `then` that `now` does not have. Fields may have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [one for name in then for one in differences(then[name], now.get(name, ...), f"{path}.{name}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [one for pair in zip(then, now, strict=True) for one in differences(*pair, f"{path}[]")]
    return [] if then == now else [(path, then, now)]


def assert_shown_as_then(cli, then):
    review = dict(then.review)
    if len(review["paths"]) > 1 + len(review["links"]):  # These hashes cover the other files' paths, and so the home.
        review["approve"] = {name: value for name, value in review["approve"].items() if not name.endswith("_hash")}
    found = differences(then.inbox, cli("inbox", "--all"), "inbox")
    found += differences(review, cli("review", review["id"]), "review")
    if then.outcomes is not None:
        found += differences(then.outcomes, cli("outcomes", "--cached"), "outcomes")
    assert not found, "\n".join(map(str, found))


def assert_nothing_is_offered(cli, home):
    assert cli.learn("--offline") == []
    assert cli("doctor", "--fix", cwd=home / "code/shop")["recommendations"] == []
    assert cli("inbox") == []


@each_kind("pending")
def test_a_pending_change_is_shown_and_applied_as_the_release_did_it(cli, home, at):
    then = at("pending").restore(cli)
    assert_shown_as_then(cli, then)
    cli.apply(then.review)
    assert project_files(home) == at("applied").project_files
    if then.review["target"] not in then.review.get("removed", []):
        assert Path(then.review["target"]).read_bytes() == then.review["content"].encode()
    cli("undo", then.review["id"])
    assert project_files(home) == then.project_files


@each_kind("applied")
def test_an_applied_change_is_shown_as_it_was_and_undone_to_the_exact_bytes(cli, home, at):
    then = at("applied").restore(cli)
    assert_shown_as_then(cli, then)
    cli("undo", then.review["id"])
    assert project_files(home) == at("pending").project_files == at("undone").project_files


@each_kind("rejected")
def test_a_rejected_change_does_not_come_back(cli, home, at):
    then = at("rejected").restore(cli)
    assert_shown_as_then(cli, then)
    assert_nothing_is_offered(cli, home)


@pytest.mark.parametrize("kind", ["doctor_fix", "reapplied", "retirement"])
def test_a_mechanical_change_that_is_rejected_after_the_upgrade_does_not_come_back(cli, home, kind):
    cli("reject", Recorded(home, 2, kind, "pending").restore(cli).review["id"])
    assert_nothing_is_offered(cli, home)


@pytest.mark.parametrize(
    ("number", "kind"),
    [
        *product([1, 2], ["hand_edit", "ledger_draft", "search_result"]),
        *product([2], ["doctor_fix", "queued_undo", "reapplied", "retirement"]),
    ],
)
def test_learning_keeps_what_it_could_not_draft_again(cli, at):
    then = at("pending").restore(cli)
    assert [one["id"] for one in cli.learn("--offline")] == [then.review["id"]]
    assert cli("review", then.review["id"])["content"] == then.review["content"]


@pytest.mark.parametrize("number", [1, 2])
def test_a_hand_edit_is_kept_in_the_other_form(cli, home, number):
    then = Recorded(home, number, "hand_edit", "pending").restore(cli)
    cli("draft", then.review["lesson"], "--as", "instruction", "--offline")
    assert cli("review", then.review["id"])["content"] == "- Use pnpm, always.\n"
