"""Lays a draft on the files as they are now."""

import os
import re
from difflib import unified_diff
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.library.catalog import Skill
from self_evolve.library.instructions import with_rules
from self_evolve.library.library import Library
from self_evolve.recommend.records import Draft, FileChange, Form, Kind, Recommendation
from self_evolve.skills import edit
from self_evolve.skills.checks import quote_imports
from self_evolve.skills.document import parse
from self_evolve.skills.reading import digest, read
from self_evolve.text.details import project_detail
from self_evolve.text.tokens import tokens

PROMOTED = Path(".github", "skills")

LEARNED = "learned-"


class Change(Struct, frozen=True):
    target: str | None
    original: bytes | None
    content: bytes
    links: tuple[str, ...] = ()
    companions: tuple[FileChange, ...] = ()
    removes: bool = False

    @property
    def paths(self) -> list[str]:
        """The real file, the other files, then the links to their folders."""
        others = [one.path for one in self.companions]
        links = [link for one in self.companions for link in one.links]
        return [*filter(None, [self.target]), *others, *self.links, *links]

    def is_based_like(self, recommendation: Recommendation) -> bool:
        stored = (recommendation.target, recommendation.original, recommendation.links, recommendation.companions)
        return (self.target, self.original, self.links, self.companions) == stored


def change_of(recommendation: Recommendation) -> Change:
    return Change(**{name: getattr(recommendation, name) for name in Change.__struct_fields__})


def change_now(recommendation: Recommendation, library: Library) -> Change:
    """What it would write on the files as they are now."""
    if recommendation.draft.exact:
        return _exact_now(change_of(recommendation), library)
    if file := recommendation.draft.file:
        if digest(read(Path(file.path))) != file.hash:
            message = f"{file.path} has changed since it was shown."
            raise Problem(
                "TARGET_CHANGED", message, f"self-evolve review {recommendation.id}", consequence="Nothing was written."
            )
        return promotion(recommendation.draft.name, recommendation.content, library)
    if not recommendation.draft.scope:
        return render(recommendation.draft, library)
    target = Path(recommendation.target or "")
    skill = library.skill_at(target)
    if skill is None or skill.not_a_target:
        raise _not_a_target(recommendation.draft.name, skill)
    return _on_the_files(change_of(recommendation))


def exact_draft(kind: Kind, title: str, why: str, change: Change) -> Draft:
    target = Path(change.target or "")
    form: Form = "skill" if target.name.upper() == "SKILL.MD" else "instruction"
    name = target.parent.name if form == "skill" else ""
    return Draft(title, form, name, "", (), "offline", why=why, existing=True, kind=kind, exact=True)


def promotion(name: str, content: bytes, library: Library) -> Change:
    """A draft file becomes a skill where oh-my-copilot's users put theirs."""
    folder, links = library.place_for(name, PROMOTED)
    assert folder is not None
    free = (link for link in links if library.knows_hosts and not os.path.lexists(link))
    return Change(str(folder / "SKILL.md"), None, content, tuple(map(str, free)))


def render(draft: Draft, library: Library) -> Change:
    # People write @file to point at a file. In a skill or an instruction file, it would import that file.
    draft = replace(
        draft,
        lines=tuple(map(quote_imports, draft.lines)),
        description=quote_imports(draft.description),
        triggers=quote_imports(draft.triggers),
    )
    if draft.form == "instruction":
        change = _mend_instructions(draft, library) if draft.replaces else _add_instructions(draft, library)
        if draft.personal and library.reach_of(change.target) == "global":
            _require_general(change, library)
        return change
    skill = library.own_skill(draft.name)
    if skill and not skill.not_a_target:
        return _edit_skill(draft, skill)
    if draft.existing:
        raise _not_a_target(draft.name, skill)
    return _new_skill(draft, library)


def why_unmeasurable(recommendation: Recommendation) -> str:
    draft = recommendation.draft
    if recommendation.removes:
        return "It deletes a file, so there is no new version to measure."
    if recommendation.companions and not draft.scope:
        return "It moves text to another file, and a measurement compares two versions of one."
    if draft.kind == "fix" or draft.cause == "hidden":
        return "It changes whether a host finds the text, not what the text says. `self-evolve doctor` checks that."
    return ""


def text_of(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def diff(change: Change) -> str:
    name = change.target or "SKILL.md"
    before, after = (text_of(data).replace("\r\n", "\n").split("\n") for data in (change.original, change.content))
    old_name = "/dev/null" if change.original is None else name
    new_name = "/dev/null" if change.removes else name
    lines = unified_diff(_without_last_empty(before), _without_last_empty(after), old_name, new_name, lineterm="")
    others = (diff(_alone(one)) for one in change.companions)
    return "".join(f"{line}\n" for line in lines) + "".join(others)


def added_text(change: Change) -> str:
    """Of a line that changed, only the words that are new."""
    lines = [line for line in diff(change).split("\n") if not line.startswith(("--- /", "+++ /", "+++ SKILL.md"))]
    removed = {word for line in lines if line.startswith("-") for word in line[1:].split()}
    added = (line[1:].split() for line in lines if line.startswith("+"))
    return "\n".join(" ".join(word for word in words if word not in removed) for words in added)


def token_cost(change: Change, draft: Draft) -> dict[str, int]:
    """What the change adds."""
    changes = [change, *map(_alone, change.companions)]
    growth = sum(len(one.content) - len(one.original or b"") for one in changes)
    skills = [one for one in changes if Path(one.target or "SKILL.md").name.upper() == "SKILL.MD"]
    always = sum(_listed_size(one.content) - _listed_size(one.original or b"") for one in skills)
    if draft.form == "instruction":
        always += len(change.content) - len(change.original or b"")
    return {"every_session": tokens(always), "when_loaded": max(0, tokens(growth - always))}


def _listed_size(skill: bytes) -> int:
    document = parse(skill)
    return len(f"{document.name}{document.description}".encode())


def _alone(file: FileChange) -> Change:
    return Change(file.path, file.original, file.content or b"", removes=file.content is None)


def _on_the_files(change: Change) -> Change:
    found = tuple(replace(one, original=read(Path(one.path))) for one in change.companions)
    return replace(change, original=read(Path(change.target or "")), companions=found)


def _exact_now(change: Change, library: Library) -> Change:
    for path in change.paths:
        library.require_writable(path)
    free = tuple(link for link in change.links if change.removes or not os.path.lexists(link))
    return replace(_on_the_files(change), links=free)


def _not_a_target(name: str, skill: Skill | None) -> Problem:
    reason = skill.not_a_target if skill else "It is no longer there."
    return Problem("NOT_A_TARGET", f"The {name} skill cannot be changed. {reason}", "self-evolve catalog")


def _without_last_empty(lines: list[str]) -> list[str]:
    return lines if lines[-1] else lines[:-1]


def _add_instructions(draft: Draft, library: Library) -> Change:
    path, original, content = library.added_to_instructions(
        lambda data: with_rules(data, draft.lines, draft.heading, ordered=draft.ordered), personal=draft.personal
    )
    return Change(str(path), original, content)


def _mend_instructions(draft: Draft, library: Library) -> Change:
    path = library.instruction_file_saying(draft.replaces, personal=draft.personal)
    original = read(path) or b""
    if draft.mended_lines:
        content = edit.replace_lines(original, dict(draft.mended_lines))
    else:
        content = edit.replace_text(original, draft.replaces, " ".join(draft.lines))
    if draft.mended_lines and content == original:
        raise Problem("CANNOT_EDIT", f"The lines to mend in {path} have changed.", "Draft it again.")
    library.targets.require_within_limits(path, original, content, mends=True)
    return Change(str(path), original, content)


def _require_general(change: Change, library: Library) -> None:
    if detail := project_detail(added_text(change), library.project_roots()):
        message = f"This habit would go in {change.target}, which is read in all your projects, and it names {detail}."
        raise Problem("CHECK_FAILED", message, 'Word it without that: self-evolve draft LESSON --rule "…"')


def _edit_skill(draft: Draft, skill: Skill) -> Change:
    original = content = read(skill.path) or b""
    if draft.triggers:
        content = edit.extend_description(content, draft.triggers)
    if draft.replaces:
        content = edit.replace_text(content, draft.replaces, " ".join(draft.lines))
    elif draft.lines:
        content = edit.add_bullets(content, draft.lines, draft.heading)
    return Change(str(skill.path), original, content)


def _new_skill(draft: Draft, library: Library) -> Change:
    taken = {skill.name for skill in library.skills}
    for number in count(1):
        name = draft.name if number == 1 else f"{draft.name}-{number}"
        folder, links = library.place_for(name)
        if name not in taken and not any(map(os.path.lexists, [*links, *([folder / "SKILL.md"] if folder else [])])):
            break
    markers = (f"{n}." if draft.ordered else "-" for n in count(1))
    items = "".join(f"{marker} {line}\n" for line, marker in zip(draft.lines, markers, strict=False))
    spelled = {word.lower(): word for word in re.findall(r"(?<=[\w,] )[A-Z]\w+", draft.description)}
    spelled |= {f"{name}s": f"{word}s" for name, word in spelled.items()}
    heading = " ".join(spelled.get(word, word) for word in draft.name.removeprefix(LEARNED).split("-"))
    heading = heading[:1].upper() + heading[1:]
    content = edit.new_skill(name, draft.description, f"# {heading}\n\n{items}")
    return Change(str(Path(folder, "SKILL.md")) if folder else None, None, content, tuple(map(str, links)))
