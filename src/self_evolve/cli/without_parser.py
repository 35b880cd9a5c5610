"""Runs the plain spellings of status, inbox, sync, learn and ui without the parser, which is slow to load."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from self_evolve.cli import values
from self_evolve.cli.output import at_terminal, progress_bar, say, say_next, show
from self_evolve.cli.printing import print_item, print_learned, print_nothing_awaits, print_status
from self_evolve.errors import Problem
from self_evolve.text.sentences import counted

if TYPE_CHECKING:
    from self_evolve.recommend.items import Item
    from self_evolve.workflows.learn import Estimate

_SET_FOR_COMPLETION = "_SELF_EVOLVE_COMPLETE"


def command_for(arguments: list[str]) -> Callable[[], None] | None:
    """Returns the command, or None for a command line that the parser has to run, explain or refuse."""
    match arguments:
        case _ if _SET_FOR_COMPLETION in os.environ:
            return None
        case [] | ["status"]:
            return status
        case ["inbox"] | ["inbox", "--all"]:
            return partial(inbox, everything="--all" in arguments)
        case ["sync"]:
            return partial(sync, values.USUAL_SINCE)
        case ["sync", "--since", since]:
            return partial(sync, since)
        case ["learn"] | ["learn", "--offline"]:
            return partial(learn, values.USUAL_SINCE, offline="--offline" in arguments)
        case ["learn", "--since", since]:
            return partial(learn, since, offline=False)
        case ["learn", "--offline", "--since", since] | ["learn", "--since", since, "--offline"]:
            return partial(learn, since, offline=True)
        case ["ui"]:
            return ui
    return None


def status() -> None:
    from self_evolve.workflows import status as workflow

    show(workflow.status(), print_status)


def inbox(*, everything: bool) -> None:
    from self_evolve.workflows import inbox as workflow

    def as_text(items: list["Item"]) -> None:
        for item in items:
            print_item(item)
        if any(item.state == "pending" for item in items):
            say_next("self-evolve review")
        else:
            print_nothing_awaits()

    show(workflow.inbox(everything=everything), as_text)


def sync(since: str, *, force: bool = False) -> None:
    from self_evolve.history.sync import Synced
    from self_evolve.workflows.sync import sync_history

    def as_text(synced: Synced) -> None:
        read = f"Read {counted(synced.turns, 'new typed turn')} in {counted(synced.sessions, 'session')}."
        say(read if synced.turns else "There are no new typed turns.")
        if synced.unreadable:
            say(f"{counted(synced.unreadable, 'transcript')} could not be read; `self-evolve health` says why.")
        say_next("self-evolve learn")

    show(sync_history(values.since(since), force=force), as_text)


def learn(since: str, *, offline: bool, max_calls: int | None = None) -> None:
    from self_evolve.cli.model_consent import agrees, offer_a_model
    from self_evolve.workflows import learn as workflow

    start = values.since(since)
    if not offline and at_terminal():
        offer_a_model()
    with progress_bar() as bar:

        def agree(estimate: "Estimate") -> bool:
            bar.hide()
            return agrees(estimate)

        learned = workflow.learn(start, offline=offline, max_calls=max_calls, progress=bar, agree=agree)
    show(learned, lambda result: print_learned(result, start))


def ui(theme: str | None = None, *, is_sample: bool = False) -> None:
    from self_evolve.ui.start import open_control_center

    if not at_terminal() or os.environ.get("TERM") == "dumb":
        raise Problem(
            "NEEDS_TERMINAL",
            "The control center needs a terminal, and has no JSON of its own.",
            "Run it in a terminal, or use: self-evolve status, inbox, review and activity.",
        )
    if code := open_control_center(theme, is_sample=is_sample):
        raise SystemExit(code)
