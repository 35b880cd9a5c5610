"""What the skills and instruction files already say about a lesson."""

import heapq
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from msgspec import Struct

from self_evolve.library.catalog import Skill
from self_evolve.library.library import Library
from self_evolve.library.rules import HEADS_A_LIST_OF_BANS
from self_evolve.text import cues
from self_evolve.text.alternatives import tools
from self_evolve.text.gist import Gist, agreement, are_opposite, gist
from self_evolve.text.memo import memoized_briefly
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import WORD, folded, is_specific, terms_of_word, vocabulary, weight
from self_evolve.text.topics import FILLER, topic_of

_SHORT_DESCRIPTION = 16
_MOST_COMPARED = 5000
_LONGEST_SENTENCE = 10_000
_WORD = re.compile(WORD)
_MOST_OF_IT, _SOME_OF_IT = 0.7, 0.3
_CONDITION = re.compile(r"\b(?:on \w+(?:days?|ends)\b|during|when|while|if)\b.*")
_LIST_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_LIGHT_VERBS = vocabulary("run add make write do pass")
_SOFT_BREAK = re.compile(r"(?<=[\w,])\r?\n *(?=[a-z`])")


class _Comparison(Struct, frozen=True):
    """How a text stands to a rule."""

    says: bool
    says_if_on_topic: bool
    contradicts: bool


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
    return next((line for line in lines if _compare(_lines(line), rule).says_if_on_topic), "")


def contradicted_in(rule: str, library: Library) -> Path | None:
    """Returns a file that says the opposite of the rule.

    Of the skills, only those count that would be loaded when the rule matters.
    """
    loaded = {skill.path: skill for skill in (*library.project_skills, *fitting_skills(rule, library))}
    skills = ((path, _text_of(skill)) for path, skill in sorted(loaded.items(), key=lambda item: item[1].name))
    for path, text in chain(library.instructions.items(), skills):
        if _comparison(text, rule).contradicts:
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
    return _with_rules_of(skill.description, skill.body)


@memoized_briefly
def _with_rules_of(description: str, body: str) -> str:
    """Returns the body and the rules in the description, the rest of which only says when to load the skill."""
    rules = [one for one in sentences(description) if cues.states_a_rule(one) or cues.forbids(one)]
    return "\n\n".join([*rules, body])


def says(text: str, rule: str, on_topic: bool = True) -> bool:
    found = _comparison(text, rule)
    return found.says_if_on_topic if on_topic else found.says


@lru_cache(maxsize=64)
def _comparison(text: str, rule: str) -> _Comparison:
    """Returns the comparison. It is cached, since drafting and each check of one change ask again."""
    return _compare(_cached_lines(text), rule)


def _compare(lines: Sequence[str], rule: str) -> _Comparison:
    """Answers every question in one pass, since working out a sentence's gist is most of the cost."""
    meaning = gist(rule)
    # A rule about exact commands is not said by a line that merely names one of them, unless it is a plain choice.
    is_loose_enough = "`" not in rule or bool(meaning.unwanted and meaning.unwanted.choice)
    anywhere = on_topic = contradicts = False
    for sentence in _sentences_near(lines, meaning):
        said = gist(sentence)
        contradicts = contradicts or are_opposite(meaning, said)
        if not is_loose_enough and all(meaning.order) and not any(said.order):
            continue  # A list of commands does not say which comes first.
        share = weight(meaning.terms & said.terms) / (meaning.weight or 1)
        whole = share >= _MOST_OF_IT
        score = agreement(meaning, said) if share >= _SOME_OF_IT else 0.0
        is_same = said == meaning or (whole and score >= 1.5)
        is_alike = (score and whole) or (score >= 1 and is_loose_enough) or _orders_the_same(meaning, said)
        if (is_same or is_alike) and not _is_narrower(sentence, rule):
            anywhere, on_topic = anywhere or is_same, True
    return _Comparison(anywhere, on_topic, contradicts)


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
    if not all(said.order):
        return False
    sides = [(own - _LIGHT_VERBS, other) for own, other in zip(rule.order, said.order, strict=True)]
    return all(own and own <= other for own, other in sides) and bool(rule.unwanted) == bool(said.unwanted)


def _sentences_near(lines: Sequence[str], meaning: Gist) -> list[str]:
    """Returns the sentences of the lines that have a word of the rule or, of very many, the most alike."""
    # A stem's last letter may differ from the word's.
    beginnings = [re.escape(term[: max(3, len(term) - 1)]) for term in meaning.terms if weight([term]) > 0.3]
    near = [
        sentence
        for line in (filter(_any_of(frozenset(beginnings)).search, lines) if beginnings else ())
        for sentence in dict.fromkeys([*sentences(line), *([line] if len(line) < 300 else [])])
        if len(sentence) <= _LONGEST_SENTENCE
    ]
    if len(near) <= _MOST_COMPARED:
        return near
    return heapq.nlargest(_MOST_COMPARED, near, key=lambda sentence: _likeness(sentence, meaning))


def _likeness(sentence: str, meaning: Gist) -> float:
    """Returns the share of the sentence's words that are the rule's, which is far quicker to find than its gist."""
    said = frozenset(chain.from_iterable(map(terms_of_word, _WORD.findall(sentence))))
    return len(said & meaning.terms) / len(said | meaning.terms)


@memoized_briefly
def _any_of(patterns: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _lines(text: str) -> list[str]:
    """Returns each line once, folded and without its bullet. One below a heading such as "Never" gets that word."""
    lines, negation = [], ""
    for line in _SOFT_BREAK.sub(" ", folded(text)).splitlines():
        if line.startswith("#") or line.rstrip("*").endswith(":"):
            negation = "never " if HEADS_A_LIST_OF_BANS.fullmatch(line) else ""
        lines.append(negation + line.lstrip("-* "))
    return list(dict.fromkeys(lines))


_cached_lines = lru_cache(maxsize=16)(_lines)
