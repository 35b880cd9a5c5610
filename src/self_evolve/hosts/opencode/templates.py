"""The slash-command templates on disk, and what a person typed into one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from self_evolve.hosts.opencode.home import config_layers, global_config_folders
from self_evolve.skills.reading import read_regular

FEWEST_FIXED_CHARS = 20
"""A template such as `Fix $ARGUMENTS` would also match what people type."""
OPENING_CHARS = 80
BUILT_IN_OPENINGS = (
    "Create or update `AGENTS.md` for this repository.\n\nThe goal is a compact instruction file",
    "You are a code reviewer. Your job is to review code changes and provide actionable feedback.",
)

_ARGUMENT = re.compile(r"\$ARGUMENTS|\$\d+")
_INSERTED = re.compile(r"!`[^`]+`|\{(?:file|env):[^}]+\}")
_GAP = re.compile(f"{_INSERTED.pattern}|{_ARGUMENT.pattern}")
_CONFIGURED = re.compile(r'"template"\s*:\s*("(?:[^"\\]|\\.)*+")')


class Template(Struct, frozen=True):
    text: str
    fixed: tuple[str, ...]
    """The stretches that the host leaves as they are."""
    modified: float


def templates_for(directory: str) -> list[Template]:
    """Returns the templates for a session in `directory`, those with the most fixed text first."""
    project = [folder for above in _up_to_repository(Path(directory)) for folder in (above, above / ".opencode")]
    texts = [*_in_files([*global_config_folders(), *project[1::2]]), *_in_settings(project)]
    found = [Template(text, tuple(part.strip() for part in _GAP.split(text)), modified) for text, modified in texts]
    telling = [template for template in found if _fixed_chars(template) >= FEWEST_FIXED_CHARS]
    return sorted(telling, key=_fixed_chars, reverse=True)


def typed_arguments(words: str, at: float, templates: list[Template]) -> str | None:
    """Returns as much of the arguments as is surely the person's, or None unless `words` came from a template."""
    for template in templates:
        if (gaps := _gaps(words, template)) is not None:
            # A command's output can imitate the text around it, and an edit can leave old text in a gap.
            is_sure = not _INSERTED.search(template.text) and template.modified <= at
            return " ".join(dict.fromkeys(filter(None, map(str.strip, gaps)))) if is_sure else ""
    # A template that has been edited since mostly still opens in the same way.
    openings = [template.fixed[0][:OPENING_CHARS] for template in templates if len(template.fixed[0]) >= OPENING_CHARS]
    return "" if words.startswith((*BUILT_IN_OPENINGS, *openings)) else None


def _gaps(words: str, template: Template) -> list[str] | None:
    """Returns what lies between the fixed stretches, if all are there. A regex with many gaps could take for ever."""
    first, *others = template.fixed
    if not words.startswith(first):
        return None
    rest = words[len(first) :]
    # Arguments that have no place in the template follow it, after a blank line.
    if not others:
        return [rest] if not rest or rest.startswith("\n\n") else None
    if _ARGUMENT.search(template.text):
        if not rest.endswith(last := others.pop()):
            return None
        rest = rest.removesuffix(last)
    gaps = []
    for stretch in filter(None, others):
        gap, found, rest = rest.partition(stretch)
        if not found:
            return None
        gaps.append(gap)
    return [*gaps, rest]


def _fixed_chars(template: Template) -> int:
    return sum(map(len, template.fixed))


def _up_to_repository(folder: Path) -> Iterator[Path]:
    if folder.is_absolute():
        for above in (folder, *folder.parents):
            yield above
            if os.path.lexists(above / ".git"):
                return


def _in_files(config_folders: list[Path]) -> Iterator[tuple[str, float]]:
    present = filter(os.path.isdir, config_folders)
    for folder in dict.fromkeys(config / name for config in present for name in ("command", "commands")):
        paths = []
        with suppress(OSError, ValueError):
            paths = sorted(folder.rglob("*.md"))
        for path in paths:
            from self_evolve.skills.document import parse

            with suppress(OSError):
                yield parse(read_regular(path)).body.strip(), path.stat().st_mtime


def _in_settings(project_folders: list[Path]) -> Iterator[tuple[str, float]]:
    """Yields the templates in settings, with no time, since settings change for many reasons."""
    for layer in config_layers(project_folders):
        for quoted in _CONFIGURED.findall(layer):
            with suppress(msgspec.DecodeError):
                yield msgspec.json.decode(quoted, type=str).strip(), 0.0
