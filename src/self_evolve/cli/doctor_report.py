"""Prints what `doctor` found: for a person, or as annotations for GitHub Actions."""

import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from self_evolve.cli.output import say, say_next
from self_evolve.cli.printing import print_item
from self_evolve.doctor.audit.size import FileCost, largest_sections
from self_evolve.doctor.checks.cost import HostReport
from self_evolve.doctor.checks.usage import LEAST_SESSIONS
from self_evolve.doctor.findings import TITLES, Finding
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, listed, one_line
from self_evolve.workflows.doctor import Checkup

_MOST_OF_A_KIND = 3
_TOKENS_WORTH_A_LINE = 2000
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


def print_checkup(checkup: Checkup, *, listing: bool, everything: bool, fix: bool) -> None:
    _print_hosts(checkup, listing)
    _print_costs(checkup.instructions, listing)
    for _, alike in groupby(checkup.findings, key=lambda one: (one.severity, one.code)):
        _print_findings(list(alike), everything)
    _print_summary(checkup, fix)


def _print_costs(files: Sequence[FileCost], listing: bool) -> None:
    """Prints the large files that are in every session with their largest sections, or with `listing` all of each."""
    for file in (one for one in files if listing or (one.hosts and one.tokens >= _TOKENS_WORTH_A_LINE)):
        say()
        say((_short(file.path), "bold"), f": {counted(file.lines, 'line')}, about {counted(file.tokens, 'token')}")
        for section in file.sections if listing else largest_sections(file.sections):
            indent = "  " * (section.level - 1) * listing
            say(f"  {section.tokens:>6,}  {indent}{one_line(section.title, 60)}", (f"  line {section.line}", "dim"))


def _print_hosts(checkup: Checkup, listing: bool) -> None:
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


def _seen(view: HostReport) -> str:
    bare = sum(not skill.description for skill in view.listed)
    parts = [counted(len(view.listed), "skill")]
    parts += ["names only" if view.names_only else f"{bare:,} by name only"] if bare else []
    return ", ".join(parts) + (f"; {len(view.hidden):,} more not listed" if view.hidden else "")


def _print_findings(alike: Sequence[Finding], everything: bool) -> None:
    first, shown = alike[0], alike if everything or len(alike) == _MOST_OF_A_KIND + 1 else alike[:_MOST_OF_A_KIND]
    say()
    say((f"{first.severity.capitalize()}: {TITLES[first.code]}", _STYLES[first.severity]), (f"  {first.code}", "dim"))
    steps = [one.next_step for one in shown]
    for finding, step in zip(shown, steps, strict=True):
        say("  ", (_short(finding.path) + (f":{finding.line}" if finding.line else ""), "cyan"))
        say("    ", _short(finding.message), (f" {_short(step)}" if len(set(steps)) > 1 else "", "dim"))
    if len(shown) < len(alike):
        say(f"  and {len(alike) - len(shown):,} more; --all prints them")
    if len(set(steps)) == 1:
        say((f"  {_short(steps[0])}", "dim"))


def _print_summary(checkup: Checkup, fix: bool) -> None:
    counts = [counted(count, severity) for severity, count in checkup.counts.items() if count]
    if checkup.hosts or counts:
        say()
    checked = [counted(len(checkup.instructions), "instruction file")] if checkup.instructions else []
    checked += [counted(len(checkup.skills), "skill")] if checkup.skills or not checked else []
    if checkup.skills or checkup.instructions or counts:
        say((f"{listed(checked)}: {listed(counts) or 'nothing is wrong'}.", "bold"))
    else:
        say("No skills of yours were found, and no instruction file. To check a folder: self-evolve doctor PATH")
    if checkup.state_problem:
        say((f"Your history was not consulted. {checkup.state_problem}", "dim"))
    elif checkup.instructions and checkup.sessions == 0:
        say(("After `self-evolve learn`, this also finds lines that lead to failures, and unused skills.", "dim"))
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
