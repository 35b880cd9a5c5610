"""The commands for stored data: retention, export, purge and reinitialize."""

from datetime import datetime
from typing import Annotated, Literal, cast, get_args

import typer

from self_evolve.cli import values
from self_evolve.cli.app import DATA, app
from self_evolve.cli.arguments import Confirm, MoreWords
from self_evolve.cli.output import say, show
from self_evolve.cli.printing import show_change
from self_evolve.errors import Problem
from self_evolve.text.sentences import counted

_LONGEST = 100_000


@app.command(rich_help_panel=DATA)
def retention(
    evidence_days: Annotated[
        int | None, typer.Option(min=0, max=_LONGEST, help="Quotes, and the record of each turn.")
    ] = None,
    lesson_days: Annotated[int | None, typer.Option(min=0, max=_LONGEST, help="After it last came up.")] = None,
    decision_days: Annotated[int | None, typer.Option(min=0, max=_LONGEST, help="Decisions and activity.")] = None,
    export_hours: Annotated[int | None, typer.Option(min=0, max=_LONGEST, help="Exported files.")] = None,
) -> None:
    """Show or set how long things are kept. A shorter time takes effect at once."""
    from self_evolve.workflows import preferences

    def as_text(kept: dict[str, int]) -> None:
        say(f"Evidence: {counted(kept['evidence_days'], 'day')}")
        say(f"Lessons: {counted(kept['lesson_days'], 'day')} after they last came up")
        say(f"Decided recommendations and activity: {counted(kept['decision_days'], 'day')}")
        say(f"Exports: {counted(kept['export_hours'], 'hour')}")

    given = {
        "evidence_days": evidence_days,
        "lesson_days": lesson_days,
        "decision_days": decision_days,
        "export_hours": export_hours,
    }
    show(preferences.retention(**{name: value for name, value in given.items() if value is not None}), as_text)


@app.command(rich_help_panel=DATA)
def export(
    scope: Annotated[
        Literal["observations", "proposals", "global-recommendations", "project", "all"], typer.Argument()
    ] = "project",
) -> None:
    """Write stored data to a private JSON file in the state folder."""
    from self_evolve.workflows.data import export as workflow

    def as_text(done: workflow.Exported) -> None:
        cut = f", at most {workflow.MOST_ITEMS:,} of each kind" if done.truncated else ""
        say(f"Wrote {counted(done.items, 'item')}{cut} to {done.path}")
        say(f"The first run after {datetime.fromisoformat(done.expires).astimezone():%Y-%m-%d %H:%M} deletes it.")

    show(workflow.export(scope), as_text)


@app.command(rich_help_panel=DATA)
def purge(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SCOPE",
            help="For this project: observations, project-evidence, proposals or project. "
            "Else global-recommendations, or global-recommendation ID.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Delete everything, and stop until `reinitialize`.")
    ] = False,
    confirm: Confirm = None,
) -> None:
    """Delete stored data for good. Skill files are never touched."""
    from self_evolve.workflows.data import purge as workflow

    def as_text(done: workflow.Purged) -> None:
        say(
            f"Deleted {counted(done.observations, 'observation')} "
            f"and {counted(done.recommendations, 'recommendation')}."
        )
        if done.kept_in_place:
            say(f"Kept what Undo needs for {counted(done.kept_in_place, 'applied change')}. Undo, then purge again.")

    if everything:
        values.require_phrase(confirm, words or [], values.PURGE_ALL, "purge", "--all")
        workflow.purge_all()
        return show_change("All data is deleted. Applied skills stay as they are, and can no longer be undone here.")
    scope, *rest = words or [""]
    if scope not in get_args(workflow.Scope) or len(list(filter(None, rest))) != (scope == "global-recommendation"):
        raise Problem(
            "INVALID_FLAG", "Say what to purge.", "self-evolve purge --help", consequence="Nothing was deleted."
        )
    return show(workflow.purge(cast("workflow.Scope", scope), "".join(rest)), as_text)


@app.command(rich_help_panel=DATA)
def reinitialize(
    more: MoreWords = None,
    confirm: Confirm = None,
    forget_off_periods: Annotated[
        bool, typer.Option("--forget-off-periods", help="Let `learn` read what was Off or excluded before.")
    ] = False,
) -> None:
    """Start again with the defaults, after `purge --all` or damage to the state."""
    from self_evolve.workflows.data import reinitialize as workflow

    values.require_phrase(confirm, more or [], values.REINITIALIZE, "reinitialize")
    done = workflow.reinitialize(forget_off_periods=forget_off_periods)
    kept = f" The old state is kept as {done.set_aside[0]}." if done.set_aside else ""
    show_change(f"Started afresh. Automatic work reads nothing older.{kept} {done.note}".strip())
