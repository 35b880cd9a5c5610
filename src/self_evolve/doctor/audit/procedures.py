"""Long procedures that every session pays for and few need, and the repair that moves one into a skill."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.mentions import commands_in, own_lines
from self_evolve.doctor.audit.results import Repair, Result, result
from self_evolve.doctor.audit.size import Section, sections_of
from self_evolve.errors import Problem
from self_evolve.history.exchanges import Exchange
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change, FileChange
from self_evolve.skills import edit
from self_evolve.skills.checks import MAX_GROWTH
from self_evolve.text import shell
from self_evolve.text.sentences import counted
from self_evolve.text.terms import is_specific, vocabulary
from self_evolve.text.tokens import tokens

_OCCASIONAL = re.compile(
    r"\b(?:releas(?:e|es|ing)|deploy\w*|publish\w*|migrat\w+|upgrad\w+|troubleshoot\w*|onboard\w*|set(?:ting)? ?up"
    r"|install\w*|backups?|restor\w+|rollback|rotat\w+|incident\w*|runbook|benchmark\w*|profiling|provision\w*"
    r"|(?:adding|creating|add|create) (?:an? )?new|how to)\b",
    re.IGNORECASE,
)
_OF_EVERY_TASK = re.compile(
    r"\b(?:every|always|before|after|required|rules|important|critical|workflow|build|tests?|commands)\b", re.IGNORECASE
)
_STEP = re.compile(r" {0,3}\d+[.)] |#+ +(?:Step )?\d")
_NOT_FOR_A_SKILL = re.compile(r"!`|\$ARGUMENTS|(?<!\S)@\S+\.\w|\]\((?!https?:|#)")
_FEWEST_TOKENS, _FEWEST_STEPS = 300, 4
_FEWEST_SESSIONS, _FEW = 20, 0.1


def long_procedures(audit: Audit, sessions: Sequence[Sequence[Exchange]]) -> Iterator[Result]:
    """With enough history, that tells which procedures few sessions need. Otherwise the heading does."""
    for document in (
        one for one in audit.top_documents if one.kind == "shared" and one.is_prose and audit.readers(one)
    ):
        taken_until = 0
        for section in sections_of(document):
            if section.line > taken_until and _is_a_procedure(document, section):
                rarity = _rarity(document, section, sessions) if len(sessions) >= _FEWEST_SESSIONS else ""
                if rarity is not None and (rarity or _OCCASIONAL.search(section.title)):
                    taken_until = section.last_line
                    yield _long_procedure(document, section, rarity)


def _is_a_procedure(document: Document, section: Section) -> bool:
    is_of_a_size = _FEWEST_TOKENS <= section.tokens < min(tokens(MAX_GROWTH) - 100, 0.95 * tokens(len(document.data)))
    if not is_of_a_size or _OF_EVERY_TASK.search(section.title):
        return False
    lines = [line for line in own_lines(document) if section.line <= line.number <= section.last_line]
    steps = sum(bool(_STEP.match(line.text)) for line in lines if line.language is None)
    commands = sum(any(commands_in(line)) for line in lines if line.language)
    is_a_task = bool(_OCCASIONAL.search(section.title))
    has_steps = max(steps, commands) >= _FEWEST_STEPS if is_a_task else min(steps, commands) >= _FEWEST_STEPS
    return has_steps and lines[0].number == section.line


def _rarity(document: Document, section: Section, sessions: Sequence[Sequence[Exchange]]) -> str | None:
    """Returns a sentence on how few sessions named its subject or ran one of its commands. None if many did."""
    inside, outside = set[str](), set[str]()
    for line in document.lines:
        heads = (shell.head(" ".join(words)) for words in commands_in(line))
        (inside if section.line <= line.number <= section.last_line else outside).update(heads)
    commands = {head for head in inside - outside if " " in head and not shell.only_looks(head)}
    subject = frozenset(filter(is_specific, vocabulary(section.title)))

    def needs_it(exchange: Exchange) -> bool:
        ran = (step.subject for step in exchange.steps if step.tool == "shell")
        is_named = bool(subject) and subject <= vocabulary(exchange.text[:2000])
        return is_named or any(command in line for line in ran for command in commands)

    count = sum(any(map(needs_it, session)) for session in sessions)
    if count > _FEW * len(sessions):
        return None
    return f"It came up in {count:,} of your last {counted(len(sessions), 'session')}." if subject or commands else ""


def _long_procedure(document: Document, section: Section, rarity: str) -> Result:
    message = f"“{section.title}” is a procedure that takes about {section.tokens:,} tokens in every session. {rarity}"
    title = f"Move “{section.title}” from {document.path.name} into a skill."
    repair = Repair(title, partial(_moved_to_a_skill, document, section), document.folder, document.line(section.line))
    # Links and imports would lead elsewhere from the skill's folder, and a host runs some text of a skill.
    can_move = not _NOT_FOR_A_SKILL.search(_text_of(document, section)) and _skill_name(section)
    fix = "Move it into a skill, which loads only when a task needs it."
    return result(
        "LONG_PROCEDURE", "note", document, section.line, message.strip(), fix, repair=repair if can_move else None
    )


def _moved_to_a_skill(document: Document, section: Section, library: Library) -> Change:
    name = _skill_name(section)
    folder, links = library.place_for(name)
    assert folder is not None
    if any(skill.name == name for skill in library.skills) or any(map(os.path.lexists, [folder, *links])):
        raise Problem("CANNOT_EDIT", f"There is a skill called {name} already.", "Move the section into it by hand.")
    inner = [one.title for one in sections_of(document) if section.line < one.line <= section.last_line]
    subject = _plain(section.title)
    covers = f" It covers: {'; '.join(map(_plain, inner[:4]))}." if inner else ""
    description = f"This project's steps for: {subject}. Use when a task involves that.{covers}"
    skill = FileChange(
        str(folder / "SKILL.md"),
        None,
        edit.new_skill(name, description, _text_of(document, section)),
        tuple(map(str, links)),
    )
    last = section.line + _text_of(document, section).count("\n")
    pointer = {section.line: f"{document.line(section.line)}\n\nFor this, use the `{name}` skill."}
    content = edit.splice_lines(document.data, dict.fromkeys(range(section.line, last + 1)) | pointer)
    return Change(str(document.path), document.data, content, companions=(skill,))


def _text_of(document: Document, section: Section) -> str:
    """Returns the section without the blank lines, rule or comment at its end, which belong to what follows."""
    lines = document.text.split("\n")[section.line - 1 : section.last_line]
    while re.fullmatch(r"\s*(?:-{3,}|<!--.*-->)?\s*", lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[<>`*]|^[\d.]+ ", "", title).split())


def _skill_name(section: Section) -> str:
    return "-".join(re.findall("[a-z0-9]+", _plain(section.title).lower())[:6])[:64].strip("-")
