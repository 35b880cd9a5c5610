"""Sessions that follow an Apply, for the tests of what becomes of a change."""

import time

import pytest

from self_evolve.hosts.common.history import sample
from self_evolve.hosts.common.history.sample import Round, Step
from tests.support.product import PNPM

PACKAGES = ["zod", "lodash", "dayjs", "axios", "chalk", "uuid", "yaml"]


class Days:
    """Sessions that happen now, one after another, in which the agent is asked for a package."""

    def __init__(self, history):
        self.history, self.count = history, 0

    def _write(self, times, command, *corrections, skill="", request="Add {} as a dependency", **options):
        for _ in range(times):
            package = f"{PACKAGES[self.count % len(PACKAGES)]}{self.count}"
            self.count += 1
            task = Round(request.format(package), (Step(command.format(package)),), skill=skill)
            time.sleep(0.005)
            self.history.write(task, *corrections, **{"started": time.time(), **options})
            time.sleep(0.005)

    def corrected(self, times=3, saying=PNPM, **options):
        self._write(times, "npm install {}", saying, **options)

    def clean(self, times, **options):
        self._write(times, "pnpm add {}", **options)

    def elsewhere(self, times, **options):
        self._write(times, "cat {}.txt", request="Explain what {} means", **options)


@pytest.fixture
def days(history, monkeypatch):
    monkeypatch.setattr(sample, "SECONDS_PER_ROUND", 0.002)
    return Days(history)
