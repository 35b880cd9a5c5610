import hashlib
import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.support.product import DAY, PNPM


def new(cli, *arguments):
    synced = cli("sync", "--since", "all", *arguments)
    return synced["sessions"], synced["turns"]


def test_only_what_is_new_is_counted(cli, history):
    history.write("one", "two", session="a", started=1_790_000_000)
    assert new(cli) == (1, 2)
    assert new(cli) == new(cli, "--force") == (0, 0)
    history.write("one", "two", "three", session="a", started=1_790_000_000)
    assert new(cli) == (1, 1)


def test_a_half_written_line_waits(cli, history):
    path = history.write("one", "the second prompt")
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(b"second prompt")])
    assert new(cli) == (1, 1)
    assert cli("health")["bad_lines"] == 0
    path.write_bytes(whole)
    assert new(cli) == (1, 1)


def test_sync_stores_no_text(cli, history):
    history.write("Paint the zebra", PNPM)
    assert new(cli) == (1, 2)
    assert b"zebra" not in cli.stored_bytes()
    assert b"pnpm" not in cli.stored_bytes()


def test_state_is_private(cli, pending):
    assert cli.state.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in cli.state.iterdir()} == {0o600}


def test_since_limits_reading_and_a_wider_one_adds_the_rest(cli, history):
    history.write("old", started=time.time() - 40 * DAY)
    history.write("recent")
    assert cli("sync")["turns"] == 1
    assert new(cli) == (1, 1)


def test_a_fork_counts_its_copied_turns_once(cli, history):
    [original] = history.correct(times=1)
    records = [json.loads(line) for line in original.read_text().splitlines()]
    for name in ("fork-1", "fork-2"):
        original.with_name(f"{name}.jsonl").write_text(
            "".join(json.dumps({**r, "sessionId": name}) + "\n" for r in records)
        )
    assert cli.learn() == []
    assert len(cli("inspect", "observations", "--all")) == 1


def test_an_archived_session_is_not_new(cli, history, home):
    path = history.write("one", PNPM, host="codex")
    assert new(cli) == (1, 2)
    (home / ".codex/archived_sessions").mkdir()
    shutil.move(path, home / ".codex/archived_sessions")
    assert new(cli) == (0, 0)
    cli.learn()
    assert len(cli("inspect", "observations", "--all")) == 1


def test_bad_lines_and_files_are_shown_and_stop_nothing(cli, history):
    first, *_ = history.correct()
    first.write_bytes(b'{"broken\n{"type":"from-the-future"}\n' + first.read_bytes())
    history.write("one", host="opencode").write_bytes(b"not a database at all" * 100)
    assert len(cli.learn()) == 1
    claude, _, _, opencode = cli("health")["hosts"]
    assert (claude["bad_lines"], claude["unknown_records"]) == (1, {"from-the-future": 1})
    assert len(opencode["problems"]) == 1


URL = "git@example.com:team/shop.git"


@pytest.mark.parametrize("written", [f'"{URL}"', f'"{URL}" # mine', f"{URL} ; mine", f"{URL}\n\t\tprune = true"])
def test_a_remote_is_read_as_git_reads_it(cli, history, written):
    history.correct(times=2, folder=history.project(remote=URL))
    history.correct(times=1, folder=history.project("clone", remote=written))
    assert [(one["observations"], one["reach"]) for one in cli.learn()] == [(3, "project")]


def test_a_project_that_was_stored_under_its_remote_as_written_stays_that_project(cli, history):
    clone = history.project("clone", remote="git@example.com:team/other.git")
    history.correct(times=2, folder=clone)
    history.write("Add a table", folder=history.project(remote=URL))
    cli.learn()
    history.project("clone", remote=f'"{URL}" # mine')
    stored = hashlib.sha256(b'example.com/team/shop.git" # mine').hexdigest()
    with closing(sqlite3.connect(next(cli.state.glob("*.db")))) as db, db:
        db.execute("UPDATE projects SET identity = ? WHERE root = ?", (stored, str(clone)))

    history.correct(times=1, folder=clone / "src")

    assert [(one["observations"], one["reach"]) for one in cli.learn()] == [(3, "project")]


def test_clones_subfolders_and_worktrees_are_one_project_even_once_deleted(cli, history, home):
    main = home / "code/shop"
    main.mkdir(parents=True)
    for command in (
        "init -q",
        "remote add origin git@example.com:Team/shop.git",
        "-c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start",
        "worktree add -q ../shop-live",
        "worktree add -q ../shop-gone",
    ):
        subprocess.run(["git", *command.split()], cwd=main, check=True)
    shutil.rmtree(home / "code/shop-gone")
    clone = history.project("shop-clone", remote="https://me:secret@example.com/team/shop")
    for folder in (home / "code/shop-gone", home / "code/shop-live", main / "deleted/folder", clone):
        history.correct(times=1, folder=folder)
    [recommendation] = cli.learn()
    assert (recommendation["observations"], recommendation["reach"]) == (4, "project")
    assert recommendation["target"] == f"{main}/CLAUDE.md"


def test_a_deleted_project_keeps_its_evidence_and_is_not_made_again(cli, history, project):
    history.correct()
    shutil.rmtree(project)
    [recommendation] = cli.learn()
    assert cli.error(*cli.approval(recommendation))["code"] == "PROJECT_MISSING"
    assert not project.exists()


def test_inspect_transcript_counts_and_stores_nothing(cli, history, home):
    counts = cli("inspect", "transcript", history.write("one", "two", host="copilot"))
    assert (counts["host"], counts["human_prompts"], counts["tool_calls"]) == ("copilot", 2, 0)
    (home / "notes.txt").write_text("hello\n")
    assert cli.error("inspect", "transcript", home / "notes.txt")["code"] == "UNKNOWN_FORMAT"
    assert cli.error("inspect", "transcript", home / "absent")["code"] == "FILE_NOT_FOUND"
    assert not cli.state.exists()
