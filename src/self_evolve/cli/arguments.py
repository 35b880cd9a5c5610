"""The arguments and options that several command families take."""

from typing import Annotated, Any

import typer

from self_evolve.cli import completion
from self_evolve.errors import Problem
from self_evolve.text.commands import command_line


def id_argument(*states: str) -> Any:
    """Returns the argument for a recommendation's id, which the shell completes from those in `states`."""
    about = "The recommendation's id, or its start."
    return typer.Argument(metavar="ID", help=about, autocompletion=completion.recommendations(*states))


Id = Annotated[str, id_argument("pending", "snoozed")]
Ids = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[ID]...",
        help="The ids of recommendations or lessons, or their starts.",
        autocompletion=completion.recommendations("pending", "snoozed"),
    ),
]
AllAwaiting = Annotated[bool, typer.Option("--all", help="Every one that `inbox` lists.")]
SkillOrVerb = Annotated[str | None, typer.Argument(metavar="[NAME]", help="The skill, as with --skill.")]
Confirm = Annotated[str | None, typer.Option(metavar="PHRASE", help="The phrase that the error without it names.")]
MoreWords = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
"""The rest of a confirmation phrase that was typed without quotes."""


def verb_and_skill(word: str | None, skill: str | None) -> tuple[str | None, str | None]:
    """Reads the word after `improve`. It names the skill, unless it is one of selftune's two verbs."""
    if word is None or word in ("body", "rollback"):
        return word, skill
    if skill not in (None, word):
        message = f"Two skills are named, {word!r} and {skill!r}. One is improved at a time."
        raise Problem("INVALID_FLAG", message, command_line("improve", "--skill", skill))
    return None, word
