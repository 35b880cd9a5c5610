"""Skills that an instruction file tells the agent to use, and that neither the repository nor any host has."""

import re
from collections.abc import Iterator

from self_evolve.doctor.audit.audit import Audit
from self_evolve.doctor.audit.cues import is_example, is_placeholder
from self_evolve.doctor.audit.mentions import own_lines
from self_evolve.doctor.audit.near import advice, is_misspelt, near_name
from self_evolve.doctor.audit.results import Result, renaming, result

_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_NAMED = re.compile(
    rf"(?:`|\*\*)[/$]?({_NAME})(?:`|\*\*) [Ss]kill\b(?!s)|\b[Ss]kill:? `[/$]?({_NAME})`"
    rf"|\b(?:[Uu]se|[Ll]oad|[Ii]nvoke|[Rr]un|[Ff]ollow) the /?([a-z][a-z0-9]*(?:-[a-z0-9]+)+) skill\b"
)
_TYPED = re.compile(rf"\b(?:[Uu]se|[Ii]nvoke|[Rr]un) `[/$]({_NAME})`")
_BUILT_IN = """batch claude-api code-review compact debug imagegen init loop openai-docs review run schedule
security-review simplify skill-creator skill-installer update-config verify"""


def dead_skills(audit: Audit) -> Iterator[Result]:
    known: set[str] | None = None
    for document in (one for one in audit.documents if one.is_prose and one.kind != "memory"):
        for line in (line for line in own_lines(document) if line.language is None and "plugin" not in line.text):
            named = ["".join(found) for found in _NAMED.findall(line.text)] if "kill" in line.text else []
            for name in dict.fromkeys([*named, *_TYPED.findall(line.text)]):
                known = _known_skills(audit) if known is None else known
                if name in known or is_placeholder(name) or is_example(line.text, name):
                    continue
                # `/name` may also be a host's own command, or a route.
                if (near := near_name(name, known)) or name in named:
                    is_sure = bool(near) and is_misspelt(name, near)
                    written = next(one for one in (f"/{name}", f"${name}", name) if one in line.text)
                    repair = (
                        renaming(document, [line.number], written, written.replace(name, near)) if is_sure else None
                    )
                    fix = advice(near, is_sure=is_sure) if near else "Add the skill, or remove the mention."
                    message = f"There is no `{name}` skill in the repository, or installed here."
                    yield result("DEAD_SKILL", "warning", document, line.number, message, fix, repair=repair)


def _known_skills(audit: Audit) -> set[str]:
    listed = {name.rpartition(":")[2] for names in audit.views.names.values() for name in names}
    files = (path.split("/") for path in (audit.repository.files if audit.repository else ()) if path.endswith(".md"))
    kinds = {"skills", "commands", "command", "agents", "prompts"}
    own = [parts for parts in files if parts[1:] and (parts[-1] == "SKILL.md" or kinds & {*parts})]
    return (
        listed
        | {*_BUILT_IN.split()}
        | {parts[-2] if parts[-1] == "SKILL.md" else parts[-1].partition(".")[0] for parts in own}
    )
