import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from self_evolve.control import off_periods, settings
from self_evolve.errors import Problem
from self_evolve.store import database


def test_a_migration_keeps_off_revocations_exclusions_and_emergency_stop(cli, project, monkeypatch):
    for command in (["consent", "excerpts", "off"], ["exclude"], ["kill-switch", "on"]):
        cli(*command, cwd=project)
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE later (id)",)))
    with database.opened() as db:
        kept = settings.load(db)
        assert db.execute("SELECT count(*) FROM later").fetchone()[0] == 0
        assert (kept.automatic, kept.revoked, kept.emergency_stop) == (False, ("excerpts",), True)
        assert len(off_periods.excluded_projects(db)) == 1


def test_a_migration_that_fails_changes_nothing(cli, monkeypatch):
    cli("off")
    before = (cli.state / "state.db").read_bytes()
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("DELETE FROM settings", "NOT SQL")))
    with pytest.raises(Problem), database.opened():
        pass
    assert (cli.state / "state.db").read_bytes() == before


@pytest.fixture
def released(cli, home):
    """State as the first release stored it, with the files that it had written. Gives the rows of each table."""
    cli.state.mkdir(parents=True, mode=0o700)
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        db.executescript(
            Path(__file__).with_name("released").joinpath("format-1.sql").read_text().replace("{HOME}", str(home))
        )
        db.execute("PRAGMA journal_mode = WAL")
        for target, content in db.execute("SELECT target, content FROM recommendations WHERE state = 'applied'"):
            Path(target).parent.mkdir(parents=True)
            Path(target).write_bytes(content)
    (home / "code/shop/.git").mkdir()
    return rows_in(cli)


def rows_in(cli):
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        db.row_factory = sqlite3.Row
        tables = [row["name"] for row in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return {table: [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in tables}


def test_released_state_opens_with_every_row(cli, released):
    assert sorted(item["state"] for item in cli("inbox", "--all")) == ["applied", "applied", "pending", "rejected"]
    migrated = rows_in(cli)
    for old, row in zip(released["recommendations"], migrated["recommendations"], strict=True):
        before, after = json.loads(old.pop("draft")), json.loads(row["draft"])
        assert [(edit["place"]["name"], edit["lines"]) for edit in after["edits"]] == [
            (before["name"], before["lines"])
        ]
        assert (after["title"], after["author"]) == (before["title"], before["author"])
    for table, rows in released.items():
        assert [{name: row[name] for name in old} for old, row in zip(rows, migrated[table], strict=False)] == rows
    assert cli("status")["automatic"] is False


def test_what_a_release_applied_or_drafted_can_still_be_decided(cli, released, home):
    edited = next(row for row in released["recommendations"] if row["original"])
    cli("undo", edited["id"])
    assert Path(edited["target"]).read_bytes() == edited["original"]
    [pending] = cli("inbox")
    assert "tabs" in Path(cli.apply(pending)["target"]).read_text()


def test_a_released_package_ledger_draft_global_change_and_exclusion_all_hold(cli, released, home):
    def fixture(ending):
        return (
            Path(__file__)
            .with_name("released")
            .joinpath(f"format-1-more.{ending}")
            .read_text()
            .replace("{HOME}", str(home))
        )

    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        db.executescript("".join(f"DELETE FROM {table};" for table in released) + fixture("sql"))
    then = json.loads(fixture("json"))
    for name, text in then["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    for shown in then["reviews"]:
        now = cli("review", shown["id"])
        assert {name: now[name] for name in shown} == shown
    assert cli("log", "--topic", "a", "b", cwd=home / "code/secret")["reason"] == "The project is excluded."
    assert cli("log", "--topic", "small-prs", "Small.", cwd=home / "code/blog")["count"] == 4
    *pending, package = then["reviews"]
    for shown in pending:
        assert Path(cli.apply(shown)["target"]).read_text() == shown["content"]
    cli("undo", package["id"])
    assert Path(package["target"]).with_name("setup.md").read_bytes() == b"Install things.\r\n"
