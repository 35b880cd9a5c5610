"""Tells a project that cannot be read from one that has no skills or instructions. To a search they look the same."""

from collections.abc import Iterator
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.skills.reading import why_unreadable


def why_project_is_unreadable(root: Path) -> Problem | None:
    """Returns why the project's folder, or a host's folder in it, cannot be read. A missing one is no problem."""
    return why_unreadable(root) or why_unreadable(*dict.fromkeys(_host_folders(root)))


def _host_folders(root: Path) -> Iterator[Path]:
    for host in hosts_with("layout"):
        for skills in layout(host).skill_roots(root):
            if skills.path.parent.parent == root:
                yield skills.path.parent
