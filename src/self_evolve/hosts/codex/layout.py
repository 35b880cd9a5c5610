"""Where Codex looks for skills and standing instructions."""

from pathlib import Path
from typing import Any

from self_evolve.hosts.codex.home import codex_home
from self_evolve.skills.reading import existing, text_or_nothing
from self_evolve.skills.roots import Root
from self_evolve.text.formats import lenient_toml

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED")


def skill_roots(project: Path | None) -> list[Root]:
    folders = [project / ".agents", project / ".codex"] if project else [Path.home() / ".agents", codex_home()]
    return [Root(folder / "skills", "project" if project else "global", "codex", nested=True) for folder in folders]


def instruction_files(project: Path | None) -> list[Path]:
    """Codex loads one file from a folder: the first that exists."""
    folder = project or codex_home()
    names = ["AGENTS.override.md", "AGENTS.md", *(_fallback_names() if project else [])]
    return existing(*(folder / name for name in names))[:1] or [folder / "AGENTS.md"]


def _fallback_names() -> list[str]:
    names = config(codex_home()).get("project_doc_fallback_filenames")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def config(folder: Path) -> dict[str, Any]:
    return lenient_toml(text_or_nothing(folder / "config.toml")) or {}
