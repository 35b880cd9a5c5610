"""drop."""

from typing import Annotated

import typer

from self_evolve.cli.app import DECIDE, app
from self_evolve.cli.output import say, show
from self_evolve.text.sentences import listed


@app.command(rich_help_panel=DECIDE)
def drop(
    observation: Annotated[str, typer.Argument(metavar="ID", help="From `review` or `inspect observations`.")],
) -> None:
    """Drop a piece of evidence that is wrong. It is never observed again."""
    from self_evolve.workflows.dropping import Dropped, drop_evidence

    def as_text(dropped: Dropped) -> None:
        say("Dropped.", f" Too little is left for {listed(dropped.withdrawn)}." if dropped.withdrawn else "")

    show(drop_evidence(observation), as_text)
