"""The commands for the ledger: log and promote."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli.app import DECIDE, LEARN, app
from self_evolve.cli.decide import review
from self_evolve.cli.output import say, short_path, show
from self_evolve.text.commands import command_line
from self_evolve.text.sentences import counted

if TYPE_CHECKING:
    from self_evolve.workflows.ledger import Logged

_MOST_TOPICS_SHOWN = 100


@app.command(rich_help_panel=LEARN)
def log(
    summary: Annotated[list[str], typer.Argument(metavar="SUMMARY", help="The correction, in one sentence.")],
    topic: Annotated[str, typer.Option(help="A few words in kebab-case. Reuse a known topic when it fits.")],
    area: Annotated[str, typer.Option(help="A path, a subsystem, or -.")] = "-",
) -> None:
    """Add a correction to this project's ledger. Three on one topic give a draft."""
    from self_evolve.workflows import ledger as workflow

    show(workflow.log(topic, area, " ".join(summary)), _print_logged)


@app.command(rich_help_panel=DECIDE)
def promote(slug: Annotated[str, typer.Argument(help="The draft's folder in .omp/self-evolve/drafts.")]) -> None:
    """Review one of this project's draft files. At a terminal, apply it; elsewhere, print the line that does."""
    from self_evolve.workflows import ledger as workflow

    review(workflow.promotable(slug))


def _print_logged(logged: "Logged") -> None:
    if not logged.recorded:
        say(f"Nothing was recorded. {logged.reason}")
        return
    say(f"Logged. {logged.topic} has {counted(logged.count, 'correction')}.")
    known = [f"{topic} ({count})" for topic, count in logged.topics.items()]
    say("Known topics: ", ", ".join(known[:_MOST_TOPICS_SHOWN]), " and others" if known[_MOST_TOPICS_SHOWN:] else "")
    if logged.draft:
        slug = Path(logged.draft).parent.name
        say(f"Its draft is {short_path(logged.draft)}. In your own terminal: {command_line('promote', slug)}")
    elif logged.covered_by:
        say(f"The {logged.covered_by} skill covers it.")
    for note in logged.notes:
        say(("Note: ", "yellow"), note)
