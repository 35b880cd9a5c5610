"""Finds what a name that is not there was probably meant to be."""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher, get_close_matches
from itertools import takewhile
from pathlib import PurePosixPath

from self_evolve.doctor.audit.repository import Repository

_SAME_KIND = (
    ("yml", "yaml"),
    ("json", "jsonc", "json5"),
    ("md", "mdx", "markdown", "rst", "txt"),
    ("js", "ts", "tsx", "jsx", "mjs", "cjs", "mts"),
    ("sh", "bash"),
    ("css", "scss"),
)
_MOST_COMPARED = 2000
_IN_MANY_FOLDERS = re.compile(
    r"(?:index|main|lib|mod|app|page|layout|route|types|utils?|config|conftest|models?|views|urls|setup|__\w+__|package"
    r"|tsconfig|Cargo|go|pyproject|README|CHANGELOG|SKILL|AGENTS|CLAUDE)\.\w+"
)


def near_name(name: str, known: Iterable[str], least: float = 0.75) -> str:
    """Returns the known name that is most like it, or "" if none is."""
    return next(iter(get_close_matches(name, sorted(known)[:_MOST_COMPARED], 1, least)), "")


def is_misspelt(name: str, near: str) -> bool:
    """Whether the two differ by no more than a slip, so that a repair may put one for the other."""
    old, new = (re.sub(r"[\W_]", "", one.lower()) for one in (name, near))
    differing = (
        len(old) + len(new) - 2 * sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
    )
    is_prefixed = abs(len(old) - len(new)) == 2 and (old.endswith(new) or new.endswith(old))  # install, uninstall
    return differing <= 2 and not is_prefixed and re.findall(r"\d+", old) == re.findall(r"\d+", new)


def is_same_file(path: str, near: str) -> bool:
    """Whether `near` is the file under another folder or extension, or with a slip in its name put right."""
    return is_misspelt(*(PurePosixPath(one).stem for one in (path, near)))


def advice(near: str, *, is_sure: bool) -> str:
    return f"Change it to `{near}`." if is_sure else f"Did you mean `{near}`?"


def near_path(path: str, repository: Repository, taken: Collection[str] = ()) -> str:
    """Returns a path from the root, or for a path that gives only its end, as much of one. Returns "" if none is near.

    `taken` are last parts that the text names already, and that are therefore other files.
    """
    folder, _, last = path.rpartition("/")
    stem, _, suffix = last.rpartition(".")
    spellings = [f"{stem}.{other}" for kind in _SAME_KIND if suffix in kind for other in kind if other != suffix]
    for name in spellings:
        if repository.ending_in(other := f"{folder}/{name}".lstrip("/")):
            return other
    folders = [folder] if repository.has(folder) else repository.ending_in(folder)[:1]
    beside = [name for one in folders for name in repository.inside(one) if name not in taken]
    if same := next((name for name in beside if name.lower() == last.lower()), ""):
        return f"{folder}/{same}".lstrip("/")
    if moved := _moved(path, [name for name in repository.named(last) if repository.has(name)]):
        return moved
    stems = {name.rpartition(".")[0] if stem else name: name for name in beside if name.endswith(suffix) or not stem}
    alike = near_name(stem or last, stems, 0.8)
    return f"{folder}/{stems[alike]}".lstrip("/") if alike else ""


def _moved(path: str, namesakes: list[str]) -> str:
    """Returns the one file of that name, or of several, the one that shares clearly the most of its path."""
    parts = path.split("/")

    def shared(name: str) -> tuple[int, int]:
        ends = zip(parts[::-1], name.split("/")[::-1], strict=False)
        return len([*takewhile(lambda pair: pair[0] == pair[1], ends)]), len(set(parts) & set(name.split("/")))

    best, *others = sorted(namesakes, key=shared, reverse=True) or [""]
    is_only_deeper = set(parts) <= set(best.split("/")) or set(best.split("/")) <= set(parts)
    is_common = "." not in parts[-1] or _IN_MANY_FOLDERS.fullmatch(parts[-1])
    is_telling = is_only_deeper and shared(best)[1] > 1 if is_common else True
    return best if is_telling and not (others and shared(others[0]) == shared(best)) else ""
