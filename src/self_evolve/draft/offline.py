"""Decides what may be drafted with no model, and in which form. The rest is left for the person to word."""

import re
from collections.abc import Sequence

from self_evolve.draft.own_words import skill_edit, skill_for
from self_evolve.history.authorship import split_by_author
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED, Lesson
from self_evolve.learn.offline.fixes import Fix, fix_in
from self_evolve.learn.offline.routines import is_always_the_same
from self_evolve.learn.offline.whole_rules import holds_beyond_one_task, is_whole_rule
from self_evolve.learn.records import Observation
from self_evolve.library.library import Library
from self_evolve.recommend.edits import (
    AddLines,
    InstructionFile,
    Lines,
)
from self_evolve.recommend.records import Draft, Form, Reason
from self_evolve.text import cues
from self_evolve.text.gist import gist
from self_evolve.text.terms import vocabulary, weight
from self_evolve.text.topics import holds_for_every_task

_ABOUT_THE_PERSON = re.compile(r"\b(?:I (?:prefer|like|hate)|(?:ask|tell|show|call|give|to|with) me|my machine)\b")
# Their options differ between GNU, BSD and BusyBox, and no project chooses which of those a person has.
_SYSTEM_TOOLS = """awk base64 cat cp cut date df diff du find grep head ln ls mktemp mv ps readlink realpath sed sort
stat tail tar tr uniq wc xargs"""


def can_draft_offline(lesson: Lesson, evidence: Sequence[Observation]) -> bool:
    """Whether code can word the lesson by itself.

    It can for a failure with its fix, a sentence that is a whole rule, or a job that took the same commands every time.
    """
    if lesson.kind == "failure":
        return any(member.author == "offline" and fix_in(member.subject) for member in lesson.members)
    if lesson.kind == "missed-skill" or lesson.author != "offline" or lesson.topic:
        return True
    if lesson.kind == "routine":
        return not cues.is_question(lesson.title) and is_always_the_same([found.commands for found in evidence])
    quoted = [found.excerpt for found in evidence if found.excerpt]
    own_words = vocabulary(" ".join(split_by_author(excerpt).own for excerpt in quoted))
    was_pasted = bool(quoted) and 2 * len(gist(lesson.title).terms & own_words) < len(gist(lesson.title).terms)
    # A bare "do this" is a request for one task, unless the person says it each time in objection to the agent's way.
    objections = [text for text in quoted if cues.objects(text) and gist(lesson.title).terms <= vocabulary(text)]
    is_to_be_kept = any(member.worth_once for member in lesson.members)
    is_lasting = is_to_be_kept or holds_beyond_one_task(lesson.title) or len(objections) >= OBSERVATIONS_NEEDED
    is_repeated = is_to_be_kept or len(quoted) < SESSIONS_NEEDED or is_said_again(lesson.title, quoted)
    return is_whole_rule(lesson.title) and is_lasting and is_repeated and not was_pasted


def is_said_again(rule: str, quoted: Sequence[str]) -> bool:
    """Whether enough of the quotes repeat the rule.

    Turns that share only a word or two are grouped too, and that is no repetition.
    """
    own = gist(rule).terms
    return sum(3 * weight(own & vocabulary(text)) >= weight(own) for text in quoted) >= SESSIONS_NEEDED


def is_personal_habit(lesson: Lesson) -> bool:
    """Whether it is about this person's machine or how the agent treats them, and not about the project."""
    is_about_them = holds_for_every_task(lesson.title) or bool(_ABOUT_THE_PERSON.search(lesson.title))
    return (lesson.kind == "correction" and is_about_them) or _is_about_the_machine(lesson)


def _is_about_the_machine(lesson: Lesson) -> bool:
    """Whether what is lacking is something that a teammate may have: a skill, or an option of a system tool."""
    if (fix := fix_of(lesson)) is None:
        return False
    return fix.kind == "skill" or (fix.kind == "option" and fix.old.split()[0] in _SYSTEM_TOOLS.split())


def has_a_personal_place(lesson: Lesson, library: Library) -> bool:
    """Another project may have the skill that is missing here, so that line stays out of the user-level files."""
    fix = fix_of(lesson)
    return fix is None or fix.kind != "skill" or library.has_personal_file()


def fix_of(lesson: Lesson) -> Fix | None:
    """Returns the fix that the offline reader found for a failure, if it did."""
    return fix_in(lesson.members[0].subject) if lesson.kind == "failure" and lesson.members else None


def offline_draft(
    lesson: Lesson,
    lines: Lines,
    library: Library,
    form: Form | None,
    *,
    numbered: bool = False,
    was_personal: bool = False,
) -> Draft:
    """Returns a draft of the lines. With no `form`, only a procedure or a rule on a skill's very topic is a skill."""
    is_habit = is_personal_habit(lesson)
    has_a_skill = lesson.kind == "correction" and not is_habit and skill_for(lesson, library) is not None
    numbered = numbered or (lesson.kind == "routine" and len(lines) > 1)
    if form == "skill" or (form is None and (lesson.kind == "routine" or has_a_skill)):
        return Draft(
            lesson.title,
            "offline",
            (skill_edit(lesson, lines, library, numbered=numbered),),
            Reason(is_habit=was_personal),
        )
    personal = (is_habit or was_personal) and lesson.project is not None and has_a_personal_place(lesson, library)
    heading = library.heading_for(lesson.title, about_a_command=lesson.kind == "failure", personal=personal)
    about = "about your machine" if _is_about_the_machine(lesson) else "a habit of yours"
    whose = f"It is {about}, so it goes in your own file. " if personal else ""
    why = whose + (f'It goes under the heading "{heading}".' if heading else "")
    edit = AddLines(InstructionFile(personal), lines, heading, numbered)
    return Draft(lesson.title, "offline", (edit,), Reason(why=why.strip()))
