"""inbox, review, approve, reject, snooze and undo."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from self_evolve.cli import completion, everyday, values
from self_evolve.cli.app import DECIDE, app
from self_evolve.cli.output import at_terminal, say, short_path, show
from self_evolve.text.sentences import listed

if TYPE_CHECKING:
    from self_evolve.recommend.items import Item


def _id(*states: str) -> Any:
    about = "The recommendation's id, or its start."
    return typer.Argument(metavar="ID", help=about, autocompletion=completion.recommendations(*states))


Id = Annotated[str, _id("pending", "snoozed")]


@app.command(rich_help_panel=DECIDE)
def ui(
    theme: Annotated[
        Literal["dark", "light"] | None, typer.Option(help="By default dark, unless COLORFGBG says light.")
    ] = None,
) -> None:
    """Open the control center: review, decide and change the settings on one screen."""
    everyday.ui(theme)


@app.command(rich_help_panel=DECIDE)
def inbox(
    everything: Annotated[bool, typer.Option("--all", help="Also the snoozed and decided ones.")] = False,
) -> None:
    """List the recommendations that await your decision, the best first."""
    everyday.inbox(everything=everything)


@app.command(rich_help_panel=DECIDE)
def review(
    recommendation: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="By default, the best one.", autocompletion=completion.recommendations()),
    ] = None,
) -> None:
    """Show a recommendation's evidence, diff and cost. At a terminal, decide on it."""
    from self_evolve.cli import review as reviewing
    from self_evolve.workflows import review as workflow

    shown = workflow.review(recommendation)
    if shown is None:
        show(None, lambda _: everyday.print_nothing_awaits())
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
def undo(recommendation: Annotated[str, _id("applied")]) -> None:
    """Restore the exact bytes from before a change, unless the file has been edited since."""
    from self_evolve.workflows import decide

    show(decide.undo(recommendation), print_decision)


def print_decision(item: "Item") -> None:
    target = short_path(item.target or "")
    done = {"retire": f"Deleted {target}.", "undo": f"Took the change out of {target}."}
    applied = done.get(item.kind, f"Applied to {target}. New sessions will see it.")
    again = "come back until its support has doubled" if item.is_drafted else "be offered again"
    say(
        {
            "applied": f"{applied} To take it back: self-evolve undo {item.id}",
            "undone": f"Undone. {target} is as it was before.",
            "rejected": f"Rejected. It will not {again}.",
            "snoozed": "Snoozed. `self-evolve inbox --all` still lists it.",
        }.get(item.state, f"It is {item.state}.")
    )


@app.command(rich_help_panel=DECIDE)
def drop(
    observation: Annotated[str, typer.Argument(metavar="ID", help="From `review` or `inspect observations`.")],
) -> None:
    """Drop a piece of evidence that is wrong. It is never observed again."""
    from self_evolve.workflows.data.drop import Dropped, drop_evidence

    def as_text(dropped: Dropped) -> None:
        say("Dropped.", f" Too little is left for {listed(dropped.withdrawn)}." if dropped.withdrawn else "")

    show(drop_evidence(observation), as_text)
