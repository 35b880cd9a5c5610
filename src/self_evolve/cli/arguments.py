"""The arguments and options that several command families take."""

from typing import Annotated, Any

import typer

from self_evolve.cli import completion


def id_argument(*states: str) -> Any:
    """Returns the argument for a recommendation's id, which the shell completes from those in `states`."""
    about = "The recommendation's id, or its start."
    return typer.Argument(metavar="ID", help=about, autocompletion=completion.recommendations(*states))


Id = Annotated[str, id_argument("pending", "snoozed")]
Confirm = Annotated[str | None, typer.Option(metavar="PHRASE", help="The phrase that the error without it names.")]
MoreWords = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
"""The rest of a confirmation phrase that was typed without quotes."""
