"""Kills a command at every one of its steps in turn, each time from the same start."""

import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

from tests.support.faults import empty
from tests.support.product import snapshot


class Killing:
    """Making one runs the command to its end, so that a test can look at the whole result first."""

    def __init__(self, cli, home, *command, **options):
        self._run = lambda **more: cli.run(*command, **options, **more)
        self._home, self._start = home, home.with_name(f"start-{command[0]}")
        shutil.copytree(home, self._start, symlinks=True)
        cli(*command, **options)

    def at_each_step(self):
        """Yields after each kill. It ends with a run that had no step left to die at."""
        for step in count(1):
            empty(self._home)
            shutil.copytree(self._start, self._home, symlinks=True, dirs_exist_ok=True)
            done = self._run(fault=["kill_at_step", step])
            if done.returncode != -signal.SIGKILL:
                assert done.returncode == 0, done.stderr
                return
            yield step


def files_outside_state(cli, home):
    return {path: content for path, content in snapshot(home).items() if not path.is_relative_to(cli.state)}


def rows(cli, query):
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        return db.execute(query).fetchall()
