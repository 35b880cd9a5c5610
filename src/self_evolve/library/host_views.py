"""What each host shows its model of one library, worked out from the files without starting a host."""

import os
import shutil
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from self_evolve.hosts.common.view.protocol import Entry, Loss, View
from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.registry import hosts_with, require_part, viewer
from self_evolve.skills.scan import SKILL_FILE, SkillFile


class HostViews:
    """The views of all hosts, side by side. Each is worked out when first needed."""

    def __init__(self, search: SkillSearch, chosen: Collection[str] = ()) -> None:
        """`chosen` are the hosts to judge for, in place of those installed."""
        for host in chosen:
            require_part(host, "view")
        self.search, self.chosen = search, chosen
        self._views: dict[str, View] = {}

    def of(self, host: str) -> View:
        if host not in self._views:
            self._views[host] = viewer(host).view(self.search)
        return self._views[host]

    @cached_property
    def all(self) -> dict[str, View]:
        return {host: self.of(host) for host in hosts_with("view")}

    @cached_property
    def entries(self) -> dict[Path, dict[str, Entry]]:
        """What each host that finds a file makes of it, by real path."""
        entries: dict[Path, dict[str, Entry]] = {}
        for host, view in self.all.items():
            for entry in view.entries:
                entries.setdefault(entry.file.real, {})[host] = entry
        return entries

    def loadable(self, hosts: Collection[str]) -> set[Path]:
        """Returns the real paths of the skills that one of these hosts lists for its model.

        A skill is left out if any of these hosts has it switched off, or its own frontmatter asks another host to.
        """
        entries = [entry for host in hosts_with("view") if host in hosts for entry in self.of(host).entries]
        listed = {entry.file.real: entry.file for entry in entries if entry.listed}
        others = [viewer(host) for host in hosts_with("view") if host not in hosts]
        entries += [other.read(file) for other in others for file in listed.values()]
        return listed.keys() - {entry.file.real for entry in entries if not entry.listed and _is_disabled(entry)}

    @cached_property
    def files(self) -> list[SkillFile]:
        """The person's own skills."""
        firsts = (next(iter(by_host.values())).file for by_host in self.entries.values())
        return sorted((file for file in firsts if file.is_own), key=lambda file: str(file.real))

    @cached_property
    def used(self) -> list[str]:
        """The hosts that have a folder of their own, and so have been run."""
        return [host for host in hosts_with("view") if os.path.isdir(viewer(host).home())]  # noqa: PTH112

    @cached_property
    def installed(self) -> list[str]:
        return [host for host in hosts_with("view") if host in self.used or shutil.which(host)]

    @cached_property
    def present(self) -> list[str]:
        """The hosts that the person is known to care about."""
        return [*self.chosen] or self.installed

    @cached_property
    def absent(self) -> list[str]:
        """The hosts that are not judged, though someone with whom a skill is shared may use them."""
        return [] if self.chosen else [host for host in hosts_with("view") if host not in self.hosts]

    @cached_property
    def hosts(self) -> list[str]:
        """The hosts that are judged.

        Where none is installed, as in CI, they are those that read the folders present.
        """
        return self.present or [
            host for host in hosts_with("view") if any(host in self.entries[f.real] for f in self.files)
        ]

    def judged(self, file: SkillFile) -> dict[str, Entry]:
        return {host: entry for host, entry in self.entries[file.real].items() if host in self.hosts}

    def listing(self, file: SkillFile) -> list[str]:
        """Returns the judged hosts that offer it to their model."""
        return [host for host, entry in self.judged(file).items() if entry.listed]

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """The names under which each host has a skill or a command."""
        return {host: {entry.name for entry in view.entries} for host, view in self.all.items()}

    @cached_property
    def files_named(self) -> dict[str, set[Path]]:
        """The files that some host lists under each name."""
        files: dict[str, set[Path]] = {}
        for entry in (entry for view in self.all.values() for entry in view.entries if entry.listed):
            files.setdefault(entry.name, set()).add(entry.file.real)
        return files

    def is_switched_off(self, file: SkillFile) -> bool:
        """Returns whether the person keeps the skill from the model in some host."""
        return any(map(_is_disabled, self.entries[file.real].values()))

    def is_put_aside(self, file: SkillFile) -> bool:
        """Returns whether it looks like a backup or template: in a dot-folder or another skill, and not listed."""
        is_inside = len(file.folders) > 1 and any(above / SKILL_FILE in self.entries for above in file.real.parents[1:])
        return (file.in_dot_folder or is_inside) and not self.listing(file)

    def not_read(self, file: SkillFile, host: str) -> Loss:
        """Returns the loss for a host that never finds the file."""
        own = next((root.path for root in self.search.roots(host) if root.reach == file.reach), "one of its folders")
        return Loss("NOT_READ", f"does not read {file.root}", f"Link the skill's folder into {own}.")


def _is_disabled(entry: Entry) -> bool:
    return any(loss.code == "DISABLED" for loss in entry.losses)
