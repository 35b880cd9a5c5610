"""What the control center knows at all times. It is quick, however much is stored."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from self_evolve.control import limits
from self_evolve.control import settings as stored
from self_evolve.control.settings import Settings
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.store import turns
from self_evolve.store.folder import database_files
from self_evolve.workflows.state import open_state
from self_evolve.workflows.status import Status, status


class Overview(Struct, frozen=True):
    status: Status
    agent_shell: str | None
    """The variable that shows that an agent opened this."""
    settings: Settings | None = None
    """None while the state is purged or damaged."""
    folder: str = ""
    calls_used: int = 0
    drafts_used: int = 0
    is_first_run: bool = False
    stamp: tuple[int, ...] = ()
    """Changes when anything is stored, so that what takes long to read is read only then."""


def overview() -> Overview:
    stamp, now = _stamp(), status()
    if now.state in ("purged", "corrupt"):
        return Overview(now, agent_shell_variable())
    with open_state(create=False) as db:
        return Overview(
            status=now,
            agent_shell=agent_shell_variable(),
            settings=stored.load(db),
            folder=str(Path.cwd()),
            calls_used=limits.calls_used(db),
            drafts_used=limits.drafts_used(db),
            is_first_run=not now.awaiting_decision and not turns.any_read(db),
            stamp=stamp,
        )


def _stamp() -> tuple[int, ...]:
    """Readers touch the log's index, and leave an empty log, so neither counts."""
    found = []
    for path in database_files():
        with suppress(FileNotFoundError):
            if (stat := path.stat()).st_size and not path.name.endswith("-shm"):
                found += [stat.st_mtime_ns, stat.st_size]
    return tuple(found)
