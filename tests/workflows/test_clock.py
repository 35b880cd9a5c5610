"""The rules for clocks, budgets and the breaker, in process."""

import time
from contextlib import closing

import pytest

from self_evolve.control import limits, settings
from self_evolve.control.clock import SETTLING, Clock, Reading
from self_evolve.store import activity
from self_evolve.store.database import in_memory

NOW, DAY = 1_800_000_000, 86400
FIRST = Clock.first(Reading(NOW, 1000, "first"))


def after(*readings):
    clock, jump = FIRST, None
    for wall, uptime, boot in readings:
        clock, jump = clock.at(Reading(NOW + wall, 1000 + uptime, boot))
    return clock.earliest - NOW, clock.latest - NOW, jump and jump.kind


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([(40 * DAY, 40 * DAY, "first")], (40 * DAY, 40 * DAY, None)),
        ([(DAY, 10, "first")], (10, DAY, "forward")),
        ([(DAY, 10, "first"), (20, 20, "first")], (20, 20, "was-ahead")),
        ([(-DAY, 10, "first")], (-DAY, 10, "back")),
        ([(-DAY, 10, "first"), (20, 20, "first")], (20, 20, "was-behind")),
        ([(DAY, -900, "second")], (100, DAY, "forward")),
        ([(DAY, 0, "second"), (DAY + SETTLING, SETTLING, "second")], (DAY + SETTLING, DAY + SETTLING, None)),
        ([(DAY, 0, "second"), (9 * DAY, 0, "third")], (DAY + 1000, 9 * DAY, "forward")),
    ],
)
def test_a_jump_is_believed_only_once_it_has_lasted(readings, expected):
    assert after(*readings) == expected


def test_entries_from_the_future_spend_no_budget_and_do_not_disable_the_breaker():
    with closing(in_memory()) as db:
        for action in ("model-call", "drafted", "fault"):
            activity.record(db, action, "", automatic=True)
        activity.record(db, "breaker", "The breaker was reset.")
        db.execute("UPDATE activity SET at = ?", (time.time() + DAY,))
        assert (limits.calls_used(db), limits.drafts_used(db), limits.recent_faults(db)) == (0, 0, 0)
        for _ in range(limits.FAULTS_TO_TRIP):
            limits.record_fault(db, "")
        assert settings.load(db).breaker_open
