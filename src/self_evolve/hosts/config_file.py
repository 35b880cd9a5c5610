"""A host's config file, as it was before an installer rewrote it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.plugins import replace_file
from self_evolve.skills.reading import read_regular


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = self.read()
        self._link = path.readlink() if path.is_symlink() else None
        self._mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600

    def read(self) -> str:
        """With its line endings and any byte order mark."""
        return read_regular(self.path).decode(errors="surrogateescape") if self.path.exists() else ""

    def write(self, text: str) -> None:
        """No text means no file. A link, as into a dotfiles repository, stays a link."""
        if self._link and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
            self.path.symlink_to(self._link)
        if text or self._link:
            replace_file(Path(os.path.realpath(self.path)), text.encode(errors="surrogateescape"), self._mode)
        else:
            self.path.unlink(missing_ok=True)

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.write(self.original)
            raise

    def malformed(self) -> Problem:
        message = f"{self.path} is malformed, so it was left as it is."
        return Problem("CONFIG_MALFORMED", message, "Correct the file, then run the command again.")
