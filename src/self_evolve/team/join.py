"""Pools everybody's entries: joins those that say the same, and marks those that oppose each other."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from self_evolve.library.rules import contradict, exact_parts, wording
from self_evolve.team.format import Entry
from self_evolve.team.store import Reading
from self_evolve.text.alternatives import tools
from self_evolve.text.gist import agreement, gist
from self_evolve.text.index import TermIndex
from self_evolve.text.memo import memoized
from self_evolve.text.terms import folded, is_specific, terms_of_word

_MOST_PER_TERM = 12
_SIGN = re.compile(r"[<>=~^%$€£¥±≤≥≠←→]|(?<!\w)[-+](?=\d)|[\u2600-\u27bf\U0001f300-\U0001faff]")
_NEGATION = re.compile(r"\b(?:do not|don't|dont|never|instead of|rather than)\b")
_FILLERS = frozenset({"a", "an", "the", "always", "please", "here"})
_OF_ANY_TOOL = (
    "not use prefer install run package packages manager dependencies commands with for to in this project repo"
)


class Report(Struct, frozen=True):
    """What one person says of a lesson."""

    person: str
    entry: Entry


class Pooled(Struct, eq=False):
    """One lesson, in everybody's words."""

    rule: str
    """The wording that stands for them all."""
    reports: list[Report] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    """Those of all its wordings."""
    conflicts: list["Pooled"] = field(default_factory=list)
    written: str = ""
    """The key of the line in which a model found it."""
    is_habit: bool = False
    """A model took it for one that does not belong in the team's files."""

    @property
    def id(self) -> str:
        return min(self.keys)[:10]

    @property
    def people(self) -> list[str]:
        return sorted({report.person for report in self.reports})

    @property
    def times(self) -> int:
        return sum(report.entry.times for report in self.reports)

    @property
    def sessions(self) -> int:
        return sum(report.entry.sessions for report in self.reports)

    @property
    def wordings(self) -> list[str]:
        return list(dict.fromkeys([self.rule, *(report.entry.rule for report in self.reports)]))

    @property
    def entry(self) -> Entry:
        return next(report.entry for report in self.reports if report.entry.rule == self.rule)


@memoized
def key_of(rule: str) -> str:
    """Names a wording, whatever its case and punctuation. Signs such as `<` count."""
    return hashlib.sha256(repr((wording(rule), sorted(exact_parts(rule)), *_signs(rule))).encode()).hexdigest()[:16]


def joined_offline(entries: Mapping[str, Sequence[Entry]]) -> list[Pooled]:
    """Joins wordings that plainly say the same. Each is compared with only a few others, to keep the time linear."""
    by_key: dict[str, list[Report]] = defaultdict(list)
    for person, own in entries.items():
        # The same counts from two machines of one person come from one history that was copied.
        for entry in {(key_of(one.rule), one.times, one.sessions, one.first, one.last): one for one in own}.values():
            by_key[key_of(entry.rule)].append(Report(person, entry))
    found: list[Pooled] = []
    index: TermIndex[Pooled] = TermIndex(_MOST_PER_TERM)
    for key, reports in sorted(by_key.items(), key=lambda item: (-sum(one.entry.times for one in item[1]), item[0])):
        rule = reports[0].entry.rule
        same = next((one for one in index.near(_subject(rule)) if _are_same(rule, one.rule)), None)
        if same is None:
            found.append(same := Pooled(rule))
            index.add(_subject(rule), same)
        same.reports.extend(reports)
        same.keys.append(key)
    return found


def pooled(offline: Sequence[Pooled], reading: Reading) -> list[Pooled]:
    """Returns the lessons after a model's joins, with their conflicts, those that most people have first."""
    by_key = {key: one for one in offline for key in one.keys}
    merged: dict[Pooled, Pooled] = {}
    for join in reading.joins:
        parts = [one for one in dict.fromkeys(by_key[key] for key in join.keys if key in by_key) if one not in merged]
        if parts:
            whole = Pooled(parts[0].rule, written=join.written, is_habit=join.is_habit)
            for part in parts:
                whole.reports.extend(part.reports)
                whole.keys.extend(part.keys)
            merged |= dict.fromkeys(parts, whole)
    lessons = list(dict.fromkeys(merged.get(one, one) for one in offline))
    by_key = {key: one for one in lessons for key in one.keys}
    said = ((by_key[one], by_key[other]) for one, other in reading.conflicts if one in by_key and other in by_key)
    for one, other in (*said, *_opposed(lessons, set(reading.seen))):
        if one is not other and other not in one.conflicts:
            one.conflicts.append(other)
            other.conflicts.append(one)
    return sorted(lessons, key=lambda one: (-len(one.people), -one.times, one.rule))


def _opposed(lessons: Iterable[Pooled], seen: set[str]) -> Iterable[tuple[Pooled, Pooled]]:
    """Yields the pairs that code finds opposed. A model that has seen both judges them better."""
    index: TermIndex[Pooled] = TermIndex(_MOST_PER_TERM)
    for lesson in (one for one in lessons if one.entry.kind == "correction"):
        for other in index.near(_subject(lesson.rule).union(*gist(lesson.rule).alternatives)):
            if (seen.isdisjoint(lesson.keys) or seen.isdisjoint(other.keys)) and contradict(lesson.rule, other.rule):
                yield other, lesson
        index.add(_subject(lesson.rule), lesson)


def _subject(rule: str) -> frozenset[str]:
    return frozenset(filter(is_specific, gist(rule).terms)) or gist(rule).terms


def _signs(rule: str) -> list[str]:
    return _SIGN.findall(folded(rule))


def _words(rule: str) -> list[str]:
    """Returns the stems that matter, in order. Small words stay, since "above" and "below" are such words."""
    found = wording(_NEGATION.sub("not", folded(rule)))
    return ["".join(terms_of_word(word)) or word for word in found if word not in _FILLERS]


def _are_same(rule: str, other: str) -> bool:
    """Whether neither says more than the other. A narrower rule is another lesson."""
    ours, theirs = gist(rule), gist(other)
    if not agreement(ours, theirs) or (exact_parts(rule), _signs(rule)) != (exact_parts(other), _signs(other)):
        return False
    if _words(rule) == _words(other):
        return True
    # A tool is chosen for a whole project, so "Use pnpm" and "Install with pnpm, not npm" ask for the same.
    chosen = ours.only_wanted & tools()
    is_one_choice = bool(chosen) and chosen == theirs.only_wanted & tools()
    return is_one_choice and {*_words(rule)} ^ {*_words(other)} <= tools().union(_words(_OF_ANY_TOOL))
