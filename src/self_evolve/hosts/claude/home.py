"""Where Claude Code keeps its own files."""

import os
from pathlib import Path


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def state_file() -> Path:
    """It lies beside the home folder, unless that has been moved."""
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
