"""The notes that Claude Code keeps for itself about a project, as far as it loads them into every session."""

import os
import re
from pathlib import Path

from self_evolve.hosts.claude.home import claude_home, settings_layers
from self_evolve.hosts.common.view.settings_files import merged, table, texts
from self_evolve.skills.reading import text_or_nothing

_MOST_LINES = 200
_MOST_CHARACTERS = 25_000


def loaded_memory(project: Path) -> dict[Path, str]:
    settings = merged(settings_layers(project))
    switch = str({**os.environ, **table(settings, "env")}.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY")).lower()
    if settings.get("autoMemoryEnabled") is False or switch in ("1", "true", "yes", "on"):
        return {}
    chosen = (
        Path.home() / name[2:] if name.startswith("~/") else Path(name)
        for name in texts(settings.get("autoMemoryDirectory"))
    )
    usual = claude_home() / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(project)) / "memory"
    path = next(filter(Path.is_absolute, chosen), usual) / "MEMORY.md"
    whole = text_or_nothing(path)
    text = "\n".join(whole.strip().split("\n")[:_MOST_LINES])
    if len(text) > _MOST_CHARACTERS:
        text = text[: _MOST_CHARACTERS + 1].rpartition("\n")[0] or text[:_MOST_CHARACTERS]
    # Blank lines at the top are not counted, and are put back so that line numbers stay those of the file.
    return {path: whole[: len(whole) - len(whole.lstrip())] + text} if text else {}
