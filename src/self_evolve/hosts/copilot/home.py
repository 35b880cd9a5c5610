"""Where Copilot CLI keeps its own files."""

import os
from pathlib import Path


def copilot_home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").absolute()
