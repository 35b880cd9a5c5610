"""Where Copilot CLI looks for skills and standing instructions."""

import os
from pathlib import Path

from self_evolve.hosts.copilot.home import copilot_home
from self_evolve.skills.reading import existing, text_or_nothing, unconditional_rules
from self_evolve.skills.roots import Root
from self_evolve.text.formats import json_setting

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI")


def skill_roots(project: Path | None) -> list[Root]:
    if project:
        paths = [project / folder / "skills" for folder in (".github", ".agents", ".claude")]
    else:
        paths = [copilot_home() / "skills", Path.home() / ".agents/skills", *_added_folders()]
    return [Root(path, "project" if project else "global", "copilot", nested=True) for path in dict.fromkeys(paths)]


def instruction_files(project: Path | None) -> list[Path]:
    folder = project / ".github" if project else copilot_home()
    own = folder / "copilot-instructions.md"
    rules = unconditional_rules(folder / "instructions", "*.instructions.md", "applyTo")
    if project is None:
        return [own, *rules]
    files = existing(project / "AGENTS.md", own, project / "CLAUDE.md", project / "GEMINI.md")
    return [
        *(files or [project / "AGENTS.md"]),
        *rules,
        *unconditional_rules(project / ".claude/rules", "*.md", "paths"),
    ]


def _added_folders() -> list[Path]:
    saved = json_setting(text_or_nothing(copilot_home() / "settings.json"), "skillDirectories") or []
    names = [*os.environ.get("COPILOT_SKILLS_DIRS", "").split(","), *saved]
    return [path for name in names if (path := Path(name.strip())).is_absolute()]
