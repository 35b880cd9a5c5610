"""Shows a report as one HTML page, with no script and nothing to fetch. Every text goes through `_text`."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import partial
from html import escape
from importlib.resources import files
from operator import attrgetter
from string import Template

from self_evolve.hosts.names import HOSTS
from self_evolve.outcome.summary import Outcome, Rate
from self_evolve.report import words
from self_evolve.report.records import Report, Row
from self_evolve.text.paths import with_short_paths
from self_evolve.text.sentences import counted
from self_evolve.text.visible import visible

MARK = b'<meta name="generator" content="self-evolve">'
_COLUMNS = ("Sessions", "Turns", "Tool calls", "Failed", "Interrupts", "Corrections")
_MOST_LABELS = 5


def page_of(report: Report) -> str:
    template = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    *figures, corrections = (f"{count:,}" for count in report.counts)
    return template.substitute(
        period=_text(words.period(report).capitalize() if report.turns else "No sessions were found.")
        + (f" ({counted(report.unreadable, 'transcript')} could not be read)" if report.unreadable else ""),
        figures="".join(
            f"<div><dt>{name}</dt><dd>{one}</dd></div>"
            for name, one in zip(_COLUMNS, [*figures, f"{corrections}+"], strict=True)
        ),
        costliest=_costliest(report),
        corrections=_text(words.corrections(report)) if report.corrections else "",
        method=_text(report.method),
        charts=_chart(report.weeks, "Tool calls", "failed", lambda row: (row.tool_calls, row.failed_tool_calls))
        + _chart(report.weeks, "Your turns", "corrections", lambda row: (row.turns, row.corrections)),
        weeks=_table("Week of", report.weeks, str),
        hosts=_table("Host", report.hosts, HOSTS.__getitem__),
        projects=_table("Project", report.projects, partial(words.project, report)),
        overhead=_overhead(report),
        changes=_changes(report),
    )


def _costliest(report: Report) -> str:
    size = attrgetter("seconds" if any(one.seconds for one in report.costliest) else "count")
    most = max(map(size, report.costliest), default=0)
    items = (
        f'<li><p class="title">{_text(one.title)}</p>{_bar(size(one), most, one.kind)}'
        f'<p class="facts"><span>{one.kind.capitalize()}: {_text(words.cost(one))}'
        + (f", in {_text(where)}" if (where := words.where(report, one)) else "")
        + f"</span>{_text(f'`{one.command}`') if one.command else ''}</p></li>"
        for one in report.costliest
    )
    return _list("ol", items) or "<p>Nothing was found that came up three times, in two sessions.</p>"


def _overhead(report: Report) -> str:
    most = max((one.instruction_tokens + one.skill_tokens for one in report.overhead), default=0)
    items = (
        f'<li><p class="title">{HOSTS[one.host]} in {_text(words.project(report, one.project))}</p>'
        f"{_bar(one.instruction_tokens + one.skill_tokens, most, 'plain')}"
        f'<p class="facts">About {words.overhead(one)}</p>'
        + (
            f'<p class="facts">Never loaded in this period: {_text(", ".join(one.never_loaded))}</p>'
            if one.never_loaded
            else ""
        )
        + "</li>"
        for one in report.overhead
    )
    return _list("ul", items) or "<p>No project's folder could be read.</p>"


def _changes(report: Report) -> str:
    listed = _list("ul", map(_change, report.changes))
    methods = " ".join(dict.fromkeys(one.method for one in report.changes))
    return f'{listed}<p class="facts">{_text(methods)}</p>' if listed else "<p>You have applied no change yet.</p>"


def _change(one: Outcome) -> str:
    def rate(name: str, rate: Rate, kind: str, note: str = "") -> str:
        counts = f"{rate.with_friction:,} of {counted(rate.opportunities, 'session')}"
        return f'<p class="facts">{name}: {counts}{note}</p>{_bar(rate.with_friction, rate.opportunities, kind)}'

    left_out = f", leaving out the {one.left_out:,} that led to the change" if one.left_out else ""
    rates = "" if one.guard else rate("Before", one.before, "failure", left_out) + rate("After", one.after, "plain")
    gone = " It is no longer in its file." if one.overwritten else ""
    return (
        f'<li><p class="title">{_text(one.title)}</p><p><b>{one.verdict.replace("-", " ").capitalize()}.</b> '
        f"{_text(one.summary)}{gone}</p>{rates}</li>"
    )


def _chart(weeks: Sequence[Row], title: str, part: str, counts: Callable[[Row], tuple[int, int]]) -> str:
    """Returns a column for each week, with the part that went wrong at its foot."""
    most, step = max((counts(row)[0] for row in weeks), default=0) or 1, -(-len(weeks) // _MOST_LABELS)
    columns = []
    for number, row in enumerate(weeks):
        (whole, some), day = counts(row), date.fromisoformat(row.name)
        label = f"<span>{day.day} {day:%b}</span>" if number % step == 0 else ""
        columns.append(
            f'<div title="Week of {row.name}: {whole:,}, {some:,} {part}"><i style="height:{whole / most:.1%}">'
            f'<i class="{part}" style="height:{min(1, some / (whole or 1)):.1%}"></i></i>{label}</div>'
        )
    return (
        f"<figure><figcaption><b>{title}</b>, at most {most:,} a week "
        f'<span class="legend"><span class="key {part}"></span> {part}</span></figcaption>'
        f'<div class="chart" role="img" aria-label="{title} by week. The table below has the figures.">'
        f"{''.join(columns)}</div></figure>"
    )


def _table(first: str, rows: Sequence[Row], name_of: Callable[[str], str]) -> str:
    def cells(row: Row) -> str:
        counts = "".join(f"<td>{count:,}</td>" for count in row.counts)
        return f'<th scope="row">{_text(name_of(row.name))}</th>{counts}'

    head = "".join(f'<th scope="col">{name}</th>' for name in (first, *_COLUMNS))
    body = "".join(f"<tr>{cells(row)}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="scroll" role="region" aria-label="{first} table" tabindex="0">{table}</div>'


def _list(tag: str, items: Iterable[str]) -> str:
    inner = "".join(items)
    return inner and f'<{tag} class="cards">{inner}</{tag}>'


def _bar(value: float, most: float, kind: str) -> str:
    return f'<div class="bar" aria-hidden="true"><i class="{kind}" style="width:{value / (most or 1):.1%}"></i></div>'


def _text(text: str) -> str:
    """Returns the text escaped, with its code spans as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(visible(with_short_paths(text))))
