"""Skills that the hosts have kept offering, and that no session in the stored history has loaded."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from self_evolve.doctor.findings import Finding
from self_evolve.doctor.survey import Survey
from self_evolve.history.store.turns import SessionStart
from self_evolve.hosts.common.view.shelf import SkillFile
from self_evolve.text.tokens import tokens

LEAST_SESSIONS = 20


def never_used(
    survey: Survey, sessions: Sequence[SessionStart], loaded: set[str], project: str | None
) -> Iterator[Finding]:
    """Only sessions that could have loaded it count: of a host that lists it, in its reach, since its last edit."""
    starts: dict[tuple[str, str], list[float]] = defaultdict(list)
    for session in sorted(sessions, key=lambda session: session.at):
        for reach in ("global", "project") if session.project == project else ("global",):
            starts[session.host, reach].append(session.at)
    used = loaded.union(*(view.used for view in survey.views.values()))
    for file in survey.files:
        entries = survey.entries[file.real]
        names = {file.name, file.real.parent.name}
        names |= {name for entry in entries.values() for name in (entry.name, entry.file.path.parent.name)}
        hosts = survey.listing(file)
        if not hosts or not used.isdisjoint(names):
            continue
        edited = _last_change(entries[host].file for host in hosts)
        times = [starts[host, entries[host].file.reach] for host in hosts]
        since = [some[bisect_right(some, edited) :] for some in times]
        if (count := sum(map(len, since))) >= LEAST_SESSIONS:
            day = time.strftime("%Y-%m-%d", time.localtime(min(some[0] for some in since if some)))
            cost = max(tokens(len(f"- {entries[host].name}: {entries[host].description}\n")) for host in hosts)
            message = f"None of {count:,} sessions since {day} loaded it. Listing it takes about {cost} tokens in each."
            step = "Remove it, or if it should have loaded, try `self-evolve improve --skill NAME`."
            yield Finding("NEVER_USED", "note", str(file.real), message, step, tuple(hosts))


def _last_change(sightings: Iterable[SkillFile]) -> float:
    """An old skill behind a new link has only just come within a host's reach."""
    times = []
    for file in sightings:
        folder = file.path.parent
        times += [file.real.stat().st_mtime, *([folder.lstat().st_mtime] if folder.is_symlink() else [])]
    return max(times)
