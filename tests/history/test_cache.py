from contextlib import suppress

import pytest

from self_evolve.control.off_periods import OffPeriods
from self_evolve.history import cache
from self_evolve.history.exchanges import exchanges
from self_evolve.hosts.common.history.events import Context, Turn
from self_evolve.hosts.common.history.protocol import Source

FIRST, SECOND, THIRD = (Source("claude", name, "", "", 0) for name in "abc")


def session(turns):
    events = [Context("s", "/shop"), *(Turn(str(n), 1, f"{n} " + "word " * 200) for n in range(turns))]
    return list(exchanges("claude", events, lambda _: ("shop", OffPeriods())))


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 10_000)
    return cache.ExchangeCache()


def test_what_fits_is_passed_on_and_kept(small):
    assert list(small.fill(FIRST, session(2))) == small.of(FIRST) == session(2)


def test_a_history_that_does_not_fit_is_passed_on_whole_and_none_of_it_is_kept(small):
    for source, turns in ((FIRST, 2), (SECOND, 20), (THIRD, 1)):
        assert list(small.fill(source, session(turns))) == session(turns)
    assert [small.of(source) for source in (FIRST, SECOND, THIRD)] == [None] * 3


def test_a_source_that_breaks_off_is_not_kept(small):
    def broken():
        yield from session(1)
        raise OSError

    with suppress(OSError):
        list(small.fill(FIRST, broken()))
    assert small.of(FIRST) is None
