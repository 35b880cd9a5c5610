"""State that cannot be written is still shown with moves followed and secrets removed."""

import json
import sqlite3
from contextlib import closing


def test_an_old_secret_is_not_shown(cli, history, project):
    secret, read_only = "Zq8v" + "Kd31xTpw", ("read_only", str(cli.state))
    history.correct("No, don't use the wizard. Always use `sqlcmd marker` instead.")
    cli.learn()
    cli("export", "all")
    with closing(sqlite3.connect(cli.state / "state.db")) as db, db:
        for table, column in (("observations", "excerpt"), ("lessons", "title"), ("recommendations", "draft")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, 'marker', ?)", (f"-P {secret}",))
        db.execute("DELETE FROM settings WHERE name = 'scrubber_version'")

    for command in (["inbox", "--all"], ["inspect", "observations", "--all"]):
        shown = json.dumps(cli(*command, fault=read_only))
        assert "sqlcmd -P [secret]" in shown
        assert secret not in shown
    assert cli.error("off", fault=read_only)["code"] == "STATE_UNWRITABLE"
    assert secret.encode() in cli.stored_bytes()


def test_a_renamed_project_is_followed(cli, history, project):
    history.correct()
    applied, read_only = cli.apply(*cli.learn()), ("read_only", str(cli.state))
    store = project.rename(project.with_name("store"))

    shown = json.dumps(cli("outcomes", cwd=store, fault=read_only))
    assert f"{store}/CLAUDE.md" in shown
    assert "no longer in its file" not in shown
    assert cli.error("undo", applied["id"], cwd=store, fault=read_only)["code"] == "STATE_UNWRITABLE"
    assert (store / "CLAUDE.md").exists()
