"""Paths as people read them."""

import os
import re
from pathlib import Path


def short_path(path: str) -> str:
    home = Path.home()
    return str("~" / Path(path).relative_to(home)) if Path(path).is_relative_to(home) else path


def with_short_paths(prose: str) -> str:
    home = re.escape(f"{Path.home()}{os.sep}")
    return re.sub(rf"(?<!\S){home}", lambda _: f"~{os.sep}", prose)
