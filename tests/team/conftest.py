import json
import subprocess

import pytest

from tests.support.host_drivers import write


@pytest.fixture
def teammate(project):
    """Writes a teammate's file. A lesson is its rule, or its fields."""

    def share(name, *lessons, times=2):
        usual = {"kind": "correction", "times": times, "sessions": times}
        listed = [usual | (one if isinstance(one, dict) else {"rule": one}) for one in lessons]
        path = project / f".self-evolve/team/{name}.json"
        write(path, json.dumps({"format": 1, "lessons": listed}))
        return path

    return share


@pytest.fixture
def git(project):
    """Runs git in the project, which becomes a real repository with one commit on `main`."""

    def run(*arguments):
        who = ["-c", "user.name=Me", "-c", "user.email=me@example.org"]
        subprocess.run(["git", *who, *arguments], cwd=project, check=True, capture_output=True)

    run("init", "-b", "main")
    run("commit", "--allow-empty", "-m", "Start")
    return run


@pytest.fixture(autouse=True)
def in_the_project(home, project, monkeypatch):
    (home / ".claude").mkdir(exist_ok=True)
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "me@example.org")
    monkeypatch.chdir(project)
