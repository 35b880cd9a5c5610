"""Where Claude Code looks for skills and standing instructions."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from self_evolve.hosts.claude.home import claude_home, settings_layers
from self_evolve.hosts.claude.memory import loaded_memory
from self_evolve.hosts.common.view.globs import matches
from self_evolve.hosts.common.view.imports import imported, lies_in, lines_that_may_import
from self_evolve.hosts.common.view.settings_files import texts
from self_evolve.skills.outline import outline
from self_evolve.skills.reading import existing, unconditional_rules
from self_evolve.skills.roots import Loading, Root

AGENT_SHELL_VARIABLES: tuple[str, ...] = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
READS_COMMENTS = False

_MOST_IMPORT_HOPS = 4
_IMPORT = re.compile(r"(?<!\S)[*\[]{0,3}@((?:[^\s\\*<\]#]|\\ )+)")
_MAY_BE_A_BLOCK = re.compile(r"^(?: {4}|\t).*@|^ {0,3}<[/\w]", re.MULTILINE)


def skill_roots(project: Path | None) -> list[Root]:
    if project is None:
        return [Root(claude_home() / "skills", "global", "claude")]
    return [Root(project / ".claude/skills", "project", "claude")]


def instruction_files(project: Path | None, new: Path | None = None) -> list[Path]:
    kept = _without_excluded(project)

    def may_import(path: Path) -> bool:
        """Returns whether the file is not excluded, and for a project lies inside it."""
        return bool(kept(path)) and (project is None or lies_in(path, project))

    if project is None:
        files = kept(claude_home() / "CLAUDE.md")
    else:
        own, shared = (kept(*_named(project, name)) for name in ("CLAUDE.md", "AGENTS.md"))
        personal = existing(*kept(personal_file(project)), new=new)
        # AGENTS.md is read only while there is no CLAUDE.md or CLAUDE.local.md, here or in a folder above.
        is_off = personal or kept(*_own_files(_folders_above(project)))
        for_the_team = existing(*own, new=new) or ([] if is_off else existing(*shared, new=new))
        files = [*(for_the_team or own[:1]), *personal]
    files += kept(*_rules(project / ".claude" if project else claude_home()))
    return [*files, *imported(files, imports_in, may_import, _MOST_IMPORT_HOPS)]


def imports_in(text: str) -> Iterator[tuple[int, str]]:
    """Yields the imports. Punctuation may follow one. It takes none from indented code or a block of HTML."""
    found = [(number, name) for number, line in lines_that_may_import(text) for name in _IMPORT.findall(line)]
    blocks = outline(text) if found and _MAY_BE_A_BLOCK.search(text) else []
    skipped = {n + 1 for one in blocks if one.kind in ("code_block", "html_block") for n in range(one.start, one.end)}
    names = ((number, name.replace("\\ ", " ").rstrip(".,:;!?)")) for number, name in found if number not in skipped)
    return ((number, name) for number, name in names if name)


def loading(project: Path | None) -> Loading:
    kept, folder = _without_excluded(project), project / ".claude" if project else claude_home()
    usual = [*(_own_files([project]) if project else existing(folder / "CLAUDE.md")), *_rules(folder)]
    shared = existing(*_named(project, "AGENTS.md")) if project else []
    excluded = {path: "`claudeMdExcludes` in its settings" for path in (*usual, *shared) if not kept(path)}
    if project is None:
        return Loading(excluded=excluded)
    above = _folders_above(project)
    own = kept(*_own_files([project, *above]))
    inherited = _own_files(above) if own else existing(*(one / "AGENTS.md" for one in above))
    inherited += [rule for one in above if one / ".claude" != claude_home() for rule in _rules(one / ".claude")]
    return Loading(
        inherited=kept(*inherited),
        hidden={path: own[0] for path in kept(*shared) if own},
        excluded=excluded,
        spare=next(iter(kept(folder / "CLAUDE.md")), None),
        on_demand=("*/CLAUDE.md", ".claude/rules/*.md"),
    )


def instruction_limit(project: Path | None) -> int | None:
    return None


def personal_file(project: Path) -> Path:
    return project / "CLAUDE.local.md"


def memory(project: Path) -> dict[Path, str]:
    return loaded_memory(project)


def _without_excluded(project: Path | None) -> Callable[..., list[Path]]:
    layers = settings_layers(project) if project else settings_layers()
    excludes = [pattern for layer in layers for pattern in texts(layer.get("claudeMdExcludes"))]
    return lambda *paths: [path for path in paths if not matches(path, excludes)]


def _named(folder: Path, name: str) -> list[Path]:
    return [folder / name, folder / ".claude" / name]


def _own_files(folders: list[Path]) -> list[Path]:
    """Returns the CLAUDE.md and CLAUDE.local.md files of the folders, apart from the user-level one."""
    named = (path for folder in folders for path in (*_named(folder, "CLAUDE.md"), personal_file(folder)))
    return existing(*(path for path in named if path.parent != claude_home()))


def _folders_above(project: Path) -> list[Path]:
    return list(project.parents)[:-1]


def _rules(folder: Path) -> list[Path]:
    return unconditional_rules(folder / "rules", "*.md", "paths")
