"""Finds what a name that is not there was probably meant to be."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import takewhile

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


def near_name(name: str, known: Iterable[str], least: float = 0.75) -> str:
    """Returns the known name that is most like it, or "" if none is."""
    return next(iter(get_close_matches(name, sorted(known)[:_MOST_COMPARED], 1, least)), "")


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
    is_telling = "." in parts[-1] or shared(best)[1] > 1
    return best if is_telling and not (others and shared(others[0]) == shared(best)) else ""
