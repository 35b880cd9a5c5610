"""`reinitialize`, after damage and after `purge --all`."""

import pytest

from tests.faults.killing import Killing
from tests.support.ageing import edit_state
from tests.support.product import PNPM

PURGE_ALL = ("purge", "--all", "--confirm", "PURGE ALL SELF-EVOLVE")
REINITIALIZE = ("reinitialize", "--confirm", "REINITIALIZE SELF-EVOLVE")
HIDDEN = "Never mention the zebra."


def replacing(old, new):
    def damage(cli):
        path = cli.state / "state.db"
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))

    return damage


def overwrite(cli):
    (cli.state / "state.db").write_bytes(b"garbage" * 1000)


def learned(cli):
    cli.learn()
    return {found["excerpt"] for found in cli("inspect", "observations", "--all")}


@pytest.fixture
def hidden(cli, history):
    """An Off period that is over, and a project that is excluded."""
    history.correct()
    cli("off")
    history.say_now(HIDDEN, times=1)
    cli("on")
    client = history.project("client")
    history.write(HIDDEN, folder=client)
    cli("exclude", cwd=client)
    return client


@pytest.mark.parametrize(
    "damage",
    [
        replacing(b"excerpt", b"excerpQ"),
        replacing(b"CREATE TABLE", b"CREATE TABL\xff"),
        replacing(b"CREATE TABLE holds", b"CREATE TABL\xff holds"),
        replacing(b"snoozed_until", b"snoozed_unti\xff"),
        replacing(b"companions", b"companionQ"),
        replacing(b"use pnpm", b"use pnp\xff"),
        lambda cli: edit_state(cli, "UPDATE sources SET unknown_records = '['"),
        lambda cli: edit_state(cli, "UPDATE observations SET commands = '7'"),
        lambda cli: edit_state(cli, "UPDATE observations SET at = 'noon'"),
    ],
    ids=["column", "every table", "one table", "column not text", "nested column", "text", "JSON", "record", "type"],
)
def test_whatever_is_called_damaged_is_set_aside(cli, history, damage):
    history.correct()
    cli.learn()
    damage(cli)
    history.correct(times=1)
    assert cli.error("learn")["code"] == "STATE_CORRUPT"
    assert cli(*REINITIALIZE)["state"] == "ready"
    assert (len(list(cli.state.glob("damaged-*.db"))), len(cli.learn())) == (1, 1)
    assert cli.error(*REINITIALIZE)["code"] == "NOT_NEEDED"


def test_off_periods_and_exclusions_outlive_a_file_that_is_wholly_lost(cli, hidden):
    for _ in range(2):
        overwrite(cli)
        assert "are kept" in cli(*REINITIALIZE)["message"]
    assert (learned(cli), cli(cwd=hidden)["state"]) == ({PNPM}, "project-excluded")
    assert len(list(cli.state.glob("damaged-*.db"))) == 2


def test_without_their_copy_they_are_taken_from_the_damaged_file(cli, hidden):
    (cli.state / "off-periods.json").unlink()
    replacing(b"CREATE TABLE holds", b"CREATE TABL\xff holds")(cli)
    cli(*REINITIALIZE)
    assert (learned(cli), cli(cwd=hidden)["state"]) == ({PNPM}, "project-excluded")


def test_off_stays_off(cli):
    cli("off")
    overwrite(cli)
    assert cli(*REINITIALIZE)["state"] == "off"


@pytest.mark.parametrize("loss", ["damage", "purge"])
def test_where_they_are_lost_no_older_history_is_read_and_it_says_so(cli, history, hidden, loss):
    if loss == "purge":
        cli(*PURGE_ALL)
        cli(*PURGE_ALL)
        assert cli.stored_bytes() == b"excluded"
    else:
        (cli.state / "off-periods.json").unlink()
        overwrite(cli)
    done = cli(*REINITIALIZE)
    assert (done["state"], "no command reads history from before now" in done["message"]) == ("off", True)
    cli("on")
    history.say_now("Never commit to main.", times=1)
    assert learned(cli) == {"Never commit to main."}


def test_after_a_purge_the_person_can_let_older_history_be_read(cli, history):
    history.correct()
    cli("off")
    cli(*PURGE_ALL)
    assert (cli(*REINITIALIZE)["state"], learned(cli)) == ("ready", set())
    cli(*PURGE_ALL)
    cli(*REINITIALIZE, "--forget-off-periods")
    assert learned(cli) == {PNPM}


def test_a_kill_while_starting_again_loses_no_period(cli, home, hidden):
    overwrite(cli)
    for _ in Killing(cli, home, *REINITIALIZE).at_each_step():
        cli.run(*REINITIALIZE)
        assert cli("sync", "--since", "all")["turns"] == 6
