"""`health`: reports what was found of each host's history, what could not be read, and the state of its plugin."""

from collections import Counter

from msgspec import Struct

from self_evolve.control import limits
from self_evolve.errors import Problem
from self_evolve.history.store import sources
from self_evolve.history.store.sources import SeenSource
from self_evolve.hosts.common.history.protocol import Source, Unreadable
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history, hosts_with
from self_evolve.store.database import damaged
from self_evolve.store.folder import state_folder
from self_evolve.workflows.install import PluginState, plugin_state
from self_evolve.workflows.state import open_state


class Trouble(Struct, frozen=True):
    path: str
    code: str
    message: str


class HostHealth(Struct, frozen=True):
    host: str
    sessions_found: int
    sessions_read: int
    bad_lines: int
    unknown_records: dict[str, int]
    problems: list[Trouble]
    plugin: PluginState | None
    """None for a host that has no plugin."""


class Health(Struct, frozen=True):
    state_folder: str
    state_problem: Trouble | None
    recent_faults: int
    bad_lines: int
    unknown_records: int
    hosts: list[HostHealth]


def health() -> Health:
    seen: list[SeenSource] = []
    trouble, faults = None, 0
    try:
        with open_state(create=False) as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise damaged(verdict)
            seen, faults = sources.every(db), limits.recent_faults(db)
    except Problem as problem:
        trouble = _trouble(str(state_folder()), problem)
    hosts = [_of_host(host, [source for source in seen if source.host == host]) for host in HOSTS]
    unknown = sum(sum(host.unknown_records.values()) for host in hosts)
    return Health(str(state_folder()), trouble, faults, sum(host.bad_lines for host in hosts), unknown, hosts)


def _of_host(host: str, seen: list[SeenSource]) -> HostHealth:
    listed = list(history(host).sources())
    problems = [_trouble(found.path, found.problem) for found in listed if isinstance(found, Unreadable)]
    problems += [Trouble(one.path, one.error_code, one.error) for one in seen if one.error_code and one.stamp]
    problems += [
        Trouble(one.path, "BAD_LINES", f"Lines that could not be parsed were skipped: {one.bad_lines}.")
        for one in seen
        if one.bad_lines
    ]
    return HostHealth(
        host=host,
        sessions_found=sum(isinstance(found, Source) for found in listed),
        sessions_read=sum(not source.error_code for source in seen),
        bad_lines=sum(source.bad_lines for source in seen),
        unknown_records=dict(sum((Counter(source.unknown_records) for source in seen), Counter[str]())),
        problems=problems,
        plugin=plugin_state(host) if host in hosts_with("plugin") else None,
    )


def _trouble(path: str, problem: Problem) -> Trouble:
    return Trouble(path, problem.code, f"{problem.message} {problem.suggestion}")
