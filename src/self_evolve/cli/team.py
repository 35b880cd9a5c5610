"""The commands for teams: share and team."""

from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli.app import LEARN, app
from self_evolve.cli.output import say, say_next, show
from self_evolve.text.paths import with_short_paths
from self_evolve.text.sentences import counted, one_line

if TYPE_CHECKING:
    from self_evolve.team.view import TeamLesson
    from self_evolve.workflows.team import NothingNew, Shared, TeamReport

_INDENT = " " * 14
_MOST_SHOWN = 20


@app.command(rich_help_panel=LEARN)
def share(
    drop: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave this lesson out, from now on.")] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Share this personal habit, or a dropped lesson.")
    ] = None,
) -> None:
    """Propose a file of your rules and counts, with no quotes, for you to commit for your team."""
    from self_evolve.workflows import team as workflow

    show(workflow.share(drop or (), include or ()), _print_shared)


@app.command(rich_help_panel=LEARN)
def team(
    offline: Annotated[bool, typer.Option("--offline", help="Use no model, whichever is chosen.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Also print the lessons that only one person has.")] = False,
) -> None:
    """Show what several people keep teaching their agents here, and where they disagree."""
    from self_evolve.cli.model_consent import agrees_to_draft
    from self_evolve.workflows import team as workflow

    report = workflow.team(offline=offline or not agrees_to_draft())
    for problem in report.problems:
        say(("Note: ", "yellow"), with_short_paths(problem), aside=True)
    show(report.lessons, lambda _: _print_team(report, everything))


def _print_shared(shared: "Shared | NothingNew") -> None:
    from self_evolve.cli.review import offer_now

    for one in shared.left_out:
        say((f"Left out, {one.reason}: ", "dim"), (one.id, "cyan"), "  ", one_line(one.rule, 100))
    if any(one.can_be_included for one in shared.left_out):
        say(("`--include ID` shares a habit or a dropped lesson.", "dim"))
    for note in shared.notes:
        say(("Note: ", "yellow"), note)
    if shared.id is not None:
        offer_now(shared.id, "`self-evolve share --drop ID` leaves a lesson out. Commit the file once it is written.")
    elif shared.lessons:
        say(f"Your file is up to date, with {counted(len(shared.lessons), 'lesson')}.")
    else:
        say("You have no lesson to share in this project yet.")
        say_next("self-evolve learn")


def _print_team(report: "TeamReport", everything: bool) -> None:
    if not report.lessons:
        say("Nobody has shared lessons in this project yet.")
        say_next("self-evolve share")
        return
    by_id = {one.id: one for one in report.lessons}
    agreed = [one for one in report.lessons if not one.conflicts]
    several, single = [one for one in agreed if one.people > 1], [one for one in agreed if one.people == 1]
    say(f"{counted(len(report.lessons), 'lesson')} from {_people(report.people)}. Teammates' counts are their reports.")
    _print_lessons("Several people teach this", several, everything)
    for one in (one for one in report.lessons if one.conflicts):
        if others := [by_id[name] for name in one.conflicts if name in by_id]:
            _print_lessons("People disagree", [by_id.pop(one.id), *others], everything=True)
            say((f"{_INDENT}To keep one side as a personal rule: self-evolve draft ID", "dim"))
    if everything or not several:
        _print_lessons("One person teaches this", single, everything)
    say()
    if single and several and not everything:
        say((f"{counted(len(single), 'more lesson')} that only one person has: --all prints them.", "dim"))
    if report.is_offline and report.people > 1:
        say(("Only lessons in nearly the same words were joined. A model joins the rest: self-evolve model", "dim"))
    if any(one.recommendation_state == "pending" and not one.conflicts for one in report.lessons):
        say_next("self-evolve review")


def _print_lessons(heading: str, lessons: "list[TeamLesson]", everything: bool) -> None:
    if lessons:
        say()
        say((heading, "bold"))
    for one in lessons if everything else lessons[:_MOST_SHOWN]:
        say("  ", (one.id, "cyan"), "  ", one.title)
        who = ", ".join(one.names) if one.conflicts and one.people <= 5 else _people(one.people)
        facts = [f"{who}: {counted(one.observations, 'time')}.", one.outcome, "" if one.conflicts else one.status]
        say(_INDENT, (with_short_paths(" ".join(filter(None, facts))), "dim"))
    if len(lessons) > _MOST_SHOWN and not everything:
        say(f"  and {len(lessons) - _MOST_SHOWN:,} more; --all prints them")


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
