"""The commands for guards: guard add, test, list and remove."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli.app import DECIDE, app
from self_evolve.cli.output import progress_bar, say, say_next, show
from self_evolve.cli.printing import print_backtest, print_item
from self_evolve.errors import Problem
from self_evolve.text.sentences import counted

if TYPE_CHECKING:
    from self_evolve.recommend.items import Item
    from self_evolve.workflows.guards import Listed, ProposedGuard, Verdict

guard = typer.Typer(
    help="Have a hook stop the calls that break a rule, and tell the agent why.",
    epilog="Examples:\n"
    '$ self-evolve guard add --command "git commit --amend" --say "Add a commit."\n'
    '$ self-evolve guard add --command "git push" --needs "make test" --say "Test."\n'
    '$ self-evolve guard add --path "generated/**" --say "Edit the schema instead."\n'
    '$ self-evolve guard test "git commit --amend"',
)
app.add_typer(guard, name="guard", rich_help_panel=DECIDE)

_STANDINGS = {
    "in-force": "",
    "lifted": "Lifted by Emergency Stop.",
    "not-accepted": "You have not accepted it.",
    "not-in-file": "You accepted it, but the project's file no longer has it.",
    "invalid": "It is no valid guard.",
}


@guard.command()
def add(
    say_text: Annotated[str, typer.Option("--say", metavar="TEXT", help="What the agent is told to do instead.")],
    command: Annotated[str, typer.Option(metavar="WORDS", help="Stop the commands that have these words.")] = "",
    unless: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="But not one that has this word. May be repeated.")
    ] = None,
    needs: Annotated[
        str, typer.Option(metavar="COMMAND", help="And only until this has succeeded since the last edit.")
    ] = "",
    path: Annotated[str, typer.Option(metavar="GLOB", help="Stop the edit tools on these files.")] = "",
    always: Annotated[bool, typer.Option("--always", help="Do not yield when the agent repeats the call.")] = False,
) -> None:
    """Propose a guard for this project, and show what it would have stopped in your past sessions."""
    from self_evolve.guards.rules import Guard
    from self_evolve.workflows import guards as workflow

    said, words = " ".join(say_text.split()), tuple(dict.fromkeys(word.strip() for word in unless or ()))
    new = Guard(command=command.strip(), unless=words, needs=needs.strip(), path=path.strip(), say=said, always=always)
    with progress_bar() as bar:
        proposed = workflow.add(new, bar)
    show(proposed, print_proposed_guard)


@guard.command("test", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def try_call(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="COMMAND", help="The command line. It is not run.")
    ] = None,
    path: Annotated[str, typer.Option(metavar="FILE", help="Try an edit of this file instead.")] = "",
) -> None:
    """Show what a new session here would be told about a command."""
    from self_evolve.workflows import guards as workflow

    def as_text(verdict: "Verdict") -> None:
        say(("Stopped. The agent is told:", "bold red") if verdict.blocked else ("No guard stops it.", "bold green"))
        for line in (verdict.reason or verdict.note).splitlines():
            say("  ", line)

    if bool(command) == bool(path):
        example = 'self-evolve guard test "git commit --amend"'
        raise Problem("INVALID_FLAG" if path else "MISSING_FLAG", "Give either a command or --path.", example)
    words = command or [""]
    show(workflow.try_call(words[0] if len(words) == 1 else shlex.join(words), path), as_text)


@guard.command("list")
def list_guards(
    everything: Annotated[bool, typer.Option("--all", help="Also those that are not in force, and why.")] = False,
) -> None:
    """List this project's guards that are in force, with how often each has fired."""
    from self_evolve.workflows import guards as workflow

    known = workflow.every_guard()

    def as_text(shown: list["Listed"]) -> None:
        for one in shown:
            say("  ", (one.id, "cyan"), "  ", (one.title, "bold"), " (always)" if one.always else "")
            counts = f"Fired {one.fired:,}, complied {one.complied:,}, insisted {one.insisted:,}."
            for line in filter(None, [one.say, _STANDINGS[one.state] or counts]):
                say("    ", line)
        if not shown:
            say("No guard is in force in this project.")
        if len(known) > len(shown):
            say(f"Not in force: {counted(len(known) - len(shown), 'guard')}. See: self-evolve guard list --all")
        if waiting := next((one for one in known if one.state == "not-accepted" and one.recommendation), None):
            say_next(f"self-evolve review {waiting.recommendation}")
        elif not known:
            say_next("self-evolve guard add --help")

    show([one for one in known if everything or one.state == "in-force"], as_text)


@guard.command()
def remove(name: Annotated[str, typer.Argument(metavar="ID", help="From `guard list`, or its start.")]) -> None:
    """Propose to take a guard out of the project's file."""
    from self_evolve.workflows import guards as workflow

    def as_text(item: "Item") -> None:
        print_item(item)
        say_next(f"self-evolve apply {item.id}")

    show(workflow.remove(name), as_text)


def print_proposed_guard(proposed: "ProposedGuard") -> None:
    print_item(proposed)
    if proposed.backtest:
        say()
        print_backtest(proposed.backtest)
    for note in proposed.notes:
        say(("Note: ", "yellow"), note)
    say_next(f"self-evolve apply {proposed.id}")
