"""The report's figures in words, for the terminal, the page and the control center."""

from pathlib import Path

from self_evolve.outcome.summary import Outcome
from self_evolve.report.records import Costly, Overhead, Report
from self_evolve.text.paths import short_path
from self_evolve.text.sentences import counted


def headline(report: Report) -> str:
    return f"{counted(report.sessions, 'session')} and {counted(report.turns, 'turn')}, {period(report)}"


def period(report: Report) -> str:
    return f"on {report.first}" if report.first == report.last else f"{report.first} to {report.last}"


def totals(report: Report) -> str:
    share = f" ({report.failed_tool_calls / report.tool_calls:.0%})" if report.tool_calls else ""
    calls = f"{counted(report.tool_calls, 'tool call')}, {report.failed_tool_calls:,} failed{share}"
    return f"{calls}; {counted(report.interrupts, 'interrupt')}; {report.corrections:,}+ corrections"


def corrections(report: Report) -> str:
    """Returns what all the corrections cost, and how to find the ones that repeat."""
    rework = f", {duration(report.rework_seconds)} of rework" if report.rework_seconds else ""
    found = f"{counted(report.corrections, 'correction')} in all{rework}."
    return f"{found} `learn` with a model finds more." if 2 * report.unread_by_model > report.turns else found


def project(report: Report, root: str) -> str:
    """Returns the name of the project's folder, or its path if another project in the report has that name too."""
    name = Path(root).name
    is_shared = any(Path(row.name).name == name and row.name != root for row in report.projects)
    return (short_path(root) if is_shared and name else name) or root or "no folder"


def where(report: Report, one: Costly) -> str:
    """Returns the project in which it came up, or their number. It is "" in a report on one project."""
    if not report.projects[1:]:
        return ""
    return counted(one.projects, "project") if one.projects > 1 else project(report, one.project)


def cost(one: Costly) -> str:
    tokens = "" if one.tokens is None else f", {rounded(one.tokens)} tokens"
    time = f", {duration(one.seconds)}" if one.seconds else ""
    return f"{one.count:,}× in {counted(one.sessions, 'session')}{time}{tokens}"


def overhead(one: Overhead) -> str:
    skills = f", {one.skill_tokens:,} for {counted(one.skills, 'skill')}" if one.skills else ""
    return f"{one.instruction_tokens:,} tokens of instructions{skills}"


def before_and_after(one: Outcome) -> str:
    """Returns the verdict, with rates only where there are two to compare."""
    verdict = one.verdict.replace("-", " ")
    if one.overwritten:
        return "no longer in its file"
    if one.guard:
        return f"{verdict}: stopped {counted(one.guard.fired, 'call')}"
    if not one.after.opportunities:
        return f"{verdict}: no session counted since"
    before, after = (f"{rate.with_friction:,} of {rate.opportunities:,}" for rate in (one.before, one.after))
    if one.left_out and not one.before.with_friction:
        return f"{verdict}: in {after} sessions since"
    return f"{verdict}: {before} sessions before, {after} after"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def rounded(number: int) -> str:
    return f"{number:,}" if number < 10_000 else f"{number / 1e3:.0f}k" if number < 1e6 else f"{number / 1e6:.1f}M"
