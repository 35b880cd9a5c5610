"""Keeps every test out of the real home, marks the slow ones, and turns skips into failures in CI."""

import os
import signal
from pathlib import Path

import pytest

from self_evolve.hosts.names import HOSTS

pytest_plugins = ["tests.support.real_hosts", "tests.support.product", "tests.support.days"]

IN_CI = bool(os.environ.get("CI"))
SHARED = os.environ.get("SELF_EVOLVE_SHARED")
KEPT_VARIABLES = {"PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER"}
HOST_PROGRAMS = tuple(HOSTS)
SLOW_FIXTURES = {"cli", "real_hosts"}

# A run that a shell started in the background ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _path_without_hosts(folder):
    """The search path, minus any coding agent that the developer has installed and logged in to."""
    entries = []
    for number, entry in enumerate(map(Path, os.environ["PATH"].split(os.pathsep))):
        if any((entry / name).exists() for name in HOST_PROGRAMS):
            stand_in = folder / str(number)
            stand_in.mkdir()
            for program in entry.iterdir():
                if program.name not in HOST_PROGRAMS:
                    (stand_in / program.name).symlink_to(program)
            entry = stand_in
        entries.append(str(entry))
    return os.pathsep.join(entries)


@pytest.fixture(scope="session")
def clean_path(tmp_path_factory):
    return _path_without_hosts(tmp_path_factory.mktemp("path"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, clean_path):
    """A scratch home and working directory, and an environment that holds nothing of the developer's."""
    for name in set(os.environ) - KEPT_VARIABLES:
        monkeypatch.delenv(name)
    scratch = tmp_path / "home"
    scratch.mkdir()
    for name, value in {"HOME": scratch, "USERPROFILE": scratch, "PATH": clean_path, "LANG": "C.UTF-8"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(scratch)
    return scratch


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party reference data, for tests marked `shared`."""
    assert SHARED, "Set SELF_EVOLVE_SHARED to the folder of reference data."
    return Path(SHARED).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """It runs first, so that `-m` sees the marks."""
    for item in items:
        if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr[2]}"
    return report
