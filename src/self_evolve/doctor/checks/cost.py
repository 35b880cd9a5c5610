"""What each host tells its model in every session, what that costs, and what does not fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mode

from msgspec import Struct

from self_evolve.doctor.audit.audit import Load
from self_evolve.doctor.findings import Finding, Severity, some_of
from self_evolve.hosts.common.view.protocol import Entry, Loss
from self_evolve.library.host_views import HostViews
from self_evolve.text.sentences import counted
from self_evolve.text.tokens import tokens


class Offered(Struct, frozen=True):
    name: str
    description: str
    """The description as the model gets it, which may be cut or empty."""
    path: str
    plugin: str | None


class Withheld(Struct, frozen=True):
    name: str
    path: str
    code: str
    reason: str


class HostReport(Struct, frozen=True):
    host: str
    installed: bool
    names_only: bool
    """Whether it shows no descriptions, however much room there is."""
    listed: list[Offered]
    hidden: list[Withheld]
    skill_tokens: int
    """The tokens of the whole list, with the host's built-in skills."""
    instruction_files: list[str]
    instruction_tokens: int


def host_report(views: HostViews, host: str, loads: Sequence[Load]) -> HostReport:
    view = views.of(host)
    listed = [Offered(e.name, e.description, str(e.file.real), e.file.plugin or None) for e in view.entries if e.listed]
    hidden = [
        Withheld(one.name, str(one.file.real), one.losses[-1].code, one.losses[-1].sentence(host))
        for one in view.entries
        if not one.listed
    ]
    files, size = [str(load.document.path) for load in loads], sum(load.size for load in loads)
    is_installed = host in views.installed
    return HostReport(host, is_installed, view.names_only, listed, hidden, tokens(view.size), files, tokens(size))


def over_budget(views: HostViews) -> Iterator[Finding]:
    """Finds lists that overflow. There is one finding for each host, since no single skill is at fault."""
    for host in views.hosts:
        losers: dict[Loss, list[Entry]] = defaultdict(list)
        for entry in views.of(host).entries:
            for loss in (loss for loss in entry.losses if loss.code == "OVER_BUDGET"):
                losers[loss].append(entry)
        for loss, entries in losers.items():
            names = some_of([entry.name for entry in entries])
            message = f"{loss.sentence(host)} This affects {counted(len(entries), 'skill')}: {names}."
            related = tuple(str(entry.file.real) for entry in entries)
            fullest = mode(entry.file.root for entry in views.of(host).entries)
            folder = next(iter(views.search.only), fullest)
            severity: Severity = "warning"
            if not views.search.are_installed_together(entry.file for entry in views.of(host).entries):
                severity, message = "note", f"If all are installed: {message}"
            yield Finding("OVER_BUDGET", severity, str(folder), message, loss.remedy, (host,), related)
