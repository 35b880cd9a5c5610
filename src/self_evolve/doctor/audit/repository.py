"""The files of a repository, from one listing, for checking what the instructions name."""

import os
from bisect import bisect_left
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path

from self_evolve.control.git import ignored_among, listed_files

_MOST_WALKED = 200_000
_NOT_WALKED = (".git", "node_modules", ".venv", "venv", "__pycache__")


class Repository:
    """Names are relative to `root`, with forward slashes. Ignored files are not listed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_git = os.path.lexists(root / ".git")
        # Git lists the files while the checks that need none are running.
        self._listed = ThreadPoolExecutor(1).submit(listed_files, root) if self.is_git else None

    @cached_property
    def files(self) -> list[str]:
        listed = self._listed.result() if self._listed else None
        return list(islice(self._walk(), _MOST_WALKED)) if listed is None else listed

    def has(self, name: str) -> bool:
        """Whether it is on disk, listed or not."""
        return os.path.exists(f"{self.root}/{name}")  # noqa: PTH110

    def named(self, last: str) -> list[str]:
        """Returns the listed files and folders whose last parts are these."""
        return self._ending(f"/{last}")

    def ending_in(self, end: str) -> list[str]:
        """Returns those of `named` that are on disk. Git also lists a file that has just been deleted."""
        return [name for name in self.named(end) if self.has(name)]

    def inside(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.root / folder))  # noqa: PTH208
        except OSError:
            return []

    def with_suffix(self, *suffixes: str) -> list[str]:
        """Returns the last parts of the files that end in one of these."""
        return [*{name.rpartition("/")[2] for suffix in suffixes for name in self._ending(suffix)}]

    def uses(self, suffix: str) -> bool:
        return bool(self._ending(f".{suffix}", most=1))

    def is_in_a_submodule(self, name: str) -> bool:
        """Whether it lies in a folder that is listed as one entry, and so is another repository."""
        parts = name.split("/")
        above = ("/".join(parts[:end]) for end in range(1, len(parts)))
        return any(one not in self._folders and one in self.named(one) for one in above)

    def ignored(self, names: Collection[str]) -> set[str]:
        return ignored_among(names, self.root) if names and self.is_git else set()

    @cached_property
    def _folders(self) -> set[str]:
        found: set[str] = set()
        for folder in {name.rpartition("/")[0] for name in self.files}:
            while folder and folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found

    @cached_property
    def _backwards(self) -> list[str]:
        """All files and folders, each spelled backwards and sorted, so that those with one end stand together."""
        return sorted([f"{name[::-1]}/" for name in (*self.files, *self._folders)])

    def _ending(self, end: str, most: int = _MOST_WALKED) -> list[str]:
        start, stop = (bisect_left(self._backwards, end[::-1] + after) for after in ("", "\U0010ffff"))
        return sorted(name[-2::-1] for name in self._backwards[start : min(stop, start + most)])

    def _walk(self) -> Iterator[str]:
        for folder, inner, names in os.walk(self.root):
            inner[:] = [name for name in inner if name not in _NOT_WALKED]
            start = Path(folder).relative_to(self.root).as_posix()
            yield from (name if start == "." else f"{start}/{name}" for name in names)
