"""Saves a file other than a skill, which has stricter rules in `apply`. Hooks import this, so it stays light."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from self_evolve.errors import Problem


def replace_file(path: Path, content: bytes, mode: int | None = 0o600) -> None:
    """Replaces a file atomically, also across a crash. With no `mode`, the umask decides."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    with write_failures(path):
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary.touch(0o666 if mode is None else 0o600, exist_ok=False)
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if mode is not None:
                temporary.chmod(mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def sweep_temporaries(path: Path) -> None:
    """Removes what a `replace_file` of that path left when it was killed."""
    with suppress(OSError):
        for temporary in path.parent.glob(f".{path.name}.{'[0-9a-f]' * 8}.tmp"):
            temporary.unlink()


@contextmanager
def write_failures(path: Path, consequence: str = "Nothing was written.") -> Iterator[None]:
    """Turns the system's errors into a Problem with that consequence."""
    try:
        yield
    except OSError as error:
        raise Problem(
            "WRITE_FAILED",
            f"Could not write {path}: {error.strerror or error}.",
            "Check the free space and the folder's permissions, then try again.",
            consequence=consequence,
            retryable=True,
        ) from error
