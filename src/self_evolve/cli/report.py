"""The report command."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli import values
from self_evolve.cli.app import LOOK, app
from self_evolve.cli.output import Piece, progress_bar, say, say_next, short_path, show
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted
from self_evolve.text.visible import visible

if TYPE_CHECKING:
    from self_evolve.report.records import Report, Row

_BLOCKS = " ▁▂▃▄▅▆▇█"
_MOST_WEEKS, _MOST_LINES = 26, 23
_NARROWEST, _UNLIMITED = 30, 10_000
_METHOD = "Time lost: from a failure to the next call, and the rework after a correction."

_Line = list[Piece]


@app.command(rich_help_panel=LOOK)
def report(
    since: Annotated[str, typer.Option(metavar="30d|DATE|all", help="How far back to read.")] = values.USUAL_SINCE,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write one page with charts.")] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Leave out quotes, paths and names.")] = False,
) -> None:
    """Show where your agents' time goes, and what would save it. It needs no model and stores nothing."""
    from self_evolve.workflows import report as workflow

    start = values.since(since)
    with progress_bar() as bar:
        found = workflow.report(start, html=html, redact=redact, progress=bar)
    show(found, lambda _: print_report(found, is_all=not start))


def print_report(report: "Report", *, is_all: bool) -> None:
    """Prints at most 23 lines, none wider than the terminal. Without a terminal, as for an agent, nothing is cut."""
    width = max(_NARROWEST, shutil.get_terminal_size((_UNLIMITED, _MOST_LINES)).columns) - 1
    notes: list[_Line] = []
    if report.unreadable:
        notes.append([(f"{counted(report.unreadable, 'transcript')} could not be read: self-evolve health", "yellow")])
    if report.html:
        notes.append(["Wrote ", (short_path(report.html), "cyan")])
    if not report.turns:
        say(
            f"No sessions were found{'' if is_all else ' in that time'}. Off periods and excluded projects never count."
        )
        for line in notes:
            say(*line)
        say_next("self-evolve health" if is_all else "self-evolve report --since all")
        return
    if not report.html:
        notes.append([("For all of it, with charts, add: --html report.html", "dim")])
    above = _totals(report)
    below: list[_Line] = [*_overhead(report), *_changes(report, width), [(_METHOD, "dim")]]
    for line in (*above, *_costliest(report, width, _MOST_LINES - len(above) - len(below) - len(notes)), *below):
        say(*_fitted(line, width))
    for line in notes:
        say(*(line if report.html else _fitted(line, width)))


def _totals(report: "Report") -> list[_Line]:
    from self_evolve.report import words

    weeks = report.weeks[-_MOST_WEEKS:]
    calls, failures = _sparks([one.tool_calls for one in weeks]), _sparks([one.failed_tool_calls for one in weeks])
    by_week: _Line = [("By week   ", "dim"), "calls ", (calls, "cyan"), "  failed ", (failures, "red")]
    hosts = _shares(report.hosts, [HOSTS[one.name] for one in report.hosts])
    projects = _shares(report.projects, [words.project(report, one.name) for one in report.projects])
    return [
        [(words.headline(report), "bold")],
        [words.totals(report)],
        *([by_week] if weeks[1:] and calls.strip() else []),
        [("Turns     ", "dim"), f"{hosts}; {projects}"],
        [],
    ]


def _costliest(report: "Report", width: int, room: int) -> list[_Line]:
    """Returns at most `room` lines. A long title gets a second line, and so does a command that would be cut."""
    from self_evolve.report import words

    in_all: list[_Line] = [["  ", words.corrections(report)]] if report.corrections else []
    lines, shown = list[_Line](), 0
    for one in report.costliest:
        where = words.where(report, one)
        title, cost = f"{one.title} ({where})" if where else one.title, f"    {words.cost(one)}"
        first, *rest = textwrap.wrap(title, width - 2, break_on_hyphens=False) or [""]
        item: list[_Line] = [["  ", part] for part in (first, " ".join(rest)) if part]
        if len(cost) + 2 + len(one.command) > width:
            item += [[(cost, "dim")], ["    ", (one.command, "cyan")]]
        else:
            item.append([(cost, "dim"), (one.command and f"  {one.command}", "cyan")])
        if 1 + len(lines) + len(item) + len(in_all) > room:
            break
        lines, shown = lines + item, shown + 1
    some = f" ({shown} of {len(report.costliest)})" if shown < len(report.costliest) else ""
    heading = f"What repeats, the costliest first{some}" if report.costliest else "Nothing has come up three times yet."
    return [[(heading, "bold")], *lines, *in_all]


def _overhead(report: "Report") -> list[_Line]:
    from self_evolve.report import words

    lines: list[_Line] = []
    for one in [one for one in report.overhead if one.instruction_tokens or one.skills][:2]:
        idle = f" ({len(one.never_loaded):,} never loaded)" if one.never_loaded else ""
        where = HOSTS[one.host] + (f" in {words.project(report, one.project)}" if report.projects[1:] else "")
        lines.append([f"  {where}: {words.overhead(one)}{idle}"])
    return [[("In every session", "bold")], *lines] if lines else []


def _changes(report: "Report", width: int) -> list[_Line]:
    from self_evolve.report import words

    lines: list[_Line] = []
    for one in report.changes[:2]:
        result = words.before_and_after(one)
        lines.append(["  ", *_fitted([one.title], max(12, width - len(result) - 4)), "  ", (result, "dim")])
    rest = f" (2 of {len(report.changes):,}: self-evolve outcomes)" if report.changes[2:] else ""
    return [[(f"Applied changes{rest}", "bold")], *lines] if lines else []


def _fitted(line: _Line, width: int) -> _Line:
    """Cuts the line to that many of the terminal's cells, as it will be printed."""
    from rich.cells import cell_len, set_cell_size

    fitted: _Line = []
    for piece in line:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = re.sub(r"[\t\r\n]+", " ", visible(text))
        if cell_len(text) > width:
            return [*fitted, (set_cell_size(text, width - 1).rstrip() + "…", style)] if width else fitted
        fitted.append((text, style))
        width -= cell_len(text)
    return fitted


def _sparks(counts: list[int]) -> str:
    return "".join(_BLOCKS[-(-count * (len(_BLOCKS) - 1) // (max(counts) or 1))] for count in counts)


def _shares(rows: "list[Row]", names: list[str]) -> str:
    return ", ".join(f"{name} {row.turns:,}" for name, row in zip(names, rows, strict=True))
