"""OpenCode's log, the only place where it notes that a message came from a slash command."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from self_evolve.hosts.opencode.home import data_folder
from self_evolve.skills.reading import existing

_COMMAND = re.compile(rb"timestamp=(\S+) level=\w+ (?:run=\S+ )?message=command session\.id=(\S+)")


def command_times(session: str) -> list[float]:
    """Returns when the session's commands started, in milliseconds, as far as the log still tells."""
    with suppress(OSError):
        for path in existing(data_folder() / "log" / "opencode.log"):
            status = path.stat()
            return sorted(_by_session(path, (status.st_size, status.st_mtime_ns)).get(session, []))
    return []


@lru_cache(maxsize=1)
def _by_session(path: Path, _stamp: object) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    with path.open("rb") as log:
        for command in filter(None, map(_COMMAND.match, log)):
            with suppress(ValueError):
                times[command[2].decode()].append(round(datetime.fromisoformat(command[1].decode()).timestamp() * 1000))
    return dict(times)
