"""Where Claude Code keeps its own files."""

import os
from pathlib import Path
from typing import Any

from self_evolve.hosts.common.view.settings_files import json_file


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def settings_layers(*projects: Path) -> list[dict[str, Any]]:
    """Returns each layer of settings, the weakest first: the person's own, then those of each folder."""
    files = [project / ".claude" / name for project in projects for name in ("settings.json", "settings.local.json")]
    return [*map(json_file, [claude_home() / "settings.json", *files])]


def state_file() -> Path:
    """Returns the path of `.claude.json`. It lies beside Claude Code's folder, unless that has been moved."""
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
