"""What the skills and instruction files already say about a lesson."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from self_evolve.library.catalog import Skill
from self_evolve.library.library import Library
from self_evolve.text import cues
from self_evolve.text.alternatives import tools
from self_evolve.text.gist import Gist, agreement, are_opposite, gist
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import folded, is_specific, vocabulary, weight
from self_evolve.text.topics import FILLER, topic_of

_SHORT_DESCRIPTION = 16
_MOST_OF_IT, _SOME_OF_IT = 0.7, 0.3
_CONDITION = re.compile(r"\b(?:on \w+(?:days?|ends)\b|during|when|while|if)\b.*")
_HEADS_A_LIST_OF_BANS = re.compile(r"\W*(?:never|don'?t|don'ts|do not|avoid)\W*")
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_LIGHT_VERBS = vocabulary("run add make write do pass")
_SOFT_BREAK = re.compile(r"(?<=[\w,])\r?\n *(?=[a-z`])")


def written_in(rules: Sequence[str], library: Library) -> Path | None:
    """Returns the file that already says all of it."""
    return next(files_saying(rules, library), None)


def files_saying(rules: Sequence[str], library: Library) -> Iterator[Path]:
    if not rules:
        return
    yield from (path for path, text in library.instructions.items() if all(says(text, rule) for rule in rules))
    asked = gist(rules[0]).terms
    fitting = {skill.path for rule in rules for skill in fitting_skills(rule, library)}
    needed = _MOST_OF_IT * weight(asked)
    for skill, shared in library.index.written_with(asked):
        on_topic = skill.reach == "project" or (bool(fitting) and skill.path in fitting)
        if (on_topic or weight(shared) >= needed) and all(says(_text_of(skill), rule, on_topic) for rule in rules):
            yield skill.path


def line_saying(text: str, rule: str) -> str:
    """Returns the line that says the rule, without its list marker, or "" if no one line does."""
    lines = (_LIST_MARKER.sub("", line).strip() for line in text.splitlines() if not line.startswith("#"))
    return next((line for line in lines if says(line, rule)), "")


def contradicted_in(rule: str, library: Library) -> Path | None:
    """Returns a file that says the opposite of the rule.

    Of the skills, only those count that would be loaded when the rule matters.
    """
    loaded = {skill.path: skill for skill in (*library.project_skills, *fitting_skills(rule, library))}
    skills = ((path, _text_of(skill)) for path, skill in sorted(loaded.items(), key=lambda item: item[1].name))
    for path, text in chain(library.instructions.items(), skills):
        if any(are_opposite(gist(rule), said) for said in map(gist, _sentences_near(text, gist(rule)))):
            return path
    return None


def fit(rule: str, skill: Skill) -> float:
    """Returns a score above 0 if the skill's name and description are about the rule's topic."""
    asked = gist(rule).terms
    name = vocabulary(skill.name.removeprefix("learned-").replace("_", " ")) - vocabulary(FILLER)
    described = name | vocabulary(skill.description)
    shared = asked & described
    specific = sum(map(is_specific, shared))
    topic, is_short = topic_of(rule), len(described) <= _SHORT_DESCRIPTION
    covers = (
        (specific >= 2 and weight(shared) >= weight(asked) / 2)
        or (name <= asked and weight(name) >= 0.4)
        or (shared & tools() and (shared & name or is_short))
        or (specific and is_short and topic is not None and topic == topic_of(f"{skill.name} {skill.description}"))
        or (topic is not None and topic.is_named_by(name))
    )
    return 1 + weight(shared) + weight(shared & name) if covers else 0.0


def covering_skill(rule: str, skills: Sequence[Skill]) -> Skill | None:
    fits = [(fit(rule, skill), skill) for skill in skills if not skill.not_a_target]
    score, skill = max(fits, key=lambda item: item[0], default=(0.0, None))
    return skill if score else None


def fitting_skills(rule: str, library: Library) -> list[Skill]:
    topic = topic_of(rule)
    signs = gist(rule).terms | vocabulary(topic.names if topic else "")
    return [skill for skill in library.index.listed_with(signs) if fit(rule, skill)]


def _text_of(skill: Skill) -> str:
    """Returns the body and the rules in the description, the rest of which only says when to load the skill."""
    rules = [one for one in sentences(skill.description) if cues.states_a_rule(one) or cues.forbids(one)]
    return "\n\n".join([*rules, skill.body])


def says(text: str, rule: str, on_topic: bool = True) -> bool:
    meaning = gist(rule)
    # A rule about exact commands is not said by a line that merely names one of them, unless it is a plain choice.
    is_loose_enough = "`" not in rule or bool(meaning.unwanted and meaning.unwanted.choice)
    for sentence in _sentences_near(text, meaning):
        said = gist(sentence)
        if _is_narrower(sentence, rule):
            continue
        if not is_loose_enough and all(meaning.order) and not any(said.order):
            continue  # A list of commands does not say which comes first.
        share = weight(meaning.terms & said.terms) / (meaning.weight or 1)
        whole = share >= _MOST_OF_IT
        score = agreement(meaning, said)
        if said == meaning or (score and whole and (on_topic or score >= 1.5)):
            return True
        if on_topic and ((score >= 1 and is_loose_enough and share >= _SOME_OF_IT) or _orders_the_same(meaning, said)):
            return True
    return False


def _is_narrower(sentence: str, rule: str) -> bool:
    """Returns whether the sentence holds on another occasion, or puts a condition on what the rule bans outright."""
    said, meaning = gist(sentence), gist(rule)
    occasions = [one.order[1] - _LIGHT_VERBS for one in (said, meaning)]
    if all(occasions) and not occasions[0] & occasions[1]:
        return True
    condition = _CONDITION.search(sentence) if meaning.unwanted and not meaning.wanted else None
    return bool(condition and not _CONDITION.search(folded(rule)) and not vocabulary(condition[0]) & meaning.terms)


def _orders_the_same(rule: Gist, said: Gist) -> bool:
    """Returns whether both ask for one order, as "tests must pass before a commit" and "test before you commit" do."""
    sides = [(own - _LIGHT_VERBS, other) for own, other in zip(rule.order, said.order, strict=True)]
    return all(own and own <= other for own, other in sides) and bool(rule.unwanted) == bool(said.unwanted)


def _sentences_near(text: str, meaning: Gist) -> Iterator[str]:
    # A stem's last letter may differ from the word's.
    beginnings = [term[: max(3, len(term) - 1)] for term in meaning.terms if weight([term]) > 0.3]
    negation = ""
    for line in _SOFT_BREAK.sub(" ", folded(text)).splitlines():
        if line.startswith("#") or line.rstrip("*").endswith(":"):
            negation = "never " if _HEADS_A_LIST_OF_BANS.fullmatch(line) else ""
        line = negation + line.lstrip("-* ")
        if any(beginning in line for beginning in beginnings):
            yield from dict.fromkeys([*sentences(line), *([line] if len(line) < 300 else [])])
