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

_BLANK = " \t\r\n\ufeff"
# What follows a skeleton tells a file that was there, and blank, from one that we made.
_WAS_BLANK = " \n"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = self.read()
        self.existed = path.exists()
        self.is_blank = not self.original.strip(_BLANK)
        self._link = path.readlink() if path.is_symlink() else None
        self._mode = stat.S_IMODE(path.stat().st_mode) if self.existed else 0o600

    def read(self) -> str:
        """Returns the text as it is now, with its line endings and any byte order mark."""
        try:
            return read_regular(self.path).decode()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except UnicodeDecodeError:
            raise self.malformed("is not UTF-8 text") from None
        except OSError as error:
            raise self.malformed(f"cannot be read ({error.strerror})") from error

    def write(self, text: str | None) -> None:
        """Writes the text, or deletes the file for None. A link, as into a dotfiles repository, stays a link."""
        with write_failures(self.path):
            if self._link and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
                self.path.symlink_to(self._link)
            if text is not None or self._link:
                replace_file(Path(os.path.realpath(self.path)), (text or "").encode(), self._mode)
            elif self.path.exists():
                self.path.unlink()

    def restore(self) -> None:
        self.write(self.original if self.existed else None)

    def text_or(self, skeleton: str) -> str:
        """Returns the text to add an entry to: a blank file gets `skeleton`, which `write_without` takes out again."""
        if not self.is_blank:
            return self.original
        return self.original + skeleton + (_WAS_BLANK if self.existed else "")

    def write_without(self, skeleton: str, text: str) -> None:
        """Writes the text. If only the skeleton is left, the file becomes absent or blank again, as it was."""
        rest = text.removesuffix(skeleton + _WAS_BLANK)
        self.write(None if text == skeleton else text if rest.strip(_BLANK) else rest)

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.restore()
            raise

    def parsed_by(self, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self.original)
        except ValueError as error:
            raise self.malformed(f"is malformed ({error})") from error

    def malformed(self, how: str) -> Problem:
        message = f"{self.path} {how}, so it was left as it is."
        return Problem("CONFIG_MALFORMED", message, "Correct the file, then run the command again.")
