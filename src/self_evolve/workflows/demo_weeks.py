"""The demo's home after some weeks of use, so that each screen of the control center has something to show."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from self_evolve.control.limits import DAY
from self_evolve.hosts.registry import HOSTS
from self_evolve.hosts.sample import Conversation, Round
from self_evolve.workflows import decide, learn, work
from self_evolve.workflows.demo import sample_home, write_session
from self_evolve.workflows.editor import editor_command
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.review import review

_DAYS = 56
_APPLIED_DAYS_AGO = 25
_TASKS = (
    "Add a coupon field to the cart",
    "Why is the search page slow?",
    "Write a test for the tax rounding",
    "Show the stock level on the product page",
    "Split the order service",
    "Translate the receipt into French",
    "Paginate the admin list",
    "Log failed payments",
    "Add an index on the orders table",
    "Explain the shipping rules",
    "Make the header sticky",
)
_APPLIED, _REJECTED = "Never push to main.", "Always add a changelog entry."
# What was said, and on which days ago.
_CORRECTIONS = {
    _APPLIED: (56, 54, 52, 50, 48, 44, 42, 40, 38, 36, 32, 30, 28),
    _REJECTED: (54, 46, 34),
    "Always run the linter before you commit.": (50, 36, 20),
    "Don't mock the database in tests.": (22, 4),
    "Never log card numbers.": (2,),
}


@contextmanager
def lived_in_home() -> Iterator[Path]:
    """Everything in it but the dates is the product's own work on the made-up history."""
    program, *options = editor_command()
    editor = shlex.join([shutil.which(program) or program, *options])
    with sample_home() as home:
        os.environ["EDITOR"] = editor
        _write_weeks(home)
        work.work()
        learn.learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
        by_title = {item.title: item.id for item in inbox()}
        decide.reject(by_title[_REJECTED], "The release script writes it.")
        shown = review(by_title[_APPLIED])
        assert shown is not None
        decide.approve(shown.id, shown.approve)
        yield home


def _write_weeks(home: Path) -> None:
    tasks = cycle(_TASKS)
    for days_ago, host in zip(range(_DAYS, 0, -2), cycle(HOSTS)):
        rounds = [Round(next(tasks)) for _ in range(7)]
        rounds += [Round(said) for said, days in _CORRECTIONS.items() if days_ago in days]
        started = time.time() - days_ago * DAY
        write_session(host, home, Conversation(f"week-{days_ago}", str(Path.cwd()), started, tuple(rounds)))
