"""Where Claude Code looks for skills and standing instructions."""

from pathlib import Path

from self_evolve.hosts.claude.home import claude_home, settings_layers
from self_evolve.hosts.claude.memory import loaded_memory
from self_evolve.hosts.common.view.globs import matches
from self_evolve.hosts.common.view.imports import imported, lies_in
from self_evolve.hosts.common.view.settings_files import texts
from self_evolve.skills.reading import existing, unconditional_rules
from self_evolve.skills.roots import Root

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
READS_COMMENTS = False

_MOST_IMPORT_HOPS = 4


def skill_roots(project: Path | None) -> list[Root]:
    if project is None:
        return [Root(claude_home() / "skills", "global", "claude")]
    return [Root(project / ".claude/skills", "project", "claude")]


def instruction_files(project: Path | None, new: Path | None = None) -> list[Path]:
    layers = settings_layers(project) if project else settings_layers()
    excludes = [pattern for layer in layers for pattern in texts(layer.get("claudeMdExcludes"))]

    def kept(*paths: Path) -> list[Path]:
        return [path for path in paths if not matches(path, excludes)]

    def may_import(path: Path) -> bool:
        """Returns whether the file is not excluded, and for a project lies inside it."""
        return bool(kept(path)) and (project is None or lies_in(path, project))

    if project is None:
        folder = claude_home()
        files = kept(folder / "CLAUDE.md")
    else:
        folder = project / ".claude"
        own, shared = (kept(project / name, folder / name) for name in ("CLAUDE.md", "AGENTS.md"))
        personal = existing(*kept(personal_file(project)), new=new)
        # AGENTS.md is read only while there is no CLAUDE.md or CLAUDE.local.md, so creating one would switch it off.
        for_the_team = existing(*own, new=new) or ([] if personal else existing(*shared, new=new))
        files = [*(for_the_team or own[:1]), *personal]
    files += kept(*unconditional_rules(folder / "rules", "*.md", "paths"))
    return [*files, *imported(files, may_import, _MOST_IMPORT_HOPS)]


def instruction_limit(project: Path | None) -> int | None:
    return None


def personal_file(project: Path) -> Path:
    return project / "CLAUDE.local.md"


def memory(project: Path) -> dict[Path, str]:
    return loaded_memory(project)
