"""The report, laid out to be read from the top."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from self_evolve.hosts.names import HOSTS
from self_evolve.report import words
from self_evolve.report.records import Report, Row
from self_evolve.text.sentences import counted, listed
from self_evolve.ui.words import ACCENT, MUTED, WARNING, flat, hanging, lines, text, under_headings

_COLUMNS = ("Sessions", "Turns", "Calls", "Failed", "Interrupts", "Corrections")
_MOST_NAMED = 8


def report_page(report: Report, width: int) -> Content:
    lead = [text((words.headline(report), "bold")), text(words.totals(report))]
    if report.unreadable:
        lead.append(text((f"{counted(report.unreadable, 'transcript')} could not be read to the end.", WARNING)))
    hosts, projects = report.hosts, report.projects
    folders = [words.project(report, one.name) for one in projects]
    parts = {
        "What repeats, the costliest first": list(_costliest(report, width)),
        "In every session": list(_overhead(report, width)),
        "Applied changes": [
            _entry("", one.title, text((words.before_and_after(one), MUTED)), width) for one in report.changes
        ],
        "By week": _table(report.weeks, [one.name for one in report.weeks], width),
        "By host": _table(hosts, [HOSTS[one.name] for one in hosts], width) if hosts[1:] else [],
        "By project": _table(projects, folders, width) if projects[1:] else [],
        "Method": [text((report.method, MUTED))],
    }
    return under_headings(lead, parts)


def _costliest(report: Report, width: int) -> Iterator[Content]:
    if not report.costliest:
        yield text("Nothing has come up three times yet.")
    for number, one in enumerate(report.costliest, 1):
        where = words.where(report, one)
        cost = text((words.cost(one) + (where and f", in {where}"), MUTED), "  ", (one.command, ACCENT))
        yield _entry(f"{number:>2} ", one.title, cost, width)
    if report.corrections:
        yield text(words.corrections(report).replace("`", ""))


def _overhead(report: Report, width: int) -> Iterator[Content]:
    for one in report.overhead:
        where = HOSTS[one.host] + f" in {words.project(report, one.project)}" * bool(report.projects[1:])
        yield text(f"{where}: {words.overhead(one)}")
        if idle := one.never_loaded:
            names = [*idle[:_MOST_NAMED], *[f"{len(idle) - _MOST_NAMED:,} more"] * (len(idle) > _MOST_NAMED)]
            yield hanging(text("  "), text((flat(f"Never loaded: {listed(names)}"), MUTED)), width)


def _entry(mark: str, title: str, figures: Content, width: int) -> Content:
    return hanging(text((mark, MUTED)), lines([flat(title), figures]), width)


def _table(rows: Sequence[Row], names: Sequence[str], width: int) -> list[Content]:
    cells = [_COLUMNS, *([f"{count:,}" for count in row.counts] for row in rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    labels = [text(), *(text(flat(name)) for name in names)]
    first = max(10, min(width - sum(widths), max(label.cell_length for label in labels)))
    drawn = [
        label.truncate(first, ellipsis=True, pad=True) + "".join(map(str.rjust, row, widths))
        for label, row in zip(labels, cells, strict=True)
    ]
    return [drawn[0].stylize(MUTED), *drawn[1:]]
