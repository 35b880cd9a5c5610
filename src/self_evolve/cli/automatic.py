"""The commands for automatic work: work, on, off, include, exclude, budget, kill-switch and reset-breaker."""

from typing import Annotated, Any, Literal

import typer

from self_evolve.cli import values
from self_evolve.cli.app import AUTOMATIC, app
from self_evolve.cli.arguments import Confirm, MoreWords
from self_evolve.cli.output import say, short_path, show
from self_evolve.cli.printing import show_change

Switch = Annotated[Literal["on", "off"], typer.Argument(case_sensitive=False)]

_OFF = (
    "Nothing from this period will ever be read, even by `learn`. Your data and recommendations stay, and Apply still "
    "works. Once you are On again, earlier evidence counts only in an explicit `learn`.\n"
    "If you only want no model calls in the background, stay On and run: self-evolve budget --calls-per-hour 0"
)


@app.command(rich_help_panel=AUTOMATIC)
def work() -> None:
    """Make one quiet automatic pass over new activity. It never writes a skill."""
    from self_evolve.workflows import work as workflow

    show(workflow.work(), lambda _: None)


@app.command(rich_help_panel=AUTOMATIC)
def on() -> None:
    """Turn automatic recommendations On, with the three permissions, from now."""
    from self_evolve.workflows.switches import turn_on

    turn_on()
    show_change("Automatic recommendations are On. No file is written without your approval.")


@app.command(rich_help_panel=AUTOMATIC)
def off() -> None:
    """Turn automatic recommendations Off. Activity while Off is never read."""
    from self_evolve.workflows.switches import turn_off

    turn_off()
    show_change(f"Automatic recommendations are Off. {_OFF}")


@app.command(rich_help_panel=AUTOMATIC)
def include() -> None:
    """Learn from this project again, from now."""
    from self_evolve.workflows.switches import set_included

    root = short_path(set_included(included=True))
    show_change(f"{root} is included. Activity from while it was excluded is never read.")


@app.command(rich_help_panel=AUTOMATIC)
def exclude() -> None:
    """Stop reading this project, and stop counting its evidence."""
    from self_evolve.workflows.switches import set_included

    root = short_path(set_included(included=False))
    show_change(f"{root} is excluded. What is already stored stays; `self-evolve purge project` deletes it.")


@app.command(rich_help_panel=AUTOMATIC)
def budget(
    calls_per_hour: Annotated[int | None, typer.Option(min=0, max=10**6, help="Automatic model calls.")] = None,
    drafts_per_day: Annotated[int | None, typer.Option(min=0, max=10**6, help="Automatic drafts.")] = None,
    quiet_hours: Annotated[str | None, typer.Option(metavar="HH:MM-HH:MM|off", help="No automatic work then.")] = None,
) -> None:
    """Show what automatic work has used, and set its limits."""
    from self_evolve.workflows import preferences

    def as_text(shown: dict[str, Any]) -> None:
        say(f"Automatic model calls in the last hour: {shown['calls_used']} of {shown['calls_per_hour']}")
        say(f"Automatic drafts in the last day: {shown['drafts_used']} of {shown['drafts_per_day']}")
        say(f"Quiet hours: {shown['quiet_hours'] or 'none'}")
        stopped = "; repeated faults have stopped automatic work and Apply" if shown["breaker_open"] else ""
        say(f"Faults in the last day: {shown['faults']}{stopped}")

    hours = None if quiet_hours is None else values.quiet_hours(quiet_hours)
    given = {"calls_per_hour": calls_per_hour, "drafts_per_day": drafts_per_day, "quiet_hours": hours}
    show(preferences.budget(**{name: value for name, value in given.items() if value is not None}), as_text)


@app.command(rich_help_panel=AUTOMATIC)
def kill_switch(switch: Switch) -> None:
    """Emergency Stop: block automatic work and Apply. Reject and Undo still work."""
    from self_evolve.workflows.switches import set_emergency_stop

    set_emergency_stop(engaged=switch == "on")
    show_change(f"The stored Emergency Stop is {switch}.")


@app.command(rich_help_panel=AUTOMATIC)
def reset_breaker(more: MoreWords = None, confirm: Confirm = None) -> None:
    """Let automatic work and Apply go on after repeated faults."""
    from self_evolve.workflows import switches

    values.require_phrase(confirm, more or [], values.RESET_BREAKER, "reset-breaker")
    switches.reset_breaker()
    show_change("Automatic work and Apply are no longer held back by earlier faults.")
