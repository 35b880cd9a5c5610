"""Where Claude Code looks for skills and standing instructions."""

import os
import re
from pathlib import Path

from self_evolve.hosts.claude.home import claude_home
from self_evolve.skills.reading import existing, text_or_nothing, unconditional_rules
from self_evolve.skills.roots import Root

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S+\.md)\b")
_MAX_FILES = 50


def skill_roots(project: Path | None) -> list[Root]:
    if project is None:
        return [Root(claude_home() / "skills", "global", "claude")]
    return [Root(project / ".claude/skills", "project", "claude")]


def instruction_files(project: Path | None) -> list[Path]:
    if project is None:
        folder = claude_home()
        files = [folder / "CLAUDE.md"]
    else:
        folder = project / ".claude"
        # AGENTS.md is read only while there is no CLAUDE.md, so creating one beside it would switch it off.
        files = (
            existing(project / "CLAUDE.md", folder / "CLAUDE.md", project / "CLAUDE.local.md")
            or existing(project / "AGENTS.md", folder / "AGENTS.md")
            or [project / "CLAUDE.md"]
        )
    return _with_imports([*files, *unconditional_rules(folder / "rules", "*.md", "paths")], project)


def _with_imports(files: list[Path], project: Path | None) -> list[Path]:
    """Adds the Markdown files named by `@path`. A project cannot make a file outside it one of its own."""
    for file in files:
        for name in _IMPORT.findall(_CODE.sub("", text_or_nothing(file))):
            written = Path.home() / name[2:] if name.startswith("~/") else file.parent / name
            for path in existing(Path(os.path.normpath(written))):
                in_reach = project is None or path.resolve().is_relative_to(project.resolve())
                if in_reach and path not in files and len(files) < _MAX_FILES:
                    files.append(path)
    return files
