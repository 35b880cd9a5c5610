"""Where Copilot CLI looks for skills and standing instructions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from self_evolve.hosts.common.view.imports import imported, imported_by, lies_in, lines_that_may_import
from self_evolve.hosts.copilot.home import copilot_home
from self_evolve.skills.reading import existing, text_or_nothing, unconditional_rules
from self_evolve.skills.roots import Loading, Root
from self_evolve.text.formats import json_setting

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI")
READS_COMMENTS = True

_IMPORT = re.compile(r"(?<!\w)@([^\s<]+)")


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
        return [own, *rules, *imported([own], imports_in, lambda path: lies_in(path, folder))]
    importing = _importing(project, new)
    files = [*importing, *existing(project / "GEMINI.md")] or [project / "AGENTS.md"]
    rules += unconditional_rules(project / ".claude/rules", "*.md", "paths")
    return list(dict.fromkeys([*files, *rules, *imported(importing, imports_in, lambda path: lies_in(path, project))]))


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    names = ((number, name) for number, line in lines_that_may_import(text) for name in _IMPORT.findall(line))
    return ((number, bare) for number, name in names if (bare := name.rstrip(".,:;!?)\"'")))


def loading(project: Path | None) -> Loading:
    """Returns also the files that come twice: it takes equal files once, but follows the imports of each afresh."""
    if project is None:
        return Loading()
    distinct = list({text_or_nothing(path): path for path in _importing(project)}.values())
    every = [*distinct, *(path for file in distinct for path in dict.fromkeys(imported_by(file, imports_in)))]
    return Loading(
        repeated=[path for number, path in enumerate(every) if path in every[:number] and lies_in(path, project)],
        spare=project / ".github/copilot-instructions.md",
        on_demand=("*/AGENTS.md", ".github/instructions/*.instructions.md"),
    )


def instruction_limit(project: Path | None) -> int | None:
    return None


def personal_file(project: Path) -> Path | None:
    return None


def memory(project: Path) -> dict[Path, str]:
    return {}


def _importing(project: Path, new: Path | None = None) -> list[Path]:
    return existing(
        *(project / name for name in ("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md")), new=new
    )


def _added_folders() -> list[Path]:
    saved = json_setting(text_or_nothing(copilot_home() / "settings.json"), "skillDirectories") or []
    names = [*os.environ.get("COPILOT_SKILLS_DIRS", "").split(","), *saved]
    return [path for name in names if (path := Path(name.strip())).is_absolute()]
