"""The commands for deciding: ui, inbox, review, apply, approve, reject, snooze, undo and drop."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from self_evolve.cli import completion, values, without_parser
from self_evolve.cli.app import DECIDE, app
from self_evolve.cli.arguments import AllAwaiting, Id, Ids, id_argument
from self_evolve.cli.output import at_terminal, say, show
from self_evolve.cli.printing import print_decision, print_decisions, print_nothing_awaits
from self_evolve.errors import Problem
from self_evolve.text.sentences import listed

if TYPE_CHECKING:
    from self_evolve.recommend.items import Item


@app.command(rich_help_panel=DECIDE)
def ui(
    theme: Annotated[
        Literal["dark", "light"] | None, typer.Option(help="By default dark, unless COLORFGBG says light.")
    ] = None,
) -> None:
    """Open the control center: review, decide and change the settings on one screen."""
    without_parser.ui(theme)


@app.command(rich_help_panel=DECIDE)
def inbox(
    everything: Annotated[bool, typer.Option("--all", help="Also the snoozed and decided ones.")] = False,
) -> None:
    """List the recommendations that await your decision, the best first."""
    without_parser.inbox(everything=everything)


@app.command(rich_help_panel=DECIDE)
def review(
    recommendation: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]",
            help="By default, each in turn at a terminal, and the best one elsewhere.",
            autocompletion=completion.recommendations(),
        ),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print it as the description of a pull request.")
    ] = False,
    excerpts: Annotated[bool, typer.Option("--excerpts", help="With --markdown, also quote what you typed.")] = False,
) -> None:
    """Show a recommendation's evidence, diff and cost. At a terminal, decide on it."""
    from self_evolve.cli import review as reviewing
    from self_evolve.workflows import review as workflow

    if excerpts and not markdown:
        raise Problem("INVALID_FLAG", "--excerpts goes with --markdown.", "self-evolve review --markdown --excerpts")
    shown = workflow.review(recommendation)
    if shown is None:
        show(None, lambda _: print_nothing_awaits())
    elif markdown:
        from self_evolve.cli.markdown import as_markdown

        text = as_markdown(shown, with_excerpts=excerpts)
        show({"id": shown.id, "markdown": text}, lambda _: print(text, end=""))
    elif at_terminal() and not recommendation:
        reviewing.walk_queue()
    elif at_terminal() and shown.is_open:
        reviewing.decide_at_terminal(shown)
    else:
        show(shown, reviewing.print_with_commands)


@app.command(rich_help_panel=DECIDE)
def apply(recommendation: Id) -> None:
    """Show a recommendation's diff, and write it if you say yes.

    It asks at a terminal, and writes nothing without one. A script uses `approve`.
    """
    from self_evolve.cli.review import apply_at_terminal

    apply_at_terminal(recommendation)


@app.command(rich_help_panel=DECIDE)
def approve(
    recommendation: Id,
    target_hash: Annotated[str, typer.Option(help="The file's SHA-256 when you reviewed it, or must-not-exist.")],
    proposed_content_hash: Annotated[str, typer.Option(help="The SHA-256 of the content that you reviewed.")],
    decision_version: Annotated[int, typer.Option(help="From `review`.")],
    nonce: Annotated[str, typer.Option(help="From `review`. It works once.")],
) -> None:
    """Apply from a script exactly what `review` showed. `review` prints this command."""
    from self_evolve.workflows import decide
    from self_evolve.workflows.review import Approval

    approval = Approval(target_hash, proposed_content_hash, decision_version, nonce)
    show(decide.approve(recommendation, approval), print_decision)


@app.command("dismiss", hidden=True)
@app.command(rich_help_panel=DECIDE)
def reject(
    recommendations: Ids = None,
    everything: AllAwaiting = False,
    reason: Annotated[str, typer.Option(help="Why. A later draft is told.")] = "",
) -> None:
    """Turn recommendations or lessons down. A lesson stays away until it has come up twice as often."""
    from self_evolve.workflows import decide

    _decide_on(recommendations or [], lambda ids: decide.reject_each(ids, reason), everything=everything)


@app.command(rich_help_panel=DECIDE)
def snooze(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]... [LENGTH]",
            help="Ids, then how long, such as 30m, 2h or 1w. By default 1d.",
            autocompletion=completion.recommendations("pending", "snoozed"),
        ),
    ] = None,
    everything: AllAwaiting = False,
) -> None:
    """Hide recommendations for a while."""
    from self_evolve.workflows import decide

    named, seconds = values.ids_and_length(words or [], needs_id=not everything)
    _decide_on(named, lambda ids: decide.snooze_each(ids, seconds), everything=everything)


def _decide_on(named: list[str], decide: Callable[[list[str]], list["Item"]], *, everything: bool) -> None:
    """Decides on the named ones, or on the whole inbox. The JSON is an object for one id, and otherwise a list."""
    from self_evolve.workflows.inbox import inbox as awaiting

    if named and everything:
        raise Problem("INVALID_FLAG", "--all takes no ids.", "Leave out either the ids or --all.")
    if not named and not everything:
        raise Problem("MISSING_FLAG", "Name at least one id, or use --all.", "self-evolve inbox")
    ids = named or [item.id for item in awaiting()]
    decided = decide(ids) if ids else []
    if len(named) == 1:
        show(decided[0], print_decision)
    else:
        show(decided, print_decisions)


@app.command(rich_help_panel=DECIDE)
def undo(recommendation: Annotated[str, id_argument("applied")]) -> None:
    """Take a change back, in any order. Later edits to its file stay."""
    from self_evolve.cli.review import print_undone
    from self_evolve.workflows import decide

    show(decide.undo(recommendation), print_undone)


@app.command(rich_help_panel=DECIDE)
def drop(
    observation: Annotated[str, typer.Argument(metavar="ID", help="From `review` or `inspect observations`.")],
) -> None:
    """Drop a piece of evidence that is wrong. It is never observed again."""
    from self_evolve.workflows.data.drop import Dropped, drop_evidence

    def as_text(dropped: Dropped) -> None:
        say("Dropped.", f" Too little is left for {listed(dropped.withdrawn)}." if dropped.withdrawn else "")

    show(drop_evidence(observation), as_text)
