import json
import sqlite3
from contextlib import closing
from pathlib import Path

from self_evolve.hosts.names import HOSTS
from tests.support.product import PNPM

OTHER = "No, never commit to main."


def results(racers):
    printed = [racer.communicate() for racer in racers]
    assert not any("Traceback" in err for _, err in printed), printed
    return [json.loads(out) for out, _ in printed]


def test_eight_that_sync_work_and_approve_lose_and_double_nothing(cli, history):
    for host in HOSTS:
        history.correct(times=1, host=host)
    [pending] = cli.learn()
    cli("work")
    approval, content = cli.approval(pending), cli("review")["content"]
    for host in HOSTS:
        history.say_now(OTHER, times=5, host=host, folder=history.project("other"))
    commands = [["sync"], ["work"], approval, ["sync"], approval, ["work"], approval, ["sync", "--force"]]
    done = results([cli.start(*command, "--json") for command in commands])
    assert [one["error"]["code"] for one in done if "error" in one] == ["WRONG_STATE"] * 2
    assert Path(pending["target"]).read_text() == content
    assert (cli("sync")["turns"], sum(one.get("observations", 0) for one in done if "llm_calls" in one)) == (0, 20)
    assert sorted((one["state"], one["observations"]) for one in cli("inbox", "--all")) == [
        ("applied", 4),
        ("pending", 20),
    ]
    assert [entry["action"] for entry in cli("activity", 100)].count("applied") == 1


def test_eight_first_runs_make_one_state_and_read_each_turn_once(cli, history):
    history.correct(times=10)
    assert sum(one["turns"] for one in results([cli.start("sync", "--json") for _ in range(8)])) == 20


def test_a_locked_host_database_is_named_and_read_once_it_is_free(cli, history):
    history.correct(times=2)
    database = history.write("Add a form", PNPM, host="opencode")
    impatient = {"fault": ["wait_less", "hosts.opencode.database", "LOCK_WAIT_SECONDS", 0]}
    with closing(sqlite3.connect(database, isolation_level=None)) as host:
        host.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert cli("sync", **impatient) == {"sessions": 2, "turns": 4, "unreadable": 1}
        assert "self-evolve health" in cli.text("learn", **impatient)
        [problem] = [one for host in cli("health", **impatient)["hosts"] for one in host["problems"]]
    assert (problem["code"], problem["path"], "again" in problem["message"]) == ("HISTORY_LOCKED", str(database), True)
    assert [one["observations"] for one in cli.learn()] == [3]


def test_state_that_another_program_holds_is_reported_as_busy(cli):
    cli("off")
    with closing(sqlite3.connect(cli.state / "state.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert cli.error("on", fault=["wait_less", "store.database", "_BUSY_SECONDS", 0])["code"] == "STATE_BUSY"
    assert cli("on")["automatic"] is True
