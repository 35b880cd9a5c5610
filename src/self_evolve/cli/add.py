"""The add command."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from self_evolve.cli.app import LEARN, app
from self_evolve.cli.output import progress_bar, say, short_path, show
from self_evolve.errors import Problem
from self_evolve.text.sentences import one_line

if TYPE_CHECKING:
    from self_evolve.library.rules import Quoted
    from self_evolve.workflows.add import Added, AlreadyThere
    from self_evolve.workflows.add_preview import Preview


@app.command(rich_help_panel=LEARN)
def add(
    words: Annotated[list[str], typer.Argument(metavar="RULE", help="The rule, as it should stand in the file.")],
    everywhere: Annotated[bool, typer.Option("--global", help="For all your projects.")] = False,
    personal: Annotated[bool, typer.Option("--personal", help="Keep it out of the team's files.")] = False,
    form: Annotated[
        Literal["instruction", "skill", "guard"],
        typer.Option("--as", help="A line in the instruction file, a skill, or a guard that stops a call."),
    ] = "instruction",
) -> None:
    """Teach one rule to every agent that you use."""
    from self_evolve.workflows import add as workflow
    from self_evolve.workflows.sandbox import is_sandboxed

    if form == "guard" and (everywhere or personal):
        raise Problem("INVALID_FLAG", "A guard belongs to one project.", "Leave out --global and --personal.")
    rule, personal = " ".join(words), personal and not everywhere
    try:
        if form == "guard":
            _add_guard(rule)
        else:
            show(workflow.add(rule, form, everywhere=everywhere, personal=personal), _as_text)
    except Problem as problem:
        if not is_sandboxed(problem):
            raise
        from self_evolve.workflows.add_preview import Preview, preview

        found = preview(rule, form, everywhere=everywhere, personal=personal)
        show(found, lambda one: _print_preview(one) if isinstance(one, Preview) else _as_text(one))


def _add_guard(rule: str) -> None:
    from self_evolve.cli.model_consent import agrees_to_draft
    from self_evolve.cli.review import offer_now
    from self_evolve.draft.typed_rule import checked_rule
    from self_evolve.workflows.guards import add_for_rule

    checked, offline = checked_rule(rule), not agrees_to_draft()
    with progress_bar() as bar:
        proposed = add_for_rule(checked, offline=offline, progress=bar)
    show(proposed, lambda item: offer_now(item.id))


def _as_text(added: "Added | AlreadyThere") -> None:
    from self_evolve.cli.review import offer_now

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
    if added.already:
        say("Some of your hosts have it already, so it is added only for the others.")
    _print_lines(added.already)
    offer_now(added.id)


def _print_preview(preview: "Preview") -> None:
    from self_evolve.cli.review import print_change

    say((preview.title, "bold"))
    written = [effect for effect in preview.effects if effect.verb != "link"]
    print_change(preview.diff, preview.effects, names_files=len(written) > 1)
    if preview.contradicts:
        say(("Note: ", "yellow"), "These lines seem to say the opposite.")
    _print_lines(preview.contradicts)
    say("Nothing is written or queued, because this agent's sandbox cannot write to your inbox.")
    say("To add the rule, run this in your own terminal:")
    say("  ", (preview.command, "cyan"))


def _print_lines(lines: "list[Quoted]") -> None:
    for line in lines:
        say("  ", (f"{short_path(line.path)}:{line.line}", "cyan"), "  ", one_line(line.text, 160))
