"""Files that a skill sends the agent to, and that are not there."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from self_evolve.doctor.audit.cues import is_made_first
from self_evolve.doctor.findings import Finding, Severity, some_of
from self_evolve.library.host_views import HostViews
from self_evolve.skills.frontmatter import split_block
from self_evolve.skills.scan import SkillFile

_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+).*?(?:^[ \t]*+\1[`~]*+[ \t\r]*+$|\Z)", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"(`++)[^\n]*?\1")
_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^\s()]{1,300}))(?: \"[^\"\n]*\")?\)")
_FILE = re.compile(r"(?![/~])[\w ./-]*\w\.[A-Za-z]\w{0,5}")
# The three folders that the Agent Skills specification names, or any path from a variable for the skill's folder.
_BUNDLED = re.compile(
    r"(?:(?P<own>\$\{?(?:CLAUDE_)?SKILL_DIR\}?/|\{baseDir\}/)|(?<![\w./}>$~-])(?:\./)?(?=(?:references|scripts|assets)/))"
    r"(?P<path>[\w./-]{1,300}\.[A-Za-z]\w{0,5})(?![\w/*{<-]|\.\w)"
)
_HINTS = ("references/", "scripts/", "assets/", "SKILL_DIR", "{baseDir}")
_MENTIONS_OF_A_GUIDE = 3
_EXAMPLE = re.compile(r"(?i)\b(?:e\.g\.|examples?\b(?![./])|such as)")
_PLACEHOLDER = re.compile(r"(?i)path/to/|\.\.\.|\b(?:foo|xxx+|yyyy|your[\w-]*|my[-_]\w+|file(?:name)?)\b")


def dangling_references(views: HostViews) -> Iterator[Finding]:
    for file in views.files:
        if not views.is_put_aside(file) and (missing := missing_files(file)):
            step = "Add the files to the skill's folder, or correct the paths."
            is_of_other_skills = all(path.startswith("..") for path in missing)
            step = "Install the skills that it builds on, or correct the paths." if is_of_other_skills else step
            # A link to a whole other skill is most often a "see also".
            severity: Severity = (
                "note" if all(path.endswith("/SKILL.md") and path[0] == "." for path in missing) else "warning"
            )
            place = file.text.find(missing[0]) if missing[0] in file.text else file.text.find(Path(missing[0]).name)
            line, message = file.text.count("\n", 0, max(0, place)) + 1, f"Not there: {some_of(missing)}."
            yield Finding("DANGLING_REFERENCE", severity, str(file.real), message, step, line=line)


def missing_files(file: SkillFile) -> list[str]:
    """Returns the paths that the skill names and that are neither in its folder nor in its project."""
    folders = [file.real.parent, file.path.parent, *(file.path.parents if file.reach == "project" else ())]
    named = dict.fromkeys(os.path.normpath(path) for path in _paths(file) if not _PLACEHOLDER.search(path))
    return [path for path in named if not any(_exists(folder, path) for folder in folders)]


def _paths(file: SkillFile) -> Iterator[str]:
    body = split_block(file.text)[1]
    for line in _FENCE.sub("", body).split("\n") if "](" in body else ():
        for bracketed, plain in _LINK.findall(_SPAN.sub("", line[:5000])) if "](" in line else ():
            path = unquote(re.split("[#?]", bracketed or plain)[0])
            if _FILE.fullmatch(path) and not path.startswith("www."):
                yield path
    # A skill about writing skills is full of paths that are only examples.
    is_about_skills = body.count("SKILL.md") - body.count("/SKILL.md") >= _MENTIONS_OF_A_GUIDE
    for line in body.split("\n") if any(hint in body for hint in _HINTS) and not is_about_skills else ():
        if "/" in line and any(hint in line for hint in _HINTS) and not _EXAMPLE.search(line):
            bundled = (found["path"] for found in _BUNDLED.finditer(line) if _is_bundled(found, file))
            yield from (path for path in bundled if not is_made_first(line, path))


def _is_bundled(found: re.Match[str], file: SkillFile) -> bool:
    """Returns whether the path means a file of the skill's, and not the repository's own `scripts` or `assets`."""
    top = found["path"].partition("/")[0]
    return bool(found["own"]) or top == "references" or _exists(file.real.parent, top)


def _exists(folder: Path, path: str) -> bool:
    return os.path.exists(f"{folder}/{path}")  # noqa: PTH110
