"""The private folder that holds all state."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args

import platformdirs

from self_evolve.errors import Problem

EXPORT_PREFIX = "self-evolve-"
LockName = Literal["creator", "reader", "worker", "writer"]


def state_folder() -> Path:
    chosen = os.environ.get("SELF_EVOLVE_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_state_path("self-evolve")


def database_path() -> Path:
    return state_folder() / "state.db"


def database_files() -> list[Path]:
    """Returns the database, its log and the log's index, as far as they exist."""
    paths = (Path(f"{database_path()}{ending}") for ending in ("", "-wal", "-shm"))
    return [path for path in paths if path.exists()]


def tombstone_path() -> Path:
    return state_folder() / "purged"


def off_copy_path() -> Path:
    return state_folder() / "off-periods.json"


def damage_note_path() -> Path:
    return state_folder() / "damage-seen"


def exports_folder() -> Path:
    return state_folder() / "exports"


def export_files() -> list[Path]:
    return list(exports_folder().glob(f"{EXPORT_PREFIX}*.json"))


def lock_files() -> list[Path]:
    return [_lock_path(name) for name in get_args(LockName)]


def wake_path() -> Path:
    return state_folder() / "wake"


def provider_path() -> Path:
    """Returns the file in which a host's `provider` module keeps variables for the workers."""
    return state_folder() / "provider.json"


def delete_exports() -> None:
    for path in export_files():
        path.unlink(missing_ok=True)
    with suppress(OSError):  # It is missing, or holds someone else's files.
        exports_folder().rmdir()


def data_files() -> list[Path]:
    """Returns our own data files, and no others: SELF_EVOLVE_HOME may name a folder that holds other things."""
    patterns = ["damaged-*-state.db*", "state.db.new*", "new-*/state.db*"]
    patterns += [path.name for path in (wake_path(), provider_path(), off_copy_path(), damage_note_path())]
    patterns += [f".{path.name}.*.tmp" for path in (off_copy_path(), tombstone_path())]
    patterns += ["guards/accepted.json", "guards/.accepted.json.*.tmp", "guards/counts/*", "guards/sessions/*"]
    return [*database_files(), *(path for one in patterns for path in state_folder().glob(one)), *export_files()]


def delete_data_files() -> None:
    for path in data_files():
        path.unlink(missing_ok=True)
    delete_exports()
    for name in ("guards/counts", "guards/sessions", "guards"):
        with suppress(OSError):
            (state_folder() / name).rmdir()


def make_private(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise unwritable(error) from error
    return folder


def unwritable(cause: Exception) -> Problem:
    return Problem(
        "STATE_UNWRITABLE",
        f"The state in {state_folder()} cannot be written: {cause}.",
        "Check the folder's permissions and free space, or set SELF_EVOLVE_HOME to another folder.",
        retryable=True,
    )


@contextmanager
def lock(name: LockName, timeout: float = -1) -> Iterator[None]:
    """Holds a lock across processes, which the system releases when its holder dies. Raises `TimeoutError`."""
    from filelock import FileLock

    held = FileLock(_lock_path(name), mode=0o600)
    try:
        held.acquire(timeout=timeout)
    except TimeoutError:
        raise
    except OSError as error:
        raise unwritable(error) from error
    try:
        yield
    finally:
        held.release()


def is_locked(name: LockName) -> bool:
    if not _lock_path(name).exists():
        return False
    try:
        with lock(name, timeout=0):
            return False
    except (TimeoutError, Problem) as error:
        return isinstance(error, TimeoutError)


def _lock_path(name: LockName) -> Path:
    return state_folder() / f"{name}.lock"
