"""Skills that say nearly the same, and skills whose descriptions claim the same requests."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from itertools import chain
from zlib import crc32

from msgspec import Struct

from self_evolve.doctor.findings import Finding, Severity
from self_evolve.library.host_views import HostViews
from self_evolve.skills.frontmatter import split_block
from self_evolve.skills.scan import SkillFile
from self_evolve.text.terms import UNSPACED, is_specific, likeness, terms, vocabulary, weight

_SAME_TEXT = 0.6
_SAME_REQUESTS = 0.5
_WORTH_STEMMING = 0.25
_LEAST_SENTENCES, _LEAST_SENTENCE_BYTES = 4, 16
_LEAST_TOPIC = 2
_MOST_DESCRIPTION = 2000
_INDEXED_SENTENCES = 16
_RAREST_KEYS, _MOST_PER_KEY, _MOST_CANDIDATES = 12, 30, 4
_WORD_START = re.compile(rf"[{UNSPACED}]|\b\w{{3,5}}")


class _Skill(Struct, frozen=True):
    file: SkillFile
    names: dict[str, str]
    """Each host that lists it, with the name that it has there."""
    description: str
    word_starts: frozenset[str]
    """A rough and quick stand-in for the description's stems."""
    sentences: frozenset[int]
    """Hashes of the body's sentences and lines."""


def similar_skills(views: HostViews) -> Iterator[Finding]:
    """Finds near copies and competing descriptions. Of a plugin's skill and the person's own, it reports the latter."""
    skills = sorted(_skills(views), key=lambda skill: (skill.file.is_own, str(skill.file.real)))
    copies = set()
    for skill, other, share in _closest(skills, _sample_of_text, _shared_text, _SAME_TEXT):
        copies.add(skill.file.real)
        message = f"It shares {share:.0%} of its sentences with {other.file.path}."
        step = "Keep one, or move what they share into one skill."
        severity: Severity = "warning" if views.search.are_installed_together([skill.file, other.file]) else "note"
        yield Finding("NEAR_DUPLICATE", severity, str(skill.file.real), message, step, *_pair(skill, other))
    rest = [skill for skill in skills if skill.file.real not in copies]
    for skill, other, _ in _closest(rest, lambda one: sorted(one.word_starts), _shared_topic, _SAME_REQUESTS):
        message = f"Its description is much like that of {other.file.path}."
        step = "Say in each description when to choose it over the other, or merge them."
        yield Finding("COMPETING", "note", str(skill.file.real), message, step, *_pair(skill, other))


def _skills(views: HostViews) -> Iterator[_Skill]:
    for by_host in views.entries.values():
        entries = {host: entry for host, entry in by_host.items() if host in views.hosts and entry.listed}
        if entries and not (file := next(iter(entries.values())).file).is_command:
            names = {host: entry.name for host, entry in entries.items()}
            description = file.description[:_MOST_DESCRIPTION]
            word_starts = frozenset(_WORD_START.findall(description.lower()))
            yield _Skill(file, names, description, word_starts, _sentences(file.text))


def _sentences(text: str) -> frozenset[int]:
    # Not Python's own hash, which differs from run to run.
    body = split_block(text)[1].replace("。", "。\n")
    parts = map(bytes.strip, body.encode().lower().replace(b". ", b".\n").splitlines())
    hashes = frozenset([crc32(part) for part in parts if len(part) >= _LEAST_SENTENCE_BYTES])
    return hashes if len(hashes) >= _LEAST_SENTENCES else frozenset()


def _closest(
    skills: Sequence[_Skill],
    keys: Callable[[_Skill], Iterable[Hashable]],
    measure: Callable[[_Skill, _Skill], float],
    least: float,
) -> Iterator[tuple[_Skill, _Skill, float]]:
    """Yields each own skill with the earlier one most like it. Only the few that share its rarest keys are measured."""
    index: dict[Hashable, list[int]] = defaultdict(list)
    for number, skill in enumerate(skills):
        holders = [index[key] for key in keys(skill)]
        rarest = sorted(filter(None, holders), key=len)[:_RAREST_KEYS]
        telling = [earlier for earlier in rarest if len(earlier) <= _MOST_PER_KEY] or rarest
        sharing = Counter(chain.from_iterable(earlier[-_MOST_PER_KEY:] for earlier in telling))
        near = [skills[other] for other, _ in sharing.most_common(_MOST_CANDIDATES)] if skill.file.is_own else []
        scored = [(other, measure(skill, other)) for other in near if _are_rivals(skill, other)]
        if scored and (best := max(scored, key=lambda pair: pair[1]))[1] >= least:
            yield skill, *best
        for earlier in holders:
            earlier.append(number)


def _are_rivals(skill: _Skill, other: _Skill) -> bool:
    """Returns whether a host lists both. Two of one name are copies for several hosts, or `same_names` reports them."""
    return not skill.names.keys().isdisjoint(other.names) and skill.names.items().isdisjoint(other.names.items())


def _pair(skill: _Skill, other: _Skill) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the hosts that list both, and the other's path."""
    return tuple(host for host in skill.names if host in other.names), (str(other.file.real),)


def _sample_of_text(skill: _Skill) -> list[int]:
    """Returns the lowest hashes, so that two copies give the same sample."""
    return sorted(skill.sentences)[:_INDEXED_SENTENCES]


def _shared_text(skill: _Skill, other: _Skill) -> float:
    return _share(skill.sentences, other.sentences)


def _shared_topic(skill: _Skill, other: _Skill) -> float:
    if _share(skill.word_starts, other.word_starts) < _WORTH_STEMMING:
        return 0
    ours, theirs = vocabulary(skill.description), vocabulary(other.description)
    if (share := likeness(ours, theirs)) < _SAME_REQUESTS or min(weight(ours), weight(theirs)) < _LEAST_TOPIC:
        return 0
    # Skills made from one template, such as one for Django and one for Laravel, are easy to choose between.
    return 0 if _is_named_for(skill, ours - theirs) and _is_named_for(other, theirs - ours) else share


def _is_named_for(skill: _Skill, subjects: frozenset[str]) -> bool:
    return any(map(is_specific, subjects.intersection(terms(skill.file.name.replace("_", " ")))))


def _share(first: Set[Hashable], second: Set[Hashable]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared)
