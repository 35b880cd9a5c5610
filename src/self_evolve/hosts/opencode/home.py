"""Where OpenCode keeps its own files."""

import os
from collections.abc import Sequence
from pathlib import Path

from self_evolve.skills.reading import text_or_nothing

CONFIG_NAMES = ("opencode.json", "opencode.jsonc")


def data_folder() -> Path:
    return _xdg_folder("XDG_DATA_HOME", ".local/share")


def cache_folder() -> Path:
    return _xdg_folder("XDG_CACHE_HOME", ".cache")


def config_folder() -> Path:
    return _xdg_folder("XDG_CONFIG_HOME", ".config")


def chosen_config_folder() -> Path | None:
    """Returns the folder that OPENCODE_CONFIG_DIR names, which is read as well as the usual one."""
    return _from_environment("OPENCODE_CONFIG_DIR")


def global_config_folders() -> list[Path]:
    return [config_folder(), *_extra_config_folders()]


def config_layers(project_folders: Sequence[Path] = ()) -> list[str]:
    """Returns the text of each layer of configuration, the weakest first."""
    files = [config_folder() / name for name in ("config.json", *CONFIG_NAMES)]
    files += filter(None, [_from_environment("OPENCODE_CONFIG")])
    files += [folder / name for folder in (*project_folders, *_extra_config_folders()) for name in CONFIG_NAMES]
    return [*map(text_or_nothing, files), os.environ.get("OPENCODE_CONFIG_CONTENT", "")]


def _extra_config_folders() -> list[Path]:
    return [Path.home() / ".opencode", *filter(None, [chosen_config_folder()])]


def _xdg_folder(variable: str, usual: str) -> Path:
    return (_from_environment(variable) or Path.home() / usual) / "opencode"


def _from_environment(variable: str) -> Path | None:
    return Path(value).absolute() if (value := os.environ.get(variable)) else None
