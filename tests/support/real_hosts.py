"""Fixtures that drive the real hosts against a scripted model."""

import os
from contextlib import ExitStack

import pytest

from tests.support.host_drivers import DRIVERS
from tests.support.install_hosts import PROGRAMS, is_installed
from tests.support.model_server import ModelServer


class RealHosts(dict):
    """Looking a host up puts it on PATH and logs it in to a scripted model of its own, its `model`.

    The product therefore finds only the hosts that a test has used, and can call them as models.
    """

    def __init__(self, home, programs, monkeypatch, servers):
        self._home, self._programs, self._monkeypatch, self._servers = home, programs, monkeypatch, servers

    def __missing__(self, name):
        (self._programs / name).symlink_to(PROGRAMS / name)
        host = self[name] = DRIVERS[name](self._home, self._servers.enter_context(ModelServer()))
        for variable, value in host.log_in().items():
            self._monkeypatch.setenv(variable, value)
        return host


@pytest.fixture
def real_hosts(home, tmp_path, monkeypatch):
    if not is_installed():
        pytest.skip("THE REAL HOSTS ARE NOT INSTALLED. Install npm, then run: python -m tests.support.install_hosts")
    programs = tmp_path / "host-programs"
    programs.mkdir()
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    # The hosts leave files in the temporary folder.
    (tmp_path / "host-temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "host-temp"))
    with ExitStack() as servers:
        yield RealHosts(home, programs, monkeypatch, servers)


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_hosts" in getattr(item, "fixturenames", ()):
            item.add_marker("real_host")
