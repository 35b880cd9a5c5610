"""Skills that say nearly the same, and skills whose descriptions claim the same requests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from zlib import crc32

from msgspec import Struct

from self_evolve.doctor.findings import Finding
from self_evolve.doctor.survey import Survey
from self_evolve.hosts.shelf import SkillFile
from self_evolve.skills.frontmatter import split_block
from self_evolve.text.terms import is_specific, likeness, terms, weight

_SAME_TEXT = 0.6
_SAME_REQUESTS = 0.5
_LEAST_PHRASES = 12
_LEAST_TOPIC = 2
_SAMPLED_PHRASES, _INDEXED_PHRASES = 128, 16
_MOST_PER_KEY, _MOST_CANDIDATES = 30, 4


class _Skill(Struct, frozen=True):
    file: SkillFile
    names: frozenset[tuple[str, str]]
    """Each host that lists it, with the name that it has there."""
    topic: frozenset[str]
    phrases: list[int]
    """The lowest hashes of its body's runs of three words: the same sample of any two texts."""


def lookalikes(survey: Survey) -> Iterator[Finding]:
    """A plugin's skills come first, so that of a pair it is the person's own that is reported."""
    skills = sorted(_skills(survey), key=lambda skill: (skill.file.is_own, str(skill.file.real)))
    copies: set[Path] = set()
    for skill, other, share in _closest(skills, lambda one: one.phrases[:_INDEXED_PHRASES], _shared_text, _SAME_TEXT):
        copies.add(skill.file.real)
        message = f"It shares about {round(share, 1):.0%} of its text with {other.file.path}."
        step = "Keep one, or move what they share into one skill."
        yield Finding("NEAR_DUPLICATE", "warning", str(skill.file.real), message, step, *_pair(skill, other))
    rest = [skill for skill in skills if skill.file.real not in copies and weight(skill.topic) >= _LEAST_TOPIC]
    for skill, other, _ in _closest(rest, lambda one: sorted(one.topic), _shared_topic, _SAME_REQUESTS):
        message = f"Its description is much like that of {other.file.path}."
        step = "Say in each description when to choose it over the other, or merge them."
        yield Finding("COMPETING", "note", str(skill.file.real), message, step, *_pair(skill, other))


def _skills(survey: Survey) -> Iterator[_Skill]:
    for by_host in survey.entries.values():
        entries = {host: entry for host, entry in by_host.items() if host in survey.hosts and entry.listed}
        if entries and not (file := next(iter(entries.values())).file).is_command:
            names = frozenset((host, entry.name) for host, entry in entries.items())
            yield _Skill(file, names, frozenset(terms(file.description[:2000])), _phrases(file.text))


def _phrases(text: str) -> list[int]:
    # Python's hash of a string differs from run to run. That of numbers does not.
    words = list(map(crc32, split_block(text)[1].lower().encode().split()))
    hashes = set(map(hash, zip(words, words[1:], words[2:], strict=False)))
    return sorted(hashes)[:_SAMPLED_PHRASES] if len(hashes) >= _LEAST_PHRASES else []


def _closest(
    skills: Sequence[_Skill],
    keys: Callable[[_Skill], Iterable[Hashable]],
    measure: Callable[[_Skill, _Skill], float],
    least: float,
) -> Iterator[tuple[_Skill, _Skill, float]]:
    """Each own skill with the earlier one most like it. Only the few that share most keys with it are measured."""
    index: dict[Hashable, list[int]] = defaultdict(list)
    for number, skill in enumerate(skills):
        holders = [index[key] for key in keys(skill)]
        sharing = Counter(chain.from_iterable(earlier[-_MOST_PER_KEY:] for earlier in holders))
        near = [skills[other] for other, _ in sharing.most_common(_MOST_CANDIDATES)] if skill.file.is_own else []
        scored = [(other, measure(skill, other)) for other in near if _are_rivals(skill, other)]
        if scored and (best := max(scored, key=lambda pair: pair[1]))[1] >= least:
            yield skill, *best
        for earlier in holders:
            earlier.append(number)


def _are_rivals(skill: _Skill, other: _Skill) -> bool:
    """A host lists both. Two of one name are copies for several hosts, or are reported as namesakes."""
    return bool(_pair(skill, other)[0]) and skill.names.isdisjoint(other.names)


def _pair(skill: _Skill, other: _Skill) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The hosts that list both, and the other's path."""
    return tuple(sorted(dict(skill.names).keys() & dict(other.names).keys())), (str(other.file.real),)


def _shared_text(skill: _Skill, other: _Skill) -> float:
    sample = sorted({*skill.phrases, *other.phrases})[:_SAMPLED_PHRASES]
    return len(set(sample).intersection(skill.phrases, other.phrases)) / len(sample)


def _shared_topic(skill: _Skill, other: _Skill) -> float:
    """Skills made from one template, such as one for Django and one for Laravel, are easy to choose between."""
    if _has_own_subject(skill, other) and _has_own_subject(other, skill):
        return 0
    return likeness(skill.topic, other.topic)


def _has_own_subject(skill: _Skill, other: _Skill) -> bool:
    subjects = skill.topic.intersection(terms(skill.file.name.replace("_", " "))) - other.topic
    return any(map(is_specific, subjects))
