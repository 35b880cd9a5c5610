"""The commands for deciding: ui, inbox, review, approve, reject, snooze, undo and drop."""

from typing import Annotated, Literal

import typer

from self_evolve.cli import completion, values, without_parser
from self_evolve.cli.app import DECIDE, app
from self_evolve.cli.arguments import Id, id_argument
from self_evolve.cli.output import at_terminal, say, show
from self_evolve.cli.printing import print_decision, print_nothing_awaits
from self_evolve.errors import Problem
from self_evolve.text.sentences import listed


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
        typer.Argument(metavar="[ID]", help="By default, the best one.", autocompletion=completion.recommendations()),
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
    elif at_terminal() and shown.is_open:
        reviewing.decide_at_terminal(shown)
    else:
        show(shown, reviewing.print_with_commands)


@app.command(rich_help_panel=DECIDE)
def approve(
    recommendation: Id,
    target_hash: Annotated[str, typer.Option(help="The file's SHA-256 when you reviewed it, or must-not-exist.")],
    proposed_content_hash: Annotated[str, typer.Option(help="The SHA-256 of the content that you reviewed.")],
    decision_version: Annotated[int, typer.Option(help="From `review`.")],
    nonce: Annotated[str, typer.Option(help="From `review`. It works once.")],
) -> None:
    """Apply exactly what `review` showed. It prints this command for you."""
    from self_evolve.workflows import decide
    from self_evolve.workflows.review import Approval

    approval = Approval(target_hash, proposed_content_hash, decision_version, nonce)
    show(decide.approve(recommendation, approval), print_decision)


@app.command("dismiss", hidden=True)
@app.command(rich_help_panel=DECIDE)
def reject(recommendation: Id, reason: Annotated[str, typer.Option(help="Why. A later draft is told.")] = "") -> None:
    """Turn a recommendation down. Its lesson stays away until its support has doubled."""
    from self_evolve.workflows import decide

    show(decide.reject(recommendation, reason), print_decision)


@app.command(rich_help_panel=DECIDE)
def snooze(
    recommendation: Id, length: Annotated[str, typer.Argument(help="Such as 30m, 2h, 1d or 1w.")] = "1d"
) -> None:
    """Hide a recommendation for a while."""
    from self_evolve.workflows import decide

    show(decide.snooze(recommendation, values.duration(length)), print_decision)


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
