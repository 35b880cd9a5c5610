"""Where OpenCode looks for skills and standing instructions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.common.view.globs import files_matching
from self_evolve.hosts.common.view.imports import lies_in
from self_evolve.hosts.opencode.home import chosen_config_folder, config_folder, config_layers, global_config_folders
from self_evolve.skills.reading import existing, is_prose
from self_evolve.skills.roots import Loading, Root
from self_evolve.text.formats import json_setting

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("OPENCODE", "OPENCODE_PID", "SELF_EVOLVE_AGENT_SHELL")
"""Our plugin removes the first two for what the person does. It sets the last in the agent's shell, for good."""
READS_COMMENTS = True

_MOST_CONFIGURED_FILES = 200


def skill_roots(project: Path | None) -> list[Root]:
    paths = _project_roots(project) if project else _global_roots()
    return [Root(path, "project" if project else "global", "opencode", nested=True) for path in dict.fromkeys(paths)]


def instruction_files(project: Path | None, new: Path | None = None) -> list[Path]:
    """Returns the first usual file that exists, and the configured ones. So a new AGENTS.md hides a CLAUDE.md."""
    if project:
        own, claude, older = project / "AGENTS.md", project / "CLAUDE.md", [project / "CONTEXT.md"]
    else:
        folder = chosen_config_folder() or config_folder()
        own, claude, older = folder / "AGENTS.md", Path.home() / ".claude/CLAUDE.md", []
    borrowed = [] if _is_disabled("CLAUDE_CODE", "CLAUDE_CODE_PROMPT") else [claude]
    first = existing(own, *borrowed, *older, new=new)[:1] or [own]
    return list(dict.fromkeys([*first, *_configured_instructions(project)]))


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    return iter(())


def loading(project: Path | None) -> Loading:
    return Loading(on_demand=("*/AGENTS.md",))


def instruction_limit(project: Path | None) -> int | None:
    return None


def personal_file(project: Path) -> Path | None:
    return None


def memory(project: Path) -> dict[Path, str]:
    return {}


def _configured_instructions(project: Path | None) -> list[Path]:
    """Returns the local files under `instructions`, to which each layer of configuration adds.

    A relative pattern is the project's, wherever it is set. A project cannot make a file outside it one of its own.
    """
    folders = [project, project / ".opencode"] if project and not _is_disabled("PROJECT_CONFIG") else []
    names = (name for layer in config_layers(folders) for name in json_setting(layer, "instructions") or [])
    patterns = [_expanded(name) for name in names if name and "://" not in name]
    if project is None:
        found = [path for one in patterns if one.is_absolute() for path in files_matching(one.name, one.parent)]
    else:
        inside = (one for one in patterns if Path(os.path.normpath(project / one)).is_relative_to(project))
        found = [path for one in inside for path in files_matching(one.as_posix(), project) if lies_in(path, project)]
    return existing(*filter(is_prose, found))[:_MOST_CONFIGURED_FILES]


def _global_roots() -> list[Path]:
    configured = [path for path in _skill_paths(None) if path.is_absolute()]
    return [*_shared_roots(Path.home()), *_own_roots(global_config_folders()), *configured]


def _project_roots(project: Path) -> list[Path]:
    """Returns the project's roots. Its configuration cannot add a folder outside it."""
    if _is_disabled("PROJECT_CONFIG"):
        return _shared_roots(project)
    configured = (Path(os.path.normpath(project / path)) for path in _skill_paths(project))
    inside = [path for path in configured if path.is_relative_to(project)]
    return [*_shared_roots(project), *_own_roots([project / ".opencode"]), *inside]


def _shared_roots(folder: Path) -> list[Path]:
    if _is_disabled("EXTERNAL_SKILLS"):
        return []
    claude = [] if _is_disabled("CLAUDE_CODE", "CLAUDE_CODE_SKILLS") else [folder / ".claude/skills"]
    return [folder / ".agents/skills", *claude]


def _own_roots(folders: list[Path]) -> list[Path]:
    return [folder / name for folder in folders for name in ("skills", "skill")]


def _skill_paths(project: Path | None) -> list[Path]:
    """Returns `skills.paths`, where each layer of configuration replaces the list of the one before."""
    for layer in reversed(config_layers([project, project / ".opencode"] if project else [])):
        if (names := json_setting(layer, "skills", "paths")) is not None:
            return [_expanded(name) for name in names]
    return []


def _expanded(name: str) -> Path:
    name = re.sub(r"\{env:(\w+)\}", lambda variable: os.environ.get(variable[1], ""), name)
    return Path.home() / name[2:] if name.startswith("~/") else Path(name)


def _is_disabled(*switches: str) -> bool:
    return any(os.environ.get(f"OPENCODE_DISABLE_{switch}", "").lower() in {"1", "true"} for switch in switches)
