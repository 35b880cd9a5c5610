"""Where a new skill goes, and which paths self-evolve may write to."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from self_evolve.control.settings import Settings
from self_evolve.errors import Problem
from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.library.loaded import resolved
from self_evolve.skills.reading import existing
from self_evolve.skills.roots import Reach, Root
from self_evolve.text.commands import allowlist_command


class Places:
    """The places of one reach. `root` is the project's top folder, if it has one."""

    def __init__(self, reach: Reach, root: Path | None, settings: Settings) -> None:
        self._reach, self._root = reach, root
        self._creation_root = Path(settings.creation_root) if settings.creation_root else None
        self.allowed = [*map(Path, settings.allowlist), *filter(None, [self._creation_root])]
        self.is_home = root is not None and root == Path.home().resolve()
        """Whether the project is the home folder, whose files the hosts read in every project."""

    def project_folder(self) -> Path | None:
        """Returns the folder for a project's change, or None for a global one. Raises if the project has none."""
        if self._reach == "project" and (self._root is None or self.is_home):
            raise Problem(
                "NO_PROJECT_FOLDER",
                "These sessions ran in no project folder, and the lesson is too particular for a global change.",
                "Put the rule in a skill yourself, or reject the lesson's draft.",
            )
        return self._root

    def skill_roots(self) -> set[Path]:
        return {resolved(root.path) for root in _roots(self.project_folder())}

    def for_new_skill(
        self, name: str, inside: Path | None, hosts: list[str], link_for: list[str]
    ) -> tuple[Path | None, list[Path]]:
        """Returns the real folder that most of `hosts` read, and links to it for those of `link_for` that do not."""
        place = self.project_folder()
        root = self.real(place / (inside or _widest_root(hosts, place))) if place else self._creation_root
        if root is None:
            return None, []
        links: list[Path] = []
        left = [host for host in link_for if not _reads(host, place, root)]
        while left:
            other = _widest_root(left, place)
            left = [host for host in left if not _reads(host, place, other)]
            with suppress(Problem):  # Review names a host that is left without a link.
                links.append(self.real(other) / name)
        return resolved(root) / name, links

    def finds_any(self, host: str, skill_folders: Collection[Path]) -> bool:
        place = self.project_folder()
        return any(_reads(host, place, folder.parent) for folder in skill_folders)

    def real(self, path: Path, *, user_level: bool = False) -> Path:
        """Returns the path with its links followed. Raises if that leads where self-evolve may not write."""
        real = resolved(path)
        if self._root and not user_level:
            known = [self._root]
        else:
            home = Path.home()
            listed = [root.path for root in _roots(None)]
            listed += [file for host in hosts_with("layout") for file in layout(host).instruction_files(None)]
            # The home folder itself may be reached through a link, which leads nowhere else.
            known = [home.resolve() / p.relative_to(home) if p.is_relative_to(home) else p for p in listed]
        if not any(real.is_relative_to(folder) for folder in [*known, *self.allowed]):
            raise Problem(
                "UNSAFE_PATH",
                f"{path} leads through a link to {real}, which self-evolve may not write to.",
                allowlist_command(real.parent if real.suffix == ".md" or existing(real) else real),
                consequence="Nothing was written.",
            )
        return real


def global_root_choices() -> dict[Path, list[str]]:
    """Returns each host's own global folder, with all the hosts that read it."""
    firsts = dict.fromkeys(layout(host).skill_roots(None)[0].path for host in hosts_with("layout"))
    return {root: [host for host in hosts_with("layout") if _reads(host, None, root)] for root in firsts}


def _roots(place: Path | None) -> list[Root]:
    return [root for host in hosts_with("layout") for root in layout(host).skill_roots(place)]


def _reads(host: str, place: Path | None, root: Path) -> bool:
    return resolved(root) in (resolved(known.path) for known in layout(host).skill_roots(place))


def _widest_root(hosts: list[str], place: Path | None) -> Path:
    firsts = [layout(host).skill_roots(place)[0].path for host in hosts]
    return max(firsts, key=lambda root: sum(_reads(host, place, root) for host in hosts))
