import pytest

from self_evolve.control import blind, settings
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
        assert len(blind.excluded_projects(db)) == 1


def test_a_migration_that_fails_changes_nothing(cli, monkeypatch):
    cli("off")
    before = (cli.state / "state.db").read_bytes()
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("DELETE FROM settings", "NOT SQL")))
    with pytest.raises(Problem), database.opened():
        pass
    assert (cli.state / "state.db").read_bytes() == before
