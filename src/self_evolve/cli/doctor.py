"""The doctor command."""

import os
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli.app import LOOK, app
from self_evolve.cli.output import say, say_next, show
from self_evolve.cli.printing import print_item
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, listed

if TYPE_CHECKING:
    from self_evolve.doctor.checks.cost import HostReport
    from self_evolve.doctor.findings import Finding
    from self_evolve.workflows.doctor import Checkup

_MOST_OF_A_KIND = 3
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


@app.command(rich_help_panel=LOOK)
def doctor(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Check only this repository, folder of skills or SKILL.md."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Queue the mechanical repairs for your review.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on an error or a warning.")] = False,
    hosts: Annotated[
        list[str] | None, typer.Option("--host", metavar="HOST", help="Judge for this host, not the installed ones.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Leave out findings of this code.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Print every finding, not three of each kind.")] = False,
    listing: Annotated[bool, typer.Option("--listing", help="Also print each host's list of skills.")] = False,
) -> None:
    """Check your skills: what each host's model really sees, what that costs, and what is broken."""
    from self_evolve.doctor.findings import TITLES
    from self_evolve.workflows import doctor as workflow

    def as_text(checkup: "Checkup") -> None:
        _print_hosts(checkup, listing)
        for _, alike in groupby(checkup.findings, key=lambda one: (one.severity, one.code)):
            _print_findings(list(alike), everything or strict)
        _print_summary(checkup, fix)

    chosen, ignored = _among(hosts, HOSTS, "--host"), _among(ignore, TITLES, "--ignore")
    checkup = workflow.doctor(paths or (), chosen, ignored, fix=fix)
    show(checkup, as_text)
    if strict and not checkup.passed:
        raise typer.Exit(1)


def _among(given: list[str] | None, known: Collection[str], flag: str) -> list[str]:
    names = [name.strip().casefold() for value in given or () for name in value.split(",")]
    if unknown := sorted(set(names) - set(map(str.casefold, known))):
        raise Problem("INVALID_FLAG", f"{flag} does not know {unknown[0]!r}.", f"Use one of: {', '.join(known)}.")
    return [name for name in known if name.casefold() in names]


def _print_hosts(checkup: "Checkup", listing: bool) -> None:
    if checkup.hosts:
        say(("What the model is told in every session", "bold"))
    for view in checkup.hosts:
        instructions = f", and {view.instruction_tokens:,} for instructions" if view.instruction_files else ""
        cost = f"About {view.skill_tokens:,} tokens{instructions}."
        say(f"  {HOSTS[view.host]:<12} {_seen(view)}. {cost}")
        for skill in view.listed if listing else ():
            say("    ", (skill.name, "cyan"), f": {' '.join(skill.description.split())}" if skill.description else "")
        for hidden in view.hidden if listing else ():
            say((f"    not {hidden.name}: {_short(hidden.reason)}", "dim"))
    if checkup.hosts:
        more = "" if listing else " --listing prints each list."
        say((f"  Tokens are estimates, and include each host's built-in skills.{more}", "dim"))
    if absent := [HOSTS[view.host] for view in checkup.hosts if not view.installed]:
        say((f"  Not installed here, and judged by their defaults: {listed(absent)}.", "dim"))


def _seen(view: "HostReport") -> str:
    bare = sum(not skill.description for skill in view.listed)
    parts = [counted(len(view.listed), "skill")]
    parts += ["names only" if view.names_only else f"{bare:,} by name only"] if bare else []
    return ", ".join(parts) + (f"; {len(view.hidden):,} more not listed" if view.hidden else "")


def _print_findings(alike: Sequence["Finding"], everything: bool) -> None:
    from self_evolve.doctor.findings import TITLES

    first, shown = alike[0], alike if everything or len(alike) == _MOST_OF_A_KIND + 1 else alike[:_MOST_OF_A_KIND]
    say()
    say((f"{first.severity.capitalize()}: {TITLES[first.code]}", _STYLES[first.severity]), (f"  {first.code}", "dim"))
    steps = [one.next_step for one in shown]
    for finding, step in zip(shown, steps, strict=True):
        say("  ", (_short(finding.path), "cyan"))
        say("    ", _short(finding.message), (f" {_short(step)}" if len(set(steps)) > 1 else "", "dim"))
    if len(shown) < len(alike):
        say(f"  and {len(alike) - len(shown):,} more; --all prints them")
    if len(set(steps)) == 1:
        say((f"  {_short(steps[0])}", "dim"))


def _print_summary(checkup: "Checkup", fix: bool) -> None:
    from self_evolve.doctor.checks.usage import LEAST_SESSIONS

    counts = [counted(count, severity) for severity, count in checkup.counts.items() if count]
    if checkup.hosts or counts:
        say()
    if checkup.skills or counts:
        say((f"{counted(len(checkup.skills), 'skill')}: {listed(counts) or 'nothing is wrong'}.", "bold"))
    else:
        say("No skills of yours were found. To check a folder of them: self-evolve doctor PATH")
    if checkup.state_problem:
        say((f"Your history was not consulted. {checkup.state_problem}", "dim"))
    elif checkup.skills and checkup.sessions is not None and checkup.sessions < LEAST_SESSIONS:
        say((f"Once `self-evolve sync` has read {LEAST_SESSIONS} sessions, this also finds unused skills.", "dim"))
    if checkup.recommendations:
        say(f"{counted(len(checkup.recommendations), 'repair')} to review. Nothing is written until you approve.")
    for item in checkup.recommendations:
        print_item(item)
    for unfixed in checkup.not_fixed:
        say(("Not queued: ", "yellow"), _short(f"{unfixed.path}: {unfixed.reason}"))
    if checkup.recommendations:
        say_next("self-evolve review")
    elif fix and not checkup.not_fixed:
        say("There is no mechanical repair to queue.")
    elif not fix and (fixable := sum(finding.fixable for finding in checkup.findings)):
        say_next(f"Add --fix to queue a repair for {fixable:,} of these.")


def _short(text: str) -> str:
    """Shortens the paths in the text to what a person would type here."""
    here, home = Path.cwd(), Path.home()
    for folder, name in [(here, "")] * (not home.is_relative_to(here)) + [(home, f"~{os.sep}")]:
        text = f" {text}".replace(f" {folder}{os.sep}", f" {name}")[1:]
    return text
