"""The parts of a draft that need no model: the person's own sentences, the commands that worked, and a skill's name."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from self_evolve.learn.lessons import Lesson
from self_evolve.learn.offline.routines import usual_commands
from self_evolve.learn.offline.whole_rules import is_whole_rule
from self_evolve.learn.offline.wording import force, general_wording, rules_in, tidy
from self_evolve.learn.records import Observation
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import covering_skill, fitting_skills
from self_evolve.library.library import Library
from self_evolve.recommend.change import LEARNED
from self_evolve.recommend.edits import (
    AddLines,
    ExtendDescription,
    Lines,
    NewSkill,
    SkillNamed,
)
from self_evolve.recommend.records import Draft
from self_evolve.skills import edit
from self_evolve.skills.reading import matching
from self_evolve.text.details import project_detail
from self_evolve.text.gist import agreement, gist
from self_evolve.text.sentences import listed, one_line
from self_evolve.text.terms import WORD, folded, is_specific, likeness, terms, terms_of_word, weight
from self_evolve.text.topics import topic_of

_RULES_HEADING = re.compile(r"\b(?:rules|guidelines|conventions|best practices|notes|gotchas|tips)$", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?<![\w./-])\w[\w-]*(?:\.\w+)+(?![\w/-])")
_MOST_EXAMPLES = 2


def skill_edit(lesson: Lesson, lines: Lines, library: Library, *, numbered: bool) -> AddLines | NewSkill:
    """Returns the edit that puts the lines in the skill on the lesson's topic, or else in a new one."""
    if skill := skill_for(lesson, library):
        return AddLines(SkillNamed(skill.name), lines, _heading_in(skill, lesson), numbered)
    name, description = name_and_description(lesson)
    return NewSkill(SkillNamed(name), description, lines, numbered)


def skill_for(lesson: Lesson, library: Library) -> Skill | None:
    """Returns the skill on the lesson's topic, if there is one that the model can load and that may be changed."""
    own = [skill for skill in fitting_skills(lesson.title, library) if skill.reach == library.reach]
    if not covering_skill(lesson.title, own):
        return None
    return covering_skill(lesson.title, [skill for skill in library.confirmed_skills if library.takes_lessons(skill)])


def lines_for(lesson: Lesson, evidence: Sequence[Observation], project_roots: Collection[str]) -> tuple[str, ...]:
    """Returns the lines that teach the lesson: its rule, or a routine's steps."""
    if lesson.kind == "routine":
        commands = usual_commands([found.commands for found in evidence if found.commands])
        if lesson.project is None:
            everywhere = [
                {c for found in evidence if found.project == p for c in found.commands} for p in lesson.projects
            ]
            commands = [
                c for c in commands if all(c in ran for ran in everywhere) and not project_detail(c, project_roots)
            ]
        steps = tuple(f"Run `{command}`." for command in commands)
        # A request that spells out the steps says more than the commands do.
        return (lesson.title, *steps) if len(steps) < 2 else steps
    if lesson.kind == "correction" and lesson.project and lesson.author == "offline":
        return (lesson.title, *_always_said_with(lesson.title, evidence))
    return (lesson.title,)


def with_real_file_names(lines: Lines, root: Path | None) -> Lines:
    """Gives a file of the project's top folder the capitals that it has on disk, or an agent may make a second one."""
    names = [path.name for path in matching(root, "*.*")] if root else []
    real = {name.lower(): name for name in names if name.lower() not in names}

    def respelled(found: re.Match[str]) -> str:
        name = real.get(found[0], found[0])
        return found[0] if name in found.string else name  # A line with both spellings is about the difference.

    return tuple(_FILE_NAME.sub(respelled, line) for line in lines)


def name_and_description(lesson: Lesson) -> tuple[str, str]:
    """Returns the name and the description of a new skill for the lesson."""
    scope = "This project's" if lesson.project else "The user's"
    keywords = keywords_of(lesson.title)
    if lesson.kind == "routine":
        request = _without_markup(one_line(lesson.title, 200)).rstrip(".")
        return skill_name(" ".join(keywords[:3])), f'{scope} steps for a recurring task. Use when asked: "{request}".'
    if topic := topic_of(lesson.title):
        named = [
            word for word in keywords if terms_of_word(word)[0] in terms(topic.signs) and is_specific(terms(word)[0])
        ]
        examples = f" ({', '.join(named[:3])})" if named else ""
        return (
            LEARNED + topic.name,
            f"{scope} rules for {topic.name.replace('-', ' ')}{examples}. Use when {topic.occasion}.",
        )
    subjects = [word for word in keywords if is_specific(terms_of_word(word)[0])][:4] or keywords[:4]
    occasion = f"running {listed(subjects)}" if lesson.kind == "failure" else f"a task involves {listed(subjects)}"
    return skill_name(" ".join(subjects[:3])), f"{_without_markup(lesson.title)} Use when {occasion}."


def skill_name(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower().removeprefix(LEARNED)
    return LEARNED + ("-".join(re.findall("[a-z0-9]+", plain))[:44].strip("-") or "preferences")


def keywords_of(rule: str) -> list[str]:
    words = dict.fromkeys(re.findall(WORD, folded(rule)))
    return [word for word in words if weight(terms_of_word(word)[:1]) > 0.3]


def _without_markup(text: str) -> str:
    """Removes backticks, and the angle brackets that a description may not hold."""
    return re.sub("[<>`]", "", text)


def _heading_in(skill: Skill, lesson: Lesson) -> str | None:
    if lesson.kind == "routine":
        return one_line(lesson.title, 60).rstrip(".")
    headings = edit.headings(skill.body.encode())
    if skill.name.startswith(LEARNED) and len(headings) <= 1:
        return None
    return next(filter(_RULES_HEADING.search, headings[1:]), "Rules")


def _always_said_with(title: str, evidence: Sequence[Observation]) -> list[str]:
    """Returns the other rules that were said with this one every time, and so never became lessons themselves."""
    turns = [rules_in(found.excerpt) for found in evidence if found.excerpt]
    others = (
        [
            rule
            for rule in turns[0]
            if force(rule) >= 2 and is_whole_rule(rule) and not agreement(gist(rule), gist(title))
        ]
        if turns
        else []
    )
    return [
        rule
        for rule in others
        if len(turns) >= 3 and all(any(agreement(gist(rule), gist(said)) for said in turn) for turn in turns)
    ]


def example_sentence(requests: Mapping[str, list[str]], lesson: Lesson, project_roots: Collection[str]) -> str:
    """Returns a sentence of example requests for a description, or "" if none is short and general enough."""
    short = {project: [tidy(said) for said in own if 0 < len(said) <= 160] for project, own in requests.items()}
    short = {project: own for project, own in short.items() if own}
    wordings = [said for own in short.values() for said in own]
    examples: list[str] = []
    for wording in wordings if lesson.project else filter(None, [general_wording(short, project_roots)]):
        if all(likeness(gist(wording).terms, gist(example).terms) < 0.5 for example in examples):
            examples.append(wording)
    quoted = " or ".join(f'"{_without_markup(example).rstrip(".")}"' for example in examples[:_MOST_EXAMPLES])
    return f"Also use for requests like {quoted}." if examples else ""


def description_draft(lesson: Lesson, sentence: str) -> Draft:
    """Returns the draft that adds a sentence to a missed skill's description."""
    name = lesson.members[0].subject
    title = f"Make the {name} skill load for more of the requests that it is for."
    return Draft(title, "offline", (ExtendDescription(SkillNamed(name), sentence),))
