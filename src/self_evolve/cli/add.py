"""The add command."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from self_evolve.cli.app import LEARN, app
from self_evolve.cli.output import at_terminal, say, say_next, short_path, show
from self_evolve.text.sentences import one_line

if TYPE_CHECKING:
    from self_evolve.library.rules import Quoted
    from self_evolve.workflows.add import Added, AlreadyThere


@app.command(rich_help_panel=LEARN)
def add(
    words: Annotated[list[str], typer.Argument(metavar="RULE", help="The rule, as it should stand in the file.")],
    everywhere: Annotated[bool, typer.Option("--global", help="For all your projects.")] = False,
    personal: Annotated[bool, typer.Option("--personal", help="Keep it out of the team's files.")] = False,
    form: Annotated[
        Literal["instruction", "skill"], typer.Option("--as", help="A line in the instruction file, or a skill.")
    ] = "instruction",
) -> None:
    """Teach one rule to every agent that you use."""
    from self_evolve.workflows import add as workflow

    show(workflow.add(" ".join(words), form, everywhere=everywhere, personal=personal and not everywhere), _as_text)


def _as_text(added: "Added | AlreadyThere") -> None:
    from self_evolve.cli.review import apply_on_one_key, print_change
    from self_evolve.hosts.registry import agent_shell_variable
    from self_evolve.workflows.review import review

    if added.main_folder:
        say(
            f"This project's files are changed in {short_path(added.main_folder)}. This checkout gets them through git."
        )
    if added.id is None:
        say("Every host that you use has this rule already, so nothing was added.")
        _print_lines(added.already)
        if added.contradicts:
            say(("Note: ", "yellow"), "These lines seem to say the opposite.")
        _print_lines(added.contradicts)
        return
    shown = review(added.id)
    assert shown is not None
    say((shown.title, "bold"))
    if added.already:
        say("Some of your hosts have it already, so it is added only for the others.")
    _print_lines(added.already)
    print_change(shown)
    say()
    if at_terminal() and not shown.blockers and not agent_shell_variable() and apply_on_one_key(shown):
        return
    say("Nothing is written yet. It waits in your inbox.")
    say_next(f"self-evolve review {shown.id}")


def _print_lines(lines: "list[Quoted]") -> None:
    for line in lines:
        say("  ", (f"{short_path(line.path)}:{line.line}", "cyan"), "  ", one_line(line.text, 160))
