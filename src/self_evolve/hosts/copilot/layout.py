"""Where Copilot CLI looks for skills and standing instructions."""

import os
from pathlib import Path

from self_evolve.hosts.common.view.imports import imported, lies_in
from self_evolve.hosts.copilot.home import copilot_home
from self_evolve.skills.reading import existing, text_or_nothing, unconditional_rules
from self_evolve.skills.roots import Root
from self_evolve.text.formats import json_setting

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI")
READS_COMMENTS = True


def skill_roots(project: Path | None) -> list[Root]:
    if project:
        paths = [project / folder / "skills" for folder in (".github", ".agents", ".claude")]
    else:
        paths = [copilot_home() / "skills", Path.home() / ".agents/skills", *_added_folders()]
    return [Root(path, "project" if project else "global", "copilot", nested=True) for path in dict.fromkeys(paths)]


def instruction_files(project: Path | None, new: Path | None = None) -> list[Path]:
    """Returns the files and their imports. It follows none in GEMINI.md or a rule file, nor out of the folder."""
    folder = project / ".github" if project else copilot_home()
    own = folder / "copilot-instructions.md"
    rules = unconditional_rules(folder / "instructions", "*.instructions.md", "applyTo")
    if project is None:
        return [own, *rules, *imported([own], lambda path: lies_in(path, folder))]
    importing = existing(project / "AGENTS.md", own, project / "CLAUDE.md", new=new)
    files = [*importing, *existing(project / "GEMINI.md")] or [project / "AGENTS.md"]
    rules += unconditional_rules(project / ".claude/rules", "*.md", "paths")
    return list(dict.fromkeys([*files, *rules, *imported(importing, lambda path: lies_in(path, project))]))


def instruction_limit(project: Path | None) -> int | None:
    return None


def personal_file(project: Path) -> Path | None:
    return None


def memory(project: Path) -> dict[Path, str]:
    return {}


def _added_folders() -> list[Path]:
    saved = json_setting(text_or_nothing(copilot_home() / "settings.json"), "skillDirectories") or []
    names = [*os.environ.get("COPILOT_SKILLS_DIRS", "").split(","), *saved]
    return [path for name in names if (path := Path(name.strip())).is_absolute()]
