"""The glob patterns in hosts' settings, which may hold `**` and `{a,b}`. One that is too large matches nothing."""

import os
from collections.abc import Sequence
from pathlib import Path


def matches(path: Path, patterns: Sequence[str]) -> bool:
    if not patterns:
        return False
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    try:
        return glob.globmatch(path, patterns, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB)
    except PatternLimitException:
        return False


def files_matching(pattern: str, folder: Path) -> list[Path]:
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    try:
        names = glob.glob(pattern, root_dir=folder, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NODIR)
    except PatternLimitException:
        return []
    return sorted(Path(os.path.normpath(folder / name)) for name in names)
