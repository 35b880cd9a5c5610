"""A host's config file, kept as the person wrote it while an installer rewrites it."""

import hashlib
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json

from self_evolve.errors import Problem
from self_evolve.hosts.common.plugin.edits_meanwhile import BLANK, Syntax, with_edits
from self_evolve.hosts.common.plugin.protocol import plugins_folder
from self_evolve.skills.reading import read_regular
from self_evolve.store.saving import replace_file, sweep_temporaries, write_failures

_SECONDS_BETWEEN_LOOKS = 0.02
# What follows a skeleton tells a file that was there, and blank, from one that we made.
_WAS_BLANK = " \n"


class _Backup(Struct):
    """The file as the person had it. It is on disk from before an installer starts until the file is written back."""

    text: str
    existed: bool
    link: bytes | None
    mode: int


def was_interrupted(path: Path) -> bool:
    """Whether a killed run has left the file as an installer wrote it."""
    return _backup_path(path).exists()


def _backup_path(path: Path) -> Path:
    """Returns a private place outside every repository, since a config file can hold keys."""
    return plugins_folder() / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.backup"


class ConfigFile:
    """`original` is the person's text: without what an installer does to the file, and with their edits meanwhile."""

    def __init__(self, path: Path, syntax: Syntax) -> None:
        self.path, self._syntax = path, syntax
        self.original = self._start = self._last_seen = self.read()
        self.existed = path.exists()
        self._link = path.readlink() if path.is_symlink() else None
        self._mode = stat.S_IMODE(path.stat().st_mode) if self.existed else 0o600
        with suppress(FileNotFoundError, NotADirectoryError, DecodeError):
            self._resume(json.decode(_backup_path(path).read_bytes(), type=_Backup))

    @property
    def is_blank(self) -> bool:
        return not self.original.strip(BLANK)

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
            sweep_temporaries(Path(os.path.realpath(self.path)))
            if text is not None or self._link:
                replace_file(Path(os.path.realpath(self.path)), (text or "").encode(), self._mode)
            elif self.path.exists():
                self.path.unlink()
        self.keep()

    def keep(self) -> None:
        """Leaves the file as it is now, for good."""
        sweep_temporaries(_backup_path(self.path))
        _backup_path(self.path).unlink(missing_ok=True)

    def restore(self) -> None:
        is_whole = self.path.exists() == self.existed and self.path.is_symlink() == bool(self._link)
        if is_whole and self.read() == self.original:
            self.keep()
        else:
            self.write(self.original if self.existed or self.original else None)

    def text_or(self, skeleton: str) -> str:
        """Returns the text to add an entry to: a blank file gets `skeleton`, which `write_without` takes out again."""
        if not self.is_blank:
            return self.original
        return self.original + skeleton + (_WAS_BLANK if self.existed else "")

    def write_without(self, skeleton: str, text: str) -> None:
        """Writes the text. If only the skeleton is left, the file becomes absent or blank again, as it was."""
        rest = text.removesuffix(skeleton + _WAS_BLANK)
        self.write(None if text == skeleton else text if rest.strip(BLANK) else rest)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Wraps an installer, and restores the file if that fails. Follow it with `write`, `restore` or `keep`.

        The file is read all the while, since the installer may write over an edit before it ends.
        """
        self._back_up()
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[ended], daemon=True)
        watcher.start()
        try:
            try:
                yield
            finally:
                ended.set()
                watcher.join()
        except BaseException:
            self._take_last_edits()
            self.restore()
            raise
        self._take_last_edits()

    def parsed_by(self, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self.original)
        except ValueError as error:
            raise self.malformed(f"is malformed ({error})") from error

    def malformed(self, how: str) -> Problem:
        message = f"{self.path} {how}, so it was left as it is."
        return Problem("CONFIG_MALFORMED", message, "Correct the file, then run the command again.")

    def _watch(self, ended: threading.Event) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(Problem):  # The last look reports it, if it lasts.
                self._take_edits()

    def _take_edits(self) -> None:
        if (now := self.read()) != self._last_seen:
            earlier, self._last_seen = self.original, now
            self.original = with_edits(self._syntax, earlier, self._start, now)
            if self.original != earlier:
                self._back_up()

    def _take_last_edits(self) -> None:
        self._take_edits()
        self._take_edits_behind_link()
        self._require_whole(self._last_seen)

    def _take_edits_behind_link(self) -> None:
        """Reads the file that the link led to, if an installer has put a file in the link's place."""
        if self._link and not self.path.is_symlink():
            with suppress(OSError, UnicodeDecodeError):
                if (real := read_regular(self.path.parent / self._link).decode()) != self._start:
                    self.original = with_edits(self._syntax, self.original, self._start, real)

    def _require_whole(self, now: str) -> None:
        """Raises if the file has become malformed. It may hold an edit, so it is not written over."""
        if now != self.original and self._syntax.values(now) is None:
            how = f"became malformed while the installer ran (its earlier text is in {_backup_path(self.path)})"
            raise self.malformed(how)

    def _back_up(self) -> None:
        backup = _Backup(self.original, self.existed, os.fsencode(self._link) if self._link else None, self._mode)
        replace_file(_backup_path(self.path), json.encode(backup))

    def _resume(self, backup: _Backup) -> None:
        """Goes on from where a run was killed, with the edits since. A file that was deleted since stays so."""
        if self.existed or backup.link:
            self.existed, self._start = backup.existed, backup.text
            self._mode = self._mode if self._link else backup.mode
            self._link = self._link or (Path(os.fsdecode(backup.link)) if backup.link else None)
            self.original = with_edits(self._syntax, backup.text, backup.text, self._last_seen)
            self._take_edits_behind_link()
            self._require_whole(self._last_seen)
