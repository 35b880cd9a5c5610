"""Skills that the hosts have kept offering, and that no session in the stored history has loaded."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.control import off_periods
from self_evolve.control.project_identity import known_project
from self_evolve.doctor.findings import Finding
from self_evolve.history.store import turns
from self_evolve.history.store.turns import SessionStart
from self_evolve.library.host_views import HostViews
from self_evolve.skills.scan import SkillFile
from self_evolve.store.database import Database
from self_evolve.text.tokens import tokens

LEAST_SESSIONS = 20


class Usage(Struct, frozen=True):
    """What the stored history says about the use of skills."""

    sessions: Sequence[SessionStart]
    loaded: set[str]
    """The names of the skills that any session loaded."""
    project: str | None
    """The project in which `doctor` runs, if it is known."""


def stored_usage(db: Database, folder: Path) -> Usage:
    excluded, project = off_periods.excluded_projects(db), known_project(db, str(folder))
    sessions = [one for one in turns.session_starts(db) if one.project not in excluded]
    return Usage(sessions, turns.skills_loaded(db), project.id if project else None)


def never_used(views: HostViews, usage: Usage) -> Iterator[Finding]:
    """Finds skills that no session loaded.

    A session counts if its host lists the skill, in reach, since its last edit.
    """
    starts: dict[tuple[str, str], list[float]] = defaultdict(list)
    for session in sorted(usage.sessions, key=lambda session: session.at):
        for reach in ("global", "project") if session.project == usage.project else ("global",):
            starts[session.host, reach].append(session.at)
    used = usage.loaded.union(*(view.used for view in views.all.values()))
    for file in views.files:
        entries = views.entries[file.real]
        names = {file.name, file.real.parent.name}
        names |= {name for entry in entries.values() for name in (entry.name, entry.file.path.parent.name)}
        hosts = views.listing(file)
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


def _last_change(files: Iterable[SkillFile]) -> float:
    """Returns when the file was last edited or linked. A new link has only just put an old skill within reach."""
    times = []
    for file in files:
        folder = file.path.parent
        times += [file.real.stat().st_mtime, *([folder.lstat().st_mtime] if folder.is_symlink() else [])]
    return max(times)
