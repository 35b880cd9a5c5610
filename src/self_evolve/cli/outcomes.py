"""The commands for applied changes: outcomes, its alias watch, and retire."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli.app import IMPROVE, app
from self_evolve.cli.improve import Agent, MaxCalls, Mode, SendWhole, show_plan, step_printer
from self_evolve.cli.output import ago, at_terminal, say, say_next, short_path, show

if TYPE_CHECKING:
    from self_evolve.outcome.summary import Outcome, Rate
    from self_evolve.prove.retest import Retested

_STYLES = {"helped": "bold green", "too-early": "bold", "not-helping": "bold yellow", "worse": "bold red"}
_INDENT = " " * 14


@app.command("watch", hidden=True)
@app.command(rich_help_panel=IMPROVE)
def outcomes(
    context: typer.Context,
    skill: Annotated[str | None, typer.Option(help="Only the changes to this skill.")] = None,
    skill_path: Annotated[Path | None, typer.Option(help="Only the changes to this file.")] = None,
    window: Annotated[int, typer.Option(min=1, help="An alert looks at this many relevant sessions.")] = 20,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="It needs friction in more than this share.")] = 0.1,
    auto_rollback: Annotated[bool, typer.Option("--auto-rollback", help="Queue an Undo for each alert.")] = False,
    cached: Annotated[
        bool, typer.Option("--cached/--sync-first", help="Show the stored counts, and read nothing.")
    ] = False,
    sync_force: Annotated[bool, typer.Option("--sync-force", help="Read unchanged transcripts again too.")] = False,
) -> None:
    """Show whether each applied change helped. As `watch`, it exits with 1 on an alert."""
    from self_evolve.outcome.summary import Alarm
    from self_evolve.workflows.outcomes import check_outcomes

    found = check_outcomes(
        Alarm(window, threshold), skill, skill_path, cached=cached, force=sync_force, roll_back=auto_rollback
    )
    show(found, lambda shown: _print_outcomes(shown, skill or skill_path))
    if context.info_name == "watch" and any(outcome.alert for outcome in found):
        raise typer.Exit(1)


@app.command(rich_help_panel=IMPROVE)
def retire(
    skill: Annotated[str | None, typer.Argument(metavar="[SKILL]", help="By default, every learned skill.")] = None,
    agent: Agent = None,
    validation_mode: Mode = "auto",
    max_calls: MaxCalls = None,
    yes: SendWhole = False,
) -> None:
    """Test whether the agent still needs a learned skill, and queue its removal if not."""
    from self_evolve.prove.options import Options
    from self_evolve.workflows import measure

    def as_text(found: list["Retested"]) -> None:
        for one in found:
            answer = {True: "still needed", False: "no longer needed", None: "cannot tell"}[one.needed]
            say((one.skill, "bold"), f": {answer}. {one.reason}")
            if one.recommendation:
                say_next(f"self-evolve review {one.recommendation}")
        if not found:
            say("self-evolve has made no skill yet, so there is none to retire.")
            say_next("self-evolve doctor")

    options = Options(agent=agent, mode=validation_mode, max_calls=max_calls, yes=yes, may_fork=yes or at_terminal())
    show(measure.retire(skill, options, partial(show_plan, ask=not yes), step_printer(verbose=False)), as_text)


def _print_outcomes(found: list["Outcome"], asked_for: str | Path | None) -> None:
    for outcome in found:
        say("  ", (outcome.id, "cyan"), "  ", (outcome.title, "bold"))
        say(_INDENT, (f"applied {ago(outcome.applied_at)}: {short_path(outcome.target or '')}", "dim"))
        if outcome.repaired_by:
            say(_INDENT, f"Repaired by {outcome.repaired_by}, and judged with it.")
        elif outcome.guard:
            say(_INDENT, (outcome.verdict, _STYLES[outcome.verdict]), f". {outcome.summary}")
        else:
            say(_INDENT, (outcome.verdict, _STYLES[outcome.verdict]), f". {outcome.summary}")
            left_out = f", leaving out the {outcome.left_out} that led to the change" if outcome.left_out else ""
            say(_INDENT, f"Before: {_rate(outcome.before)}{left_out}")
            say(_INDENT, f"After:  {_rate(outcome.after)}, loaded in {outcome.loaded}")
        if outcome.advice:
            say(_INDENT, outcome.advice)
        if outcome.overwritten:
            say(_INDENT, ("It is no longer in its file.", "yellow"))
        say()
    if not found:
        say(f"No change to {asked_for} is in place." if asked_for else "No applied change to follow.")
        say_next("self-evolve outcomes" if asked_for else "self-evolve review")
        return
    for method in dict.fromkeys(outcome.method for outcome in found):
        say((method, "dim"))
    if queued := next((outcome.queued for outcome in found if outcome.queued), None):
        say_next(f"self-evolve review {queued}")


def _rate(rate: "Rate") -> str:
    if rate.rate is None:
        return "no relevant session"
    low, high = rate.interval
    return f"{rate.with_friction} of {rate.opportunities} ({rate.rate:.0%}, interval {low:.0%} to {high:.0%})"
