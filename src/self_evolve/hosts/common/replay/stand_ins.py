"""Makes skills and queries safe to hand to a host."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml
from msgspec import Struct

from self_evolve.hosts.common.replay.stage import Staged
from self_evolve.skills.document import Document, parse
from self_evolve.skills.scan import SKILL_FILE
from self_evolve.skills.validity import MAX_NAME

# A host does not take it for a space, and a model reads past it.
WORD_JOINER = "\u2060"

_KEYS_THAT_ROUTE = ("when_to_use", "disable-model-invocation", "user-invocable", "paths")
_MENTION = re.compile(r"\A(?=\s*[/!])|(?<![A-Za-z0-9])(?=@)|(?<=\$)(?=[\w:-])")


class StandIn(Struct, frozen=True):
    """A skill as a host shows it before loading it."""

    name: str
    folder: str
    """Its folder's name, which is also what the host calls it. Empty for a skill that is left out."""
    document: Document


def stand_ins(skills: Sequence[Staged]) -> list[StandIn]:
    """Returns a stand-in for the first skill of each name. Names that need no change get their folders first."""
    found: dict[str, StandIn] = {}
    taken = {""}
    for skill in sorted(skills, key=lambda skill: _folder_name(skill.name) != skill.name):
        document, folder = parse(skill.content), _folder_name(skill.name)
        usable = folder.lower() not in taken and (document.description or document.body.strip())
        found.setdefault(skill.name, StandIn(skill.name, folder if usable else "", document))
        taken.add(found[skill.name].folder.lower())
    return list(found.values())


def write_stand_ins(skills: Iterable[StandIn], root: Path) -> None:
    root.mkdir(parents=True)
    for skill in skills:
        if skill.folder:
            (root / skill.folder).mkdir()
            (root / skill.folder / SKILL_FILE).write_text(_text(skill), encoding="utf-8", errors="replace")


def without_mentions(query: str) -> str:
    """Disables a leading `/` or `!`, which would run a command, and `@path` or `$skill`, which would read a file."""
    return _MENTION.sub(WORD_JOINER, query)


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:MAX_NAME].strip(".-")


def _text(skill: StandIn) -> str:
    """Returns a SKILL.md with only what routing needs, so that nothing which some release executes slips through."""
    document = skill.document
    fields: dict[str, object] = {"name": skill.folder}
    if document.description:
        fields["description"] = document.description
    fields |= {key: document.fields[key] for key in _KEYS_THAT_ROUTE if key in document.fields}
    # A host may end the frontmatter at any ---, even inside a value, and read the rest as the body.
    frontmatter = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=2**30)
    frontmatter = frontmatter.replace("---", "—").replace("!`", "! `").replace("```!", "``` !")
    # Some hosts show the first line of the body in place of a missing description.
    first_line = re.sub(r"[`~!@$]", "", document.body.strip().partition("\n")[0])
    return f"---\n{frontmatter}---\n{first_line}\n"
