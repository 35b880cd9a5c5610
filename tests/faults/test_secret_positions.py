"""Secrets that only their position marks: typed, in commands, and in what an earlier scrubber let through."""

import json
import sqlite3
from contextlib import closing

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from tests.store.released.recorded import Recorded
from tests.text.secret_shapes import generated

PLACES = [
    "gh secret set X --body §",
    "echo § | docker login --password-stdin",
    "sqlcmd -P §",
    "setx API_KEY §",
    "PASSWORD '§'",
    "IDENTIFIED BY '§'",
    "ENV TOKEN §",
    "name: API_TOKEN\nvalue: §",
    "DB_PW=§",
    "sb_" + "secret_§",
]
VALUE = "Vq7" + generated(11)
HARMLESS = "harmlessword14"
TYPED = "No, don't use the wizard. Always use `{}` instead."


def holds_value(text):
    return VALUE.lower() in (text.decode(errors="replace") if isinstance(text, bytes) else text).lower()


@pytest.mark.parametrize("with_model", [False, True])
def test_a_typed_secret_is_replaced_and_harmless_text_stays(cli, history, request, with_model):
    model = request.getfixturevalue("model") if with_model else None
    harmless = ["scp a user@host.example.com:app", "token: uint256"]
    for text in [*PLACES, *harmless]:
        history.correct(TYPED.format(text.replace("§", VALUE)), times=1)
    history.write("Start", f"Deploy with name: API_TOKEN\nvalue: {VALUE} and remember to always use it from now on.")
    cli.learn()
    expected = {TYPED.format(text.replace("§", "[secret]")) for text in [*PLACES[:-1], "§", *harmless]}
    if model:
        prompts = "".join(model.prompts())
        assert [text for text in expected if json.dumps(text)[1:-1] not in prompts] == []
        assert not holds_value(prompts)
    else:
        assert expected <= {one["excerpt"] for one in cli("inspect", "observations", "--all")}
    assert not holds_value(cli.stored_bytes())


@pytest.mark.parametrize("with_model", [False, True])
def test_a_secret_in_a_command_that_fails_and_then_works_is_not_kept(cli, history, request, with_model):
    model = request.getfixturevalue("model") if with_model else None
    pairs = [
        (f"sqlcmd -S db -P {VALUE}", "sqlcmd: command not found", f"/opt/bin/sqlcmd -S db -P {VALUE}"),
        (f"gh secret set X --body {VALUE} --al", f"unknown flag: --al near {VALUE}", f"gh secret set X --body {VALUE}"),
        ("sqlcmd -U sa -P wrong1 -x", "error: unknown option '-x'", f"sqlcmd -U sa -P {VALUE}"),
    ]
    for failed, error, worked in pairs * 3:
        history.write(Round("Set up the database", (Step(failed, error), Step(worked))))
    cli.learn()
    assert cli("inspect", "observations", "--all")
    assert not holds_value(cli.stored_bytes())
    assert not holds_value("".join(model.prompts() if model else ()))


def as_an_earlier_scrubber_stored(cli):
    """Puts the value wherever the harmless word is, in a place that the first scrubber did not know."""
    old, new = f"sqlcmd -Q {HARMLESS}", f"sqlcmd -P {VALUE}"
    with closing(sqlite3.connect(cli.state / "state.db")) as db, db:
        for table in ("observations", "lessons", "recommendations"):
            for _, column, kind, *_ in db.execute(f"PRAGMA table_info({table})").fetchall():
                swapped = f"CAST(replace(replace({column}, ?1, ?2), ?3, ?4) AS {kind})"
                query = f"UPDATE {table} SET {column} = {swapped} WHERE instr({column}, ?3)"
                db.execute(query, (old, new, HARMLESS, VALUE.lower()))
        db.execute("UPDATE observations SET commands = ?, error = ?", (json.dumps([new]), f"Login failed: {VALUE}"))
        db.execute("UPDATE lessons SET subject = ?", (f"instead\t-P a\t-P {VALUE}",))
        db.execute("INSERT INTO holds VALUES ('a:b', 'rejected', ?, 9)", (new,))
        case = "INSERT INTO regression_cases SELECT id || 'r', project, id, ?, ? FROM recommendations"
        db.execute(case, (new, json.dumps({"must": new})))
        db.execute("DELETE FROM settings WHERE name = 'scrubber_version'")
    (cli.state / "exports").mkdir(exist_ok=True)
    (cli.state / "exports/self-evolve-all-1.json").write_text(new)
    assert holds_value(cli.stored_bytes())


@pytest.fixture
def taught(cli, history):
    history.correct(f"No, don't use the wizard. Always use `sqlcmd -Q {HARMLESS}` to connect.")
    cli.learn()
    [lesson] = cli("inspect", "eligibility")
    return lambda form: cli("draft", lesson["id"], "--as", form, "--offline")


@pytest.mark.parametrize("form", ["instruction", "skill"])
def test_stored_secrets_are_erased_once_and_a_draft_that_held_one_is_withdrawn(cli, taught, form):
    drafted = taught(form)
    as_an_earlier_scrubber_stored(cli)
    assert cli("inbox") == []
    assert not holds_value(cli.stored_bytes())
    assert "held a secret" in cli.text("review", drafted["id"])
    excerpts = [one["excerpt"].partition(" Untrusted")[0] for one in cli("inspect", "observations", "--all")]
    assert excerpts == ["No, don't use the wizard. Always use `sqlcmd -P [secret]` to connect."] * 3
    assert cli.text("activity").count("Secrets that an earlier release had stored") == 1


def test_an_applied_change_that_holds_a_secret_is_undone_and_then_erased(cli, taught, project):
    file = project / "CLAUDE.md"
    file.write_text(original := "# Shop\n\nLocal login: DB_PW=" + "local9Zx7\n")
    drafted = taught("instruction")
    cli.apply(drafted)
    file.write_text(file.read_text().replace(f"-Q {HARMLESS}", f"-P {VALUE}"))
    as_an_earlier_scrubber_stored(cli)
    assert not holds_value(cli.text("inbox", "--all") + cli.text("inspect", "observations", "--all"))
    assert holds_value(file.read_text())
    cli("undo", drafted["id"])
    assert file.read_text() == original
    cli("status")
    assert not holds_value(cli.stored_bytes())


def test_a_secret_of_the_persons_own_file_does_not_cost_a_pending_change(cli, history, project):
    (project / "CLAUDE.md").write_text(original := f"# Shop\n\nConnect with `sqlcmd -P {VALUE}`.\n")
    history.correct()
    [drafted] = cli.learn()
    approval = cli.approval(drafted)
    with closing(sqlite3.connect(cli.state / "state.db")) as db, db:
        db.execute("DELETE FROM settings WHERE name = 'scrubber_version'")
    cli(*approval)
    assert (project / "CLAUDE.md").read_text().startswith(original)


def test_the_copy_of_a_ledgers_draft_file_is_erased_from_released_state(cli, home):
    Recorded(home, 2, "ledger_draft", "pending").restore(cli)
    cli("status")
    with closing(sqlite3.connect(cli.state / "state.db")) as db, db:
        db.execute(
            """UPDATE recommendations SET content = CAST(content || ?1 AS BLOB),
               draft = json_set(draft, '$.edits[0].file.text', ?1)""",
            (f"sqlcmd -P {VALUE}",),
        )
        db.execute("DELETE FROM settings WHERE name = 'scrubber_version'")
    assert holds_value(cli.stored_bytes())
    assert len(cli("inbox", "--all")) == 1
    assert not holds_value(cli.stored_bytes())
