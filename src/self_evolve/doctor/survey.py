"""Every host's view of one library, side by side."""

import os
import shutil
from functools import cached_property
from pathlib import Path

from self_evolve.hosts.registry import HOSTS, viewer
from self_evolve.hosts.shelf import Shelf, SkillFile
from self_evolve.hosts.view import Entry, Loss, View
from self_evolve.skills.roots import Root


class Survey:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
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
    def hosts(self) -> list[str]:
        """Those that are judged. Where none is installed, as in CI, those that read the folders present."""
        return self.installed or [host for host in HOSTS if any(host in self.entries[f.real] for f in self.files)]

    def judged(self, file: SkillFile) -> dict[str, Entry]:
        return {host: entry for host, entry in self.entries[file.real].items() if host in self.hosts}

    def listing(self, file: SkillFile) -> list[str]:
        """The judged hosts that offer it to their model."""
        return [host for host, entry in self.judged(file).items() if entry.listed]

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """For each host, the names under which it has something."""
        return {host: {entry.name for entry in view.entries} for host, view in self.views.items()}

    def is_switched_off(self, file: SkillFile) -> bool:
        """The person keeps it from the model in some host, and so will hardly want it linked for another."""
        return any(loss.code == "DISABLED" for entry in self.entries[file.real].values() for loss in entry.losses)

    def not_read(self, file: SkillFile, host: str) -> Loss:
        """For a host that never comes upon the file."""
        own = next((root.path for root in self._roots[host] if root.reach == file.reach), "one of its folders")
        return Loss("NOT_READ", f"does not read {file.root}", f"Link the skill's folder into {own}.")

    @cached_property
    def _roots(self) -> dict[str, list[Root]]:
        return {host: self.shelf.roots(host) for host in HOSTS}
