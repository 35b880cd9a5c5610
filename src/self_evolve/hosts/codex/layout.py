"""Where Codex looks for skills and standing instructions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from self_evolve.hosts.codex.home import codex_home
from self_evolve.hosts.common.view.settings_files import table, texts
from self_evolve.skills.reading import existing, text_or_nothing
from self_evolve.skills.roots import Loading, Root
from self_evolve.text.formats import lenient_toml

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED")
READS_COMMENTS = True

INSTRUCTION_BYTES = 32 * 1024


def skill_roots(project: Path | None) -> list[Root]:
    folders = [project / ".agents", project / ".codex"] if project else [Path.home() / ".agents", codex_home()]
    return [Root(folder / "skills", "project" if project else "global", "codex", nested=True) for folder in folders]


def instruction_files(project: Path | None, new: Path | None = None) -> list[Path]:
    """Returns the file that Codex loads: the first that exists, or in its own folder the first that is not empty."""
    if project is None:
        override = codex_home() / "AGENTS.override.md"
        return [override if text_or_nothing(override).strip() else codex_home() / "AGENTS.md"]
    names = ["AGENTS.override.md", "AGENTS.md", *texts(_settings(project).get("project_doc_fallback_filenames"))]
    paths = (project / name for name in names if Path(name).name == name)
    return existing(*paths, new=new)[:1] or [project / "AGENTS.md"]


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    return iter(())


def loading(project: Path | None) -> Loading:
    [read] = instruction_files(project)
    hidden = {path: read for path in existing(read.with_name("AGENTS.md")) if path != read}
    return Loading(hidden=hidden, on_demand=("*/AGENTS.md",))


def instruction_limit(project: Path | None) -> int | None:
    """Returns the limit for a project's file. The file in Codex's own folder is read whole."""
    if project is None:
        return None
    limit = _settings(project).get("project_doc_max_bytes")
    return limit if type(limit) is int and limit >= 0 else INSTRUCTION_BYTES


def personal_file(project: Path) -> Path | None:
    return None


def memory(project: Path) -> dict[Path, str]:
    return {}


def _settings(project: Path) -> dict[str, Any]:
    """Returns the person's configuration, with the project's own once they have trusted the project."""
    own = config(codex_home())
    is_trusted = table(own, "projects", str(project)).get("trust_level") == "trusted"
    return own | config(project / ".codex") if is_trusted else own


def config(folder: Path) -> dict[str, Any]:
    return lenient_toml(text_or_nothing(folder / "config.toml")) or {}
