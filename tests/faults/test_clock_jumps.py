"""Commands that run under a wrong clock."""

import time

import pytest

from tests.support.ageing import edit_state
from tests.support.product import DAY, PNPM

YEAR = 365 * DAY
HIDDEN = "Never mention the zebra."


def shifted(seconds):
    return {"fault": ("shift_clock", seconds)} if seconds else {}


def excerpts(cli):
    return [found["excerpt"] for found in cli("inspect", "observations", "--all")]


def say(history, text):
    time.sleep(0.03)  # The uptime is counted in hundredths of a second.
    history.say_now(text, times=1)
    time.sleep(0.03)


@pytest.mark.parametrize(
    ("switches", "is_set_up", "first", "second"),
    [
        *[(("off", "on"), True, *shifts) for shifts in [(DAY, 0), (0, -DAY), (0, YEAR), (-YEAR, 0), (DAY, DAY)]],
        *[(("off", "on"), False, *shifts) for shifts in [(DAY, 0), (0, -DAY), (DAY, DAY), (-DAY, -DAY)]],
        *[(("exclude", "include"), True, *shifts) for shifts in [(DAY, 0), (0, -DAY), (0, YEAR)]],
    ],
)
def test_a_period_hides_its_own_activity_and_no_other(cli, history, project, switches, is_set_up, first, second):
    history.write("Never commit to main.")
    if is_set_up:
        cli("work")
    cli(switches[0], cwd=project, **shifted(first))
    say(history, HIDDEN)
    cli(switches[1], cwd=project, **shifted(second))
    say(history, PNPM)
    assert cli("work")["observations"] == 1
    cli.learn()
    assert sorted(excerpts(cli)) == ["Never commit to main.", PNPM]
    assert cli(cwd=project)["state"] == "ready"


def test_off_and_on_work_again_after_an_on_that_was_a_year_ahead(cli, history):
    cli("off")
    cli("on", **shifted(YEAR))
    cli("off")
    cli("on")
    say(history, PNPM)
    cli.learn()
    assert excerpts(cli) == [PNPM]


@pytest.mark.parametrize("shift", [YEAR, -YEAR])
def test_a_wrong_clock_neither_opens_nor_widens_an_off_period(cli, history, shift):
    history.write(PNPM)
    cli("off")
    say(history, HIDDEN)
    cli("sync", "--since", "all", **shifted(shift))
    cli("on")
    cli("learn", "--since", "all", **shifted(shift))
    cli.learn()
    assert excerpts(cli) == [PNPM]


@pytest.mark.parametrize("shift", [YEAR, -20 * YEAR])
def test_a_first_run_under_a_wrong_clock_sets_the_boundary_at_the_right_time(cli, history, shift):
    history.write(HIDDEN)
    cli("work", **shifted(shift))
    say(history, PNPM)
    assert (cli("work")["observations"], excerpts(cli), cli()["state"]) == (1, [PNPM], "ready")


def test_a_clock_that_is_behind_does_not_let_work_read_older_history(cli, history):
    history.write(HIDDEN)
    cli("work")
    cli("work", **shifted(-YEAR))
    cli("work")
    assert excerpts(cli) == []


def test_status_names_stored_times_that_lie_in_the_future_and_on_brings_them_back(cli, history):
    cli("off")
    cli("on")
    edit_state(
        cli,
        f"UPDATE blind_periods SET ended = ended + {YEAR}",
        f"UPDATE settings SET value = '{time.time() + YEAR}' WHERE name IN ('boundary', 'evidence_from')",
    )
    assert (cli()["state"], cli()["next_step"]) == ("wrong-clock", "self-evolve on")
    assert cli("on")["state"] == "ready"
    history.say_now()
    assert (cli("work")["observations"], len(cli("inbox"))) == (3, 1)


def test_a_clock_that_is_ahead_deletes_nothing_until_it_has_lasted(cli, history):
    history.correct()
    before = cli.learn()
    cli("work", **shifted(YEAR))
    cli("learn", **shifted(YEAR))
    assert (cli.learn(), excerpts(cli)) == (before, [PNPM] * 3)
    cli("work", **shifted(YEAR))
    cli("work", **shifted(YEAR + DAY))
    assert excerpts(cli) == []


def test_evidence_stored_under_a_clock_that_was_behind_is_not_taken_for_old(cli, history):
    cli("work")
    history.correct()
    cli("learn", "--since", "all", **shifted(-YEAR))
    assert (len(cli.learn()), excerpts(cli)) == (1, [PNPM] * 3)


@pytest.mark.parametrize("shift", [YEAR, -YEAR])
def test_a_snooze_keeps_its_length(cli, history, shift):
    history.correct()
    [pending] = cli.learn()
    cli("snooze", pending["id"], "1d", **shifted(shift))
    assert (cli("inbox"), len(cli("inbox", **shifted(DAY + 60)))) == ([], 1)


def test_a_purge_under_a_clock_that_is_ahead_does_not_stop_automatic_work(cli, history, project):
    cli("work")
    say(history, HIDDEN)
    cli("work")
    cli("purge", "observations", cwd=project, **shifted(YEAR))
    say(history, PNPM)
    cli("work")
    assert excerpts(cli) == [PNPM]
