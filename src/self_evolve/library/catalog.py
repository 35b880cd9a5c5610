"""The `Skill` record: each skill that the hosts can find, once, and whether a change may be written to it."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from self_evolve.skills.document import Document
from self_evolve.skills.reading import belongs_to_another
from self_evolve.skills.roots import Reach, Root
from self_evolve.skills.scan import SKILL_FILE, Scan, SkillFile
from self_evolve.text.visible import without_controls

_MANAGED_FOLDER = re.compile(
    r"/(?:\.system|plugins/(?:cache|marketplaces)|installed-plugins|node_modules|\.cache/opencode)/"
)
_MANAGED = "It is a built-in or plugin skill, which its host or installer will overwrite."


class Skill(Struct, frozen=True):
    name: str
    """The name in the frontmatter, else that of its folder."""
    description: str
    path: Path
    """The real SKILL.md."""
    reach: Reach
    hosts: tuple[str, ...]
    listed_at: tuple[Path, ...]
    """Each SKILL.md path under a root that leads to `path`."""
    body: str
    not_a_target: str
    """Why no change may be written to it, or ""."""
    link_root: Path | None
    """The real folder that `allowlist add` would have to approve, where an unapproved link leads to the skill."""
    not_writable: str = ""
    """Why not even a repair may be written to it, or "". A malformed, nested or duplicate skill may be repaired."""


def skills_under(roots: Sequence[Root], allowed: Sequence[Path], scan: Scan) -> list[Skill]:
    """Returns the skills under the roots, sorted by name. `allowed` holds real paths."""
    files: dict[Path, list[SkillFile]] = defaultdict(list)
    hosts: dict[Path, list[str]] = defaultdict(list)
    searched_deep = {root.path for root in roots if root.nested}
    for root in roots:
        for file in scan.skills_in(root.path, root.reach, nested=root.path in searched_deep):
            if root.nested or len(file.folders) == 1:
                files[file.real].append(file)
                hosts[file.real].append(root.host)
    # Global roots come last and so win, as when the home folder is itself a repository.
    reach_of = {_unlinked(root): root.reach for root in sorted(roots, key=lambda root: root.reach == "global")}
    skills = [_skill(seen, hosts[path], reach_of, allowed) for path, seen in files.items()]
    return sorted(_with_duplicates_marked(skills), key=lambda skill: (skill.name, skill.path))


def _unlinked(root: Root) -> Path:
    """Returns where the root would be if neither it nor the host's folder were a link.

    A link above those, such as one for the home or project folder, is just how this machine is laid out.
    """
    above = root.path.parent.parent
    if root.reach == "global" and root.path.is_relative_to(Path.home()):
        above = Path.home()
    return Path(os.path.normpath(Path(os.path.realpath(above)) / root.path.relative_to(above)))


def _skill(seen: list[SkillFile], hosts: list[str], reach_of: dict[Path, Reach], allowed: Sequence[Path]) -> Skill:
    path, document, unsafe = seen[0].real, seen[0].document, _why_unsafe(seen[0])
    reach = next((reach_of[folder] for folder in path.parents if folder in reach_of), None)
    is_approved = reach is not None or any(path.is_relative_to(folder) for folder in allowed)
    link_root = None if is_approved or unsafe or _is_managed(path) else _root_to_suggest(path)
    listed_at = tuple(dict.fromkeys(file.path for file in seen))
    return Skill(
        name=document.name or listed_at[0].parent.name,
        description=document.description,
        path=path,
        reach=reach or ("global" if any(file.reach == "global" for file in seen) else "project"),
        hosts=tuple(dict.fromkeys(hosts)),
        listed_at=listed_at,
        body=document.body,
        not_a_target=_why_not_a_target(path, seen, document, unsafe, link_root),
        link_root=link_root,
        not_writable=_why_not_writable(path, unsafe, link_root),
    )


def _why_not_a_target(
    path: Path, seen: list[SkillFile], document: Document, unsafe: str, link_root: Path | None
) -> str:
    if _is_managed(path) or unsafe:
        return _why_not_writable(path, unsafe, link_root)
    if document.error:
        return f"Its frontmatter is malformed. {document.error}"
    if all(len(file.folders) > 1 for file in seen):
        return "It is part of a nested collection, which not every host loads."
    if all(file.in_dot_folder for file in seen):
        return "It is in a hidden folder, which not every host loads."
    return _why_not_writable(path, unsafe, link_root)


def _why_not_writable(path: Path, unsafe: str, link_root: Path | None) -> str:
    if _is_managed(path):
        return _MANAGED
    if unsafe:
        return f"Its path is unsafe: {unsafe}."
    return f"It is reached through an unapproved link to {link_root}." if link_root else ""


def _is_managed(path: Path) -> bool:
    return bool(_MANAGED_FOLDER.search(path.as_posix()))


def _why_unsafe(file: SkillFile) -> str:
    """Returns why the file must not be replaced, or an empty string."""
    if file.unreadable:
        return file.unreadable
    path = file.real
    try:
        status = path.stat()
    except OSError as error:
        return str(error.strerror)
    doubts = {
        "it holds control or invisible characters": without_controls(str(path)) != str(path) or "\n" in str(path),
        "the file has other hard links": status.st_nlink > 1,
        "the file belongs to another user": belongs_to_another(status),
        "the file is read-only": not status.st_mode & stat.S_IWUSR,
    }
    return next((doubt for doubt, holds in doubts.items() if holds), "")


def _root_to_suggest(path: Path) -> Path:
    """Returns the folder that holds the skill and its siblings, unless that would approve the whole home folder."""
    collection = path.parent.parent
    too_wide = Path(os.path.realpath(Path.home())).is_relative_to(collection)
    return collection if path.name == SKILL_FILE and not too_wide else path.parent


def _with_duplicates_marked(skills: list[Skill]) -> list[Skill]:
    by_name: dict[str, list[Skill]] = defaultdict(list)
    for skill in skills:
        by_name[skill.name.casefold()].append(skill)
    marked = []
    for skill in skills:
        twin = next((other for other in by_name[skill.name.casefold()] if _compete(skill, other)), None)
        if twin and not skill.not_a_target:
            reason = f"It is an ambiguous duplicate: {twin.path} has the same name."
            skill = structs.replace(skill, not_a_target=reason)
        marked.append(skill)
    return marked


def _compete(skill: Skill, other: Skill) -> bool:
    """Returns whether one host sees both, or they are two copies of which a change would reach only one."""
    are_copies = skill.reach == other.reach and other.not_a_target != _MANAGED
    return other is not skill and (are_copies or not set(skill.hosts).isdisjoint(other.hosts))
