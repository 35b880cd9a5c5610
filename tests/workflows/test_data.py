import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.ageing import edit_state, let_days_pass
from tests.support.product import DAY, snapshot

WORDS = "No, use zebrapm, not npm."
PURGE_ALL = ("purge", "--all", "--confirm", "PURGE", "ALL", "SELF-EVOLVE")
REINITIALIZE = ("reinitialize", "--confirm", "REINITIALIZE SELF-EVOLVE 0.4.0")


@pytest.fixture
def drafted(cli, history):
    cli("work")
    history.say_now(WORDS)
    cli("work")
    [recommendation] = cli("inbox")
    return recommendation


@pytest.mark.parametrize("scope", ["observations", "project-evidence", "project"])
def test_purged_text_leaves_the_database_its_log_and_exports_and_work_does_not_bring_it_back(
    cli, history, project, drafted, scope
):
    history.say_now("Never commit to main.", folder=history.project("other"))
    cli("work")
    cli("export", "all")
    with closing(sqlite3.connect(cli.state / "state.db")) as other_process:
        other_process.execute("SELECT count(*) FROM lessons").fetchall()
        assert cli("purge", scope, cwd=project)["observations"] == 3
        assert b"zebrapm" not in cli.stored_bytes()
        assert (b"code/shop" in cli.stored_bytes()) == (scope != "project")
    cli("work")
    assert [one["title"] for one in cli("inbox")] == ["Never commit to main."]


def test_purging_proposals_keeps_the_evidence_and_the_draft_stays_away(cli, project, drafted):
    assert cli("purge", "proposals", cwd=project)["recommendations"] == 1
    cli("work")
    assert (cli("inbox", "--all"), len(cli("inspect", "observations", cwd=project))) == ([], 3)


def test_one_global_recommendation_can_be_purged(cli, history):
    for name in ("north", "south"):
        history.correct(folder=history.project(name))
        history.correct("Never commit to main.", folder=history.project(name))
    first, second = cli.learn()
    cli("purge", "global-recommendation", first["id"])
    assert cli.learn() == [second]
    cli("purge", "global-recommendations")
    assert cli("inbox", "--all") == []


def test_purging_a_project_keeps_its_exclusion_and_what_undo_needs(cli, project, drafted):
    cli.apply(drafted)
    cli("exclude", cwd=project)
    assert cli("purge", "project", cwd=project)["kept_in_place"] == 1
    cli("undo", drafted["id"])
    cli("purge", "project", cwd=project)
    assert (cli(cwd=project)["state"], b"zebrapm" in cli.stored_bytes()) == ("project-excluded", False)


def test_purge_all_leaves_a_tombstone_until_reinitialize(cli, history, drafted):
    target = Path(cli.apply(drafted)["target"])
    cli("export")
    assert cli.error("purge", "--all", "--confirm", "yes")["code"] == "CONFIRMATION_REQUIRED"
    assert cli(*PURGE_ALL)["state"] == "purged"
    history.say_now()
    assert (cli("work")["observations"], cli()["automatic"]) == (0, False)
    assert {cli.error(command)["code"] for command in ("learn", "on", "inbox")} == {"PURGED"}
    assert ([path.name for path in cli.state.iterdir()], target.exists()) == (["purged"], True)
    assert (cli(*REINITIALIZE)["automatic"], cli("work")["observations"]) == (True, 0)
    assert cli.error(*REINITIALIZE)["code"] == "NOT_NEEDED"


def test_purge_all_stops_a_worker_that_is_waiting_for_its_model(cli, history, model):
    cli("work")
    history.say_now()
    model.answer(reader="hold")
    worker = cli.start("work")
    model.wait_until_called()
    cli(*PURGE_ALL)
    model.release()
    assert worker.communicate() == ("", "")
    assert ([path.name for path in cli.state.iterdir()], len(model.prompts())) == (["purged"], 1)


@pytest.mark.parametrize(("permission", "left"), [("observations", []), ("excerpts", ["", "", ""])])
def test_revoking_a_permission_deletes_what_it_covered_and_turns_automation_off(cli, drafted, permission, left):
    assert cli("consent", permission, "off")["automatic"] is False
    assert [found["excerpt"] for found in cli("inspect", "observations", "--all")] == left
    assert b"zebrapm" not in cli.stored_bytes()
    assert cli.error("learn")["code"] == "PERMISSION_REVOKED"
    assert cli("consent", permission, "on")["automatic"] is False
    assert [one["observations"] for one in cli.learn()] == [3]
    assert len(cli("inspect", "observations", "--all")) == 3


def test_a_revocation_blocks_apply_and_on_restores_every_permission(cli, drafted):
    cli("consent", "cross-repo", "off")
    assert cli.error(*cli.approval(drafted))["code"] == "PERMISSION_REVOKED"
    assert set(cli("on")["permissions"].values()) == {True}
    assert cli.apply(drafted)["state"] == "applied"


def test_a_slow_habit_adds_up_after_its_excerpts_have_expired(cli, history):
    cli("work")
    for _ in range(2):
        history.say_now(WORDS + " Grumble.", times=1)
        cli("work")
        let_days_pass(cli, 20)
    history.say_now(WORDS, times=1)
    cli("work")
    assert [found["excerpt"] for found in cli("review")["evidence"]] == [WORDS, WORDS + " Grumble.", ""]


def test_an_expired_lesson_withdraws_its_draft_and_is_not_read_again(cli, drafted):
    let_days_pass(cli, 31)
    assert (cli("inspect", "eligibility"), cli("inbox", "--all")[0]["state"]) == ([], "superseded")
    cli("sync", "--force")
    assert (cli.learn(), cli("inspect", "observations", "--all")) == ([], [])
    let_days_pass(cli, 91)
    assert (cli("inbox", "--all"), cli("activity"), b"zebrapm" in cli.stored_bytes()) == ([], [], False)


def test_an_applied_change_keeps_its_undo_lesson_and_audit(cli, drafted):
    cli.apply(drafted)
    let_days_pass(cli, 400)
    assert cli("inspect", "eligibility")[0]["observations"] == 3
    assert [entry["action"] for entry in cli("activity")] == ["applied", "drafted"]
    assert cli("undo", drafted["id"])["state"] == "undone"


def test_a_rejection_outlives_its_evidence_and_its_record(cli, history, drafted):
    cli("reject", drafted["id"])
    let_days_pass(cli, 100)
    history.say_now(WORDS, times=1)
    cli("work")
    assert cli("inspect", "eligibility")[0]["status"] == "You rejected it. It comes back at 3 observations."


def test_retention_can_be_set_and_acts_at_once(cli, drafted):
    assert cli("retention", "--evidence-days", "0")["evidence_days"] == 0
    assert {found["excerpt"] for found in cli("inspect", "observations", "--all")} == {""}
    cli("retention", "--lesson-days", "0", "--decision-days", "0")
    assert cli("inspect", "observations", "--all") == []


def test_an_export_is_private_holds_one_project_and_expires(cli, history, project, drafted):
    history.say_now("Never commit to main.", folder=history.project("other"))
    cli("work")
    path = Path(cli("export", cwd=project)["path"])
    assert (path.stat().st_mode & 0o777, path.is_relative_to(cli.state)) == (0o600, True)
    assert {found["excerpt"] for found in json.loads(path.read_text())["observations"]} == {WORDS}
    assert "main" not in path.read_text().replace(str(project), "")
    os.utime(path, (time.time() - DAY - 60,) * 2)
    cli("work")
    assert not path.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda cli: (cli.state / "state.db").write_bytes(b"garbage" * 1000),
        lambda cli: (cli.state / "state.db").write_bytes(b""),
        lambda cli: os.truncate(cli.state / "state.db", 5000),
        lambda cli: edit_state(cli, "PRAGMA user_version = 999"),
        lambda cli: edit_state(cli, "DROP TABLE settings"),
        lambda cli: edit_state(cli, """INSERT INTO settings VALUES ('automatic', '"maybe"')"""),
    ],
    ids=["garbage", "empty", "cut short", "newer", "no table", "malformed"],
)
def test_damaged_state_opens_off_and_is_never_overwritten(cli, drafted, damage):
    damage(cli)
    before = snapshot(cli.state)
    assert (cli()["automatic"], cli()["state"], cli("work")["observations"]) == (False, "corrupt", 0)
    assert all(cli.error(command)["code"].startswith("STATE_") for command in ("on", "learn", "off"))
    assert snapshot(cli.state) == before
    assert cli(*REINITIALIZE)["state"] == "ready"
    [kept] = cli.state.glob("damaged-*")
    assert kept.read_bytes() == before[cli.state / "state.db"]


def test_only_our_own_files_are_ever_deleted_from_the_state_folder(cli, drafted):
    theirs = [cli.state / "poetry.lock", cli.state / "exports/q3.json"]
    cli("export")
    for path in theirs:
        path.write_text("mine")
        os.utime(path, (0, 0))
    cli("work")
    cli(*PURGE_ALL)
    assert {path for path in cli.state.rglob("*") if path.is_file()} == {*theirs, cli.state / "purged"}


@pytest.mark.parametrize("permission", ["excerpts", "cross-repo"])
def test_a_rejection_survives_a_revoked_permission(cli, history, drafted, permission):
    history.say_now(WORDS, folder=history.project("other"))
    cli("reject", cli.learn()[0]["id"])
    cli("consent", permission, "off")
    assert (b"zebrapm" in cli.stored_bytes()) == (permission == "cross-repo")
    cli("on")
    assert cli.learn() == []
