import subprocess

import pytest

from self_evolve.workflows.doctor import doctor
from tests.support.host_drivers import write


@pytest.fixture
def audit(project, monkeypatch):
    """Writes files in a real repository, and returns the findings of `doctor` there."""
    subprocess.run(["git", "init", "-q", "--template="], cwd=project, check=True)
    monkeypatch.chdir(project)

    def run(files=None, **options):
        for name, content in (files or {}).items():
            write(project / name, content)
        return doctor(**options).findings

    return run


@pytest.fixture
def codes(audit, project):
    """The findings, each as its code, file and line."""

    def run(files=None, **options):
        return [(one.code, one.path.removeprefix(f"{project}/"), one.line) for one in audit(files, **options)]

    return run
