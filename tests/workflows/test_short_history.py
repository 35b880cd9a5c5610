"""`learn` says why there was little to read, and names only what can be the cause."""

import os
import time

import pytest

from self_evolve.hosts.common.history.sample import iso_time
from tests.support.host_drivers import write
from tests.support.product import DAY

HEADLESS_ON = "self-evolve headless on"


def test_with_only_headless_sessions_the_next_step_is_to_count_them(cli, history):
    history.correct(headless=True)

    assert cli.text("learn").strip().endswith(HEADLESS_ON)
    assert cli("learn")["short_history"]["next_step"] == cli("status")["next_step"] == HEADLESS_ON
    assert "a person typed them" in cli("status")["reason"]
    cli("work")
    assert cli("status")["next_step"] == HEADLESS_ON

    cli("headless", "on")
    learned = cli("learn")
    assert (len(learned["recommendations"]), learned["short_history"]) == (1, {"reasons": [], "next_step": None})


def test_some_headless_sessions_are_named_once_and_change_no_next_step(cli, history):
    history.correct(headless=True)
    history.write("Add a cart")

    assert cli.text("learn").count("6 of the turns are from headless runs") == 1
    assert HEADLESS_ON not in (cli("learn")["short_history"]["next_step"], cli("status")["next_step"])


@pytest.mark.parametrize(
    ("setting", "used_for_days", "since", "said"),
    [
        (None, 200, "all", "after 30 days"),
        (None, None, "all", "after 30 days"),
        ("long", 200, "all", "after 30 days"),
        (14, 200, "30d", "after 14 days"),
        (60, 200, "all", "after 60 days"),
        (None, 200, "30d", None),
        (None, 12, "all", None),
        (365, 200, "all", None),
        (365, None, "all", None),
    ],
)
def test_claude_codes_clean_up_is_named_where_it_can_be_the_cause(
    cli, history, home, setting, used_for_days, since, said
):
    history.write("Add a cart")
    write(home / ".claude/settings.json", {"cleanupPeriodDays": setting} if setting else {})
    if used_for_days:
        write(home / ".claude.json", {"firstStartTime": iso_time(time.time() - used_for_days * DAY)})

    reasons = cli("learn", "--since", since)["short_history"]["reasons"]

    assert [said in reason for reason in reasons] == ([True] if said else [])
    assert ("cleanupPeriodDays" in cli.text("learn", "--since", since)) == bool(said)


def test_the_clean_up_is_not_named_for_another_hosts_history(cli, history):
    history.write("Add a cart", host="codex")

    assert cli("learn", "--since", "all")["short_history"]["reasons"] == []


def test_the_clean_up_is_not_named_where_old_transcripts_remain(cli, history):
    long_ago = time.time() - 90 * DAY
    os.utime(history.write("Add a cart", started=long_ago), (long_ago, long_ago))
    history.write("Add a till")

    assert cli("learn", "--since", "all")["short_history"]["reasons"] == []


def test_a_long_history_needs_no_explanation(cli, history):
    history.write(*(f"Add feature number {number}" for number in range(200)))

    assert cli("learn", "--since", "all")["short_history"]["reasons"] == []
