"""A host's config file, as it was before an installer rewrote it."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from self_evolve.errors import Problem
from self_evolve.skills.reading import read_regular
from self_evolve.store.saving import replace_file, write_failures


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = self.read()
        self._link = path.readlink() if path.is_symlink() else None
        self._mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600

    def read(self) -> str:
        """With its line endings and any byte order mark."""
        try:
            return read_regular(self.path).decode()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except UnicodeDecodeError:
            raise self.malformed("is not UTF-8 text") from None
        except OSError as error:
            raise self.malformed(f"cannot be read ({error.strerror})") from error

    def write(self, text: str) -> None:
        """No text means no file. A link, as into a dotfiles repository, stays a link."""
        with write_failures(self.path):
            if self._link and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
                self.path.symlink_to(self._link)
            if text or self._link:
                replace_file(Path(os.path.realpath(self.path)), text.encode(), self._mode)
            elif self.path.exists():
                self.path.unlink()

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.write(self.original)
            raise

    def parsed_by(self, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self.original)
        except ValueError as error:
            raise self.malformed(f"is malformed ({error})") from error

    def malformed(self, how: str) -> Problem:
        message = f"{self.path} {how}, so it was left as it is."
        return Problem("CONFIG_MALFORMED", message, "Correct the file, then run the command again.")
