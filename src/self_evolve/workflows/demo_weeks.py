"""The demo's home after some weeks of use, so that each screen of the control center has something to show."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.limits import DAY
from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from self_evolve.hosts.registry import hosts_with, sample_writer
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import transaction
from self_evolve.store.rows import save
from self_evolve.workflows import decide, learn, work
from self_evolve.workflows.demo import sample_home
from self_evolve.workflows.editor import editor_command
from self_evolve.workflows.report import report
from self_evolve.workflows.review import review
from self_evolve.workflows.state import open_state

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
_HELPS, _NEVER_LOADS = "Never push to main.", "Don't mock the database in tests."
_REJECTED = "Always add a changelog entry."
# What was said, and on which days ago.
_CORRECTIONS = {
    _HELPS: (56, 54, 52, 50, 48, 44, 42, 40, 38, 36, 32, 30, 28),
    _NEVER_LOADS: (52, 40, 30, 22, 12, 4),
    _REJECTED: (54, 46, 34),
    "Always run the linter before you commit.": (50, 36, 20),
    "Never log card numbers.": (2,),
}


@contextmanager
def lived_in_home() -> Iterator[Path]:
    """Yields a demo home with weeks of history.

    Everything in it but the dates is the product's own work on the made-up history.
    """
    program, *options = editor_command()
    editor = shlex.join([shutil.which(program) or program, *options])
    with sample_home() as home:
        os.environ["EDITOR"] = editor
        work.work()
        _write_days(home, range(_DAYS, _APPLIED_DAYS_AGO, -2))
        by_title = _learn()
        decide.reject(by_title[_REJECTED], "The release script writes it.")
        _apply_weeks_ago(by_title[_NEVER_LOADS])
        _write_days(home, range(_APPLIED_DAYS_AGO - 1, 0, -1), _apply_weeks_ago(by_title[_HELPS]))
        _learn()
        yield home


def write_sample_report(page: Path) -> str:
    """Returns the page's full path."""
    path = page.absolute()
    with lived_in_home():
        report(0, html=path)
    return str(path)


def _learn() -> dict[str, str]:
    done = learn.learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
    return {item.title: item.id for item in done.recommendations}


def _apply_weeks_ago(recommendation: str) -> str:
    """Applies the recommendation as a skill, backdates it, and returns the skill's name."""
    drafted = review(recommendation)
    shown = drafted and review(learn.draft(drafted.lesson or "", form="skill", offline=True).id)
    assert shown is not None
    target = Path(decide.approve(shown.id, shown.approve).target or "")
    then = time.time() - _APPLIED_DAYS_AGO * DAY
    os.utime(target, (then, then))
    with open_state() as db, transaction(db):
        save(db, "recommendations", replace(recommendations.find(db, shown.id), applied=then, updated=then))
        db.execute("UPDATE activity SET at = min(at, ?)", (then,))
    return target.parent.name


def _write_days(home: Path, days_ago: range, skill: str = "") -> None:
    tasks = cycle(_TASKS)
    for day, host in zip(days_ago, cycle(hosts_with("layout"))):
        rounds = [Round(next(tasks)) for _ in range(5 + day % 3)]
        rounds.append(Round("Commit this and push it", (Step("git push"),), skill=skill))
        for said in (said for said, days in _CORRECTIONS.items() if day in days):
            rounds += [*[Round("Cover the refund flow")] * (said == _NEVER_LOADS), Round(said)]
        sample_writer(host).write(
            home, Conversation(f"day-{day}", str(Path.cwd()), time.time() - day * DAY, tuple(rounds))
        )
