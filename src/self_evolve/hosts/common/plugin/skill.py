"""Puts the plugin's one skill into its copies, or takes it out for a person who has declined it."""

import shutil
from pathlib import Path

from self_evolve.hosts.common.plugin.protocol import SHIPPED, filled
from self_evolve.store.saving import replace_file

_IN_A_COPY = "skills/self-evolve/SKILL.md"
SKILL = SHIPPED / "marketplace/self-evolve" / _IN_A_COPY


def write_skill(plugin: Path, *, wanted: bool) -> None:
    """Updates one copy of a plugin, if it is there."""
    path = plugin / _IN_A_COPY
    if wanted and plugin.is_dir():
        replace_file(path, filled(SKILL))
    elif path.parent.is_dir():
        shutil.rmtree(path.parent)
