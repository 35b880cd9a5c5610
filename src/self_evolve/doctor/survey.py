"""Every host's view of one library, side by side."""

import os
import shutil
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from self_evolve.hosts.common.view.protocol import Entry, Loss, View
from self_evolve.hosts.common.view.shelf import Shelf, SkillFile
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import viewer
from self_evolve.skills.discovery import SKILL_FILE
from self_evolve.skills.roots import Root


class Survey:
    def __init__(self, shelf: Shelf, chosen: Collection[str] = ()) -> None:
        """`chosen` are the hosts to judge for, if not those installed."""
        self.shelf, self._chosen = shelf, chosen
        self.views: dict[str, View] = {host: viewer(host).view(shelf) for host in HOSTS}
        self.entries: dict[Path, dict[str, Entry]] = {}
        """By real path, what each host that comes upon the file makes of it."""
        for host, view in self.views.items():
            for entry in view.entries:
                self.entries.setdefault(entry.file.real, {})[host] = entry

    @cached_property
    def files(self) -> list[SkillFile]:
        """The person's own skills."""
        firsts = (next(iter(by_host.values())).file for by_host in self.entries.values())
        return sorted((file for file in firsts if file.is_own), key=lambda file: str(file.real))

    @cached_property
    def installed(self) -> list[str]:
        return [host for host in HOSTS if shutil.which(host) or os.path.isdir(viewer(host).home())]  # noqa: PTH112

    @cached_property
    def present(self) -> list[str]:
        """The hosts that the person is known to care about."""
        return [*self._chosen] or self.installed

    @cached_property
    def absent(self) -> list[str]:
        """Those that are not judged, though someone with whom a skill is shared may use them."""
        return [] if self._chosen else [host for host in HOSTS if host not in self.hosts]

    @cached_property
    def hosts(self) -> list[str]:
        """Those that are judged. Where none is installed, as in CI, those that read the folders present."""
        return self.present or [host for host in HOSTS if any(host in self.entries[f.real] for f in self.files)]

    def judged(self, file: SkillFile) -> dict[str, Entry]:
        return {host: entry for host, entry in self.entries[file.real].items() if host in self.hosts}

    def listing(self, file: SkillFile) -> list[str]:
        """The judged hosts that offer it to their model."""
        return [host for host, entry in self.judged(file).items() if entry.listed]

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """For each host, the names under which it has something."""
        return {host: {entry.name for entry in view.entries} for host, view in self.views.items()}

    @cached_property
    def files_named(self) -> dict[str, set[Path]]:
        """Those that some host lists under each name."""
        files: dict[str, set[Path]] = {}
        for entry in (entry for view in self.views.values() for entry in view.entries if entry.listed):
            files.setdefault(entry.name, set()).add(entry.file.real)
        return files

    def is_switched_off(self, file: SkillFile) -> bool:
        """The person keeps it from the model in some host, and so will hardly want it linked for another."""
        return any(loss.code == "DISABLED" for entry in self.entries[file.real].values() for loss in entry.losses)

    def is_put_aside(self, file: SkillFile) -> bool:
        """In a dot-folder or inside another skill, as backups and templates are, and no judged host lists it."""
        is_inside = len(file.folders) > 1 and any(above / SKILL_FILE in self.entries for above in file.real.parents[1:])
        return (file.in_dot_folder or is_inside) and not self.listing(file)

    def not_read(self, file: SkillFile, host: str) -> Loss:
        """For a host that never comes upon the file."""
        own = next((root.path for root in self._roots[host] if root.reach == file.reach), "one of its folders")
        return Loss("NOT_READ", f"does not read {file.root}", f"Link the skill's folder into {own}.")

    @cached_property
    def _roots(self) -> dict[str, list[Root]]:
        return {host: self.shelf.roots(host) for host in HOSTS}
