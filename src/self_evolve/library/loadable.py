"""Which skills a model can load by itself."""

from collections.abc import Sequence
from pathlib import Path

from self_evolve.hosts.common.view.protocol import Entry
from self_evolve.hosts.common.view.shelf import Shelf
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import viewer


def loadable_skills(project: Path | None, hosts: Sequence[str]) -> set[Path]:
    """The real paths of those that one of the hosts lists for its model in the project's top folder.

    Not one that any of these hosts has switched off, nor one whose own frontmatter asks some host to.
    """
    shelf = Shelf([project] if project else [])
    entries = [entry for host in hosts for entry in viewer(host).view(shelf).entries]
    listed = {entry.file.real: entry.file for entry in entries if entry.listed}
    entries += [viewer(host).read(file) for host in HOSTS if host not in hosts for file in listed.values()]
    return listed.keys() - {entry.file.real for entry in entries if _is_switched_off(entry)}


def _is_switched_off(entry: Entry) -> bool:
    return not entry.listed and any(loss.code == "DISABLED" for loss in entry.losses)
