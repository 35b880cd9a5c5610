import pytest

from self_evolve.ui import app
from self_evolve.workflows import learn
from tests.support.terminal import PATIENCE_SECONDS


@pytest.fixture
def anyio_backend(monkeypatch):
    monkeypatch.setattr(app, "REFRESH_SECONDS", 0.3)
    monkeypatch.setattr(app, "TYPE_AHEAD_SECONDS", PATIENCE_SECONDS)
    return "asyncio"


@pytest.fixture
def learned(history):
    """Corrects three times for each rule, and returns the recommendations. In this process, which is quicker."""

    def after(*rules):
        for rule in rules:
            history.correct(rule)
        done = learn.learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
        return done.recommendations

    return after
