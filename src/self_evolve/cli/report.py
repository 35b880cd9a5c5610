"""The report command."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli import values
from self_evolve.cli.app import LOOK, app
from self_evolve.cli.output import progress_bar, say, say_next, short_path, show
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, one_line

if TYPE_CHECKING:
    from self_evolve.report.records import Report, Row

_BLOCKS = " ▁▂▃▄▅▆▇█"
_MOST_WEEKS, _LINES_FOR_LISTS = 26, 13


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
    """Prints at most 23 lines, none wider than the terminal."""
    from self_evolve.report import words

    width = max(60, shutil.get_terminal_size().columns) - 1
    if not report.turns:
        say("No sessions were found." if is_all else "No sessions were found in that time.")
        say_next("self-evolve health" if is_all else "self-evolve report --since all")
        return
    say((words.headline(report), "bold"))
    say(words.totals(report))
    weeks = report.weeks[-_MOST_WEEKS:]
    calls, failures = _sparks([one.tool_calls for one in weeks]), _sparks([one.failed_tool_calls for one in weeks])
    say(("By week   ", "dim"), "calls ", (calls, "cyan"), "  failed ", (failures, "red"))
    hosts = _shares(report.hosts, [HOSTS[one.name] for one in report.hosts])
    say(
        ("Turns     ", "dim"),
        one_line(f"{hosts}; {_shares(report.projects, [Path(one.name).name for one in report.projects])}", width - 10),
    )
    changes, overhead = report.changes[:2], report.overhead[:2]
    say()
    say(("What repeats, the costliest first" if report.costliest else "Nothing has come up three times yet.", "bold"))
    for one in report.costliest[: (_LINES_FOR_LISTS - 2 * bool(changes) - len(changes) - len(overhead)) // 2]:
        say("  ", one_line(one.title, width - 2))
        say(("    " + words.cost(one), "dim"), "  ", (one.command, "cyan"))
    if report.corrections:
        say("  ", one_line(words.corrections(report).replace("`", ""), width - 2))
    if overhead:
        say(("In every session", "bold"))
    for told in overhead:
        idle = f" ({len(told.never_loaded):,} never loaded)" if told.never_loaded else ""
        where = HOSTS[told.host] + (f" in {Path(told.project).name}" if report.projects[1:] else "")
        say("  ", one_line(f"{where}: {words.overhead(told)}{idle}", width - 2))
    if changes:
        say(("Applied changes", "bold"))
    for change in changes:
        result = words.before_and_after(change)
        say("  ", one_line(change.title, max(12, width - len(result) - 4)), "  ", (result, "dim"))
    unread = f" {counted(report.unreadable, 'transcript')} unreadable." if report.unreadable else ""
    say((f"Time runs to the next call, or over the rework. Corrections are a floor.{unread}"[:width], "dim"))
    say(
        *(
            ("Wrote ", (short_path(report.html), "cyan"))
            if report.html
            else (("All of it, with charts: --html FILE", "dim"),)
        )
    )


def _sparks(counts: list[int]) -> str:
    return "".join(_BLOCKS[-(-count * (len(_BLOCKS) - 1) // (max(counts) or 1))] for count in counts)


def _shares(rows: "list[Row]", names: list[str]) -> str:
    return ", ".join(f"{name or 'no folder'} {row.turns:,}" for name, row in zip(names, rows, strict=True))
