"""Moves `.oh-my-copilot/self-evolve/` under `.omp/`."""

import heapq
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from self_evolve.ledger import folder
from self_evolve.ledger.git import CommittedFiles
from self_evolve.ledger.lines import entry_in
from self_evolve.ledger.places import LEGACY_FOLDER, LEGACY_LOG, LOG, is_link_free
from self_evolve.store.saving import sweep_temporaries

_BOM = b"\xef\xbb\xbf"


def migrate(root: Path) -> None:
    """Moves the legacy folder's files.

    On a clash the new file wins and the old one stays, except that two ledgers are merged. Links stay where they are.
    So do committed files, which would otherwise pass for the person's own.
    """
    old, new = (root / LEGACY_LOG).parent, (root / LOG).parent
    if not (is_link_free(old) and old.is_dir()):
        return
    committed = CommittedFiles(root)
    folder.prepare(root)
    with folder.locked(root):
        sweep_temporaries(root / LOG)
        for parent, _, names in os.walk(old, topdown=False):
            for source in (Path(parent, name) for name in names):
                target = new / source.relative_to(old)
                if source in committed or target in committed or not (is_link_free(source) and is_link_free(target)):
                    continue
                if not os.path.lexists(target):
                    folder.move(source, target)
                elif target == root / LOG:
                    folder.write(target, merged(folder.read(source) or b"", folder.read(target) or b""))
                    folder.remove(source)
            with suppress(OSError):  # Something stayed in it.
                Path(parent).rmdir()
        with suppress(OSError):
            (root / LEGACY_FOLDER).rmdir()


def merged(old: bytes, new: bytes) -> bytes:
    """Returns both ledgers' lines, oldest first. One that is in both is kept once, so merging again adds nothing."""
    old_lines, new_lines = (data.removeprefix(_BOM).splitlines() for data in (old, new))
    in_new, only_old = Counter(new_lines), []
    for line in old_lines:
        in_new[line] -= 1
        if in_new[line] < 0:
            only_old.append(line)
    ending = b"\r\n" if b"\r\n" in new else b"\n"
    lines = heapq.merge(_dated(only_old), _dated(new_lines), key=lambda dated: dated[0])
    return b"".join(line + ending for _, line in lines)


def _dated(lines: list[bytes]) -> Iterator[tuple[date, bytes]]:
    """Yields each line with its date. A line that is no entry stays with the entry above it."""
    day = date.min
    for line in lines:
        entry = entry_in(line.decode(errors="replace"))
        day = entry.day if entry else day
        yield day, line
