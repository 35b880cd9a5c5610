"""The doctor command."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from self_evolve.cli.app import LOOK, app
from self_evolve.cli.output import say, show
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS

if TYPE_CHECKING:
    from self_evolve.workflows.doctor import Checkup


@app.command(rich_help_panel=LOOK)
def doctor(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Check only this repository, folder of skills or file."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Queue the mechanical repairs for your review.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on an error or a warning.")] = False,
    hosts: Annotated[
        list[str] | None, typer.Option("--host", metavar="HOST", help="Judge for this host, not the installed ones.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Leave out findings of this code.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every finding, not three of each kind.")] = False,
    listing: Annotated[
        bool, typer.Option("--listing", help="Also print each host's skills, and each section's cost.")
    ] = False,
    budget: Annotated[
        int | None,
        typer.Option("--max-tokens", min=0, metavar="N", help="Exit with 1 if a host's instructions take more."),
    ] = None,
    with_model: Annotated[
        bool, typer.Option("--with-model", help="Also have your model look for contradictions and stale statements.")
    ] = False,
    form: Annotated[
        Literal["text", "github"], typer.Option("--format", help="github prints annotations for GitHub Actions.")
    ] = "text",
) -> None:
    """Check your instruction files and skills: what each model sees, what that costs, and what is broken."""
    from self_evolve.cli.annotations import print_annotations
    from self_evolve.cli.doctor_report import print_checkup
    from self_evolve.doctor.findings import TITLES
    from self_evolve.workflows import doctor as workflow

    def as_text(checkup: "Checkup") -> None:
        if form == "github":
            print_annotations(checkup.findings)
        else:
            print_checkup(checkup, listing=listing, everything=everything or strict, fix=fix)

    chosen, ignored = _among(hosts, HOSTS, "--host"), _among(ignore, TITLES, "--ignore")
    with_model = with_model and _agrees_to_send()
    checkup = workflow.doctor(paths or (), chosen, ignored, fix=fix, budget=budget, with_model=with_model)
    show(checkup, as_text)
    if (strict and not checkup.passed) or any(one.code == "OVER_TOKEN_BUDGET" for one in checkup.findings):
        raise typer.Exit(1)


def _agrees_to_send() -> bool:
    from self_evolve.cli.model_consent import agrees_to_draft
    from self_evolve.workflows.preferences import model_choice

    if destination := model_choice().destination:
        say(
            f"The instruction files, and the names of the repository's files and tasks, go to {destination}.",
            aside=True,
        )
    return agrees_to_draft()


def _among(given: list[str] | None, known: Collection[str], flag: str) -> list[str]:
    names = [name.strip().casefold() for value in given or () for name in value.split(",")]
    if unknown := sorted(set(names) - set(map(str.casefold, known))):
        raise Problem("INVALID_FLAG", f"{flag} does not know {unknown[0]!r}.", f"Use one of: {', '.join(known)}.")
    return [name for name in known if name.casefold() in names]
