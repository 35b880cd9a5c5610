"""What the instructions cost in every session, by host, file and section."""

from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.results import Result, result
from self_evolve.hosts.names import HOSTS
from self_evolve.text.scrub import scrub
from self_evolve.text.tokens import tokens


class Section(Struct, frozen=True):
    """A heading with all that lies under it, its subsections included."""

    title: str
    level: int
    line: int
    last_line: int
    tokens: int


class FileCost(Struct, frozen=True):
    path: str
    hosts: list[str]
    """The judged hosts that load it in every session."""
    lines: int
    tokens: int
    sections: list[Section]


def file_costs(audit: Audit) -> Iterator[FileCost]:
    for document in audit.documents:
        lines = len(document.text.splitlines())
        size = tokens(len(document.text.encode()))
        yield FileCost(str(document.path), audit.readers(document), lines, size, sections_of(document))


def sections_of(document: Document) -> list[Section]:
    ends = [0, *accumulate(len(line.encode()) + 1 for line in document.text.removesuffix("\n").split("\n"))]
    found, stops = [], dict.fromkeys(range(1, 7), len(ends))
    for line in reversed([line for line in document.lines if line.level]):
        last = stops[line.level] - 1
        found.append(
            Section(scrub(line.headings[-1]), line.level, line.number, last, tokens(ends[last] - ends[line.number - 1]))
        )
        stops |= dict.fromkeys(range(line.level, 7), line.number)
    return found[::-1]


def largest_sections(sections: list[Section], most: int = 3) -> list[Section]:
    """Returns the largest of the outermost sections. One that is most of the file is given by its parts."""
    chosen: list[Section] = []
    last_line = max((one.last_line for one in sections), default=0)
    for section, following in zip(sections, [*sections[1:], None], strict=False):
        has_parts = following is not None and following.line <= section.last_line
        is_most = has_parts and 2 * (section.last_line - section.line) > last_line
        if not is_most and not (chosen and section.line <= chosen[-1].last_line):
            chosen.append(section)
    return sorted(chosen, key=lambda one: -one.tokens)[:most]


def over_the_budget(audit: Audit, budget: int) -> Iterator[Result]:
    """There is one finding for the hosts that load the same, at the largest section of the largest file."""
    alike: dict[tuple[Document, int], list[str]] = {}
    for host in audit.hosts:
        if (total := tokens(sum(load.size for load in audit.loads[host]))) > budget:
            alike.setdefault((max(audit.loads[host], key=lambda load: load.size).document, total), []).append(host)
    for (document, total), hosts in alike.items():
        names, largest = ", ".join(HOSTS[host] for host in hosts), largest_sections(sections_of(document))
        message = f"The instructions take about {total:,} tokens in every session of {names}. The budget is {budget:,}."
        sizes = ", ".join(f"{one.title} ({one.tokens:,})" for one in largest)
        fix = "Shorten it, or move what few tasks need into skills." + (
            f" Its largest sections: {sizes}." if sizes else ""
        )
        line = largest[0].line if largest else 1
        yield result("OVER_TOKEN_BUDGET", "error", document, line, message, fix, hosts=tuple(hosts))
