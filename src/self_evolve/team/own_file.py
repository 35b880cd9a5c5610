"""Brings the person's lessons, the lines of their file and their earlier choices together."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.skills.checks import check_instructions
from self_evolve.team.format import LONGEST_RULE, Entry
from self_evolve.team.join import key_of
from self_evolve.team.own import Own
from self_evolve.team.store import Choice
from self_evolve.team.unfit import why_unfit
from self_evolve.text.excerpts import cleaned
from self_evolve.text.gist import are_opposite, gist
from self_evolve.text.terms import overlap

_MOST_WORDS = 0.6


class Line(Struct, frozen=True):
    """A lesson as it would be shared now."""

    own: Own
    old: Entry | None
    """The line of the file that it replaces."""
    choice: Choice

    @property
    def entry(self) -> Entry:
        entry = replace(self.own.entry, rule=self.choice.rule or self.own.entry.rule)
        return entry if all(f"`{side}`" in entry.rule for side in (entry.fix or ())[1:]) else replace(entry, fix=None)

    @property
    def is_private_habit(self) -> bool:
        return self.own.is_habit and not self.old and self.choice.shared != "included"

    @property
    def why_never_shared(self) -> str:
        """Why its wording cannot be shared even on request, or ""."""
        rule = self.entry.rule
        if held := why_unfit(rule) or ("a session's id" if any(name in rule for name in self.own.sessions) else ""):
            return f"it holds {held}"
        if len(rule) > LONGEST_RULE:
            return "it is too long"
        return "it fails a check" if any(one.blocks for one in check_instructions(None, rule.encode())) else ""


def lines_for(
    own: Sequence[Own], in_file: Sequence[Entry], choices: Mapping[str, Choice], edited: Sequence[Entry] = ()
) -> list[Line]:
    """`edited` are the lines that the person has changed in the editor. Nothing is stored."""
    ids = {one.entry.id for one in own}
    by_title = {one.title: one for one in choices.values() if one.id not in ids}
    earlier, lines = _earlier_lines(own, in_file, choices), []
    for lesson in own:
        name, title, old = lesson.entry.id, key_of(lesson.entry.rule), earlier.get(lesson.entry.id)
        choice = choices.get(name) or choices.get(old.id if old else "") or by_title.get(title) or Choice(name)
        said = [lesson.worded, old.rule if old else "", *(one.rule for one in edited if one.id == name)]
        lines.append(Line(lesson, old, _reworded(replace(choice, id=name, title=title), lesson.entry.rule, said)))
    return lines


def merged(in_file: Sequence[Entry], lines: Sequence[Line], shared: Sequence[Line], machine: str) -> list[Entry]:
    """Returns the entries of `shared` in the old order, with those of the person's other machines.

    An applied lesson stays when its evidence has expired, which is what happens to one that has worked.
    """
    replaced = {line.old for line in lines}
    updated = {line.old: line.entry for line in shared if line.old}
    others = {one for one in in_file if one not in replaced and (one.machine != machine or one.status == "applied")}
    kept = [updated.get(one, one) for one in in_file if one in updated or one in others]
    return [*kept, *(line.entry for line in shared if not line.old)]


def _earlier_lines(own: Sequence[Own], in_file: Sequence[Entry], choices: Mapping[str, Choice]) -> dict[str, Entry]:
    """Returns each lesson's line by the lesson's id. One that was learned again has its line under another id."""
    lessons = {one.entry.id: one.entry for one in own}
    found = {line.id: line for line in in_file if line.id in lessons}
    lost = [line for line in in_file if line.id not in lessons and own and line.machine == own[0].entry.machine]
    unplaced = [new for new in lessons.values() if new.id not in found]
    fits = [(_fit(line, new, choices.get(line.id)), line, new) for line in lost for new in unplaced]
    for fit, line, new in sorted(fits, key=lambda one: -one[0]):
        if fit and new.id not in found and line not in found.values():
            found[new.id] = line
    return found


def _fit(line: Entry, new: Entry, choice: Choice | None) -> float:
    """Returns how surely this machine wrote the line for that lesson, or 0. A lost state leaves only the words."""
    if key_of(new.rule) in (key_of(line.rule), choice and choice.title):
        return 2
    if choice or (line.kind, line.first) != (new.kind, new.first) or line.times > new.times:
        return 0
    ours, theirs = gist(line.rule), gist(new.rule)
    shared = overlap(ours.terms, theirs.terms)
    return shared if shared >= _MOST_WORDS and not are_opposite(ours, theirs) else 0


def _reworded(choice: Choice, title: str, wordings: Iterable[str]) -> Choice:
    """Takes the last wording that is new as the person's. One that comes back, as with an older checkout, is not."""
    rule, seen = choice.rule, {*choice.wordings, _hashed(title)}
    for wording in filter(None, wordings):
        if _hashed(wording) not in seen:
            rule = cleaned(wording)
            seen |= {_hashed(wording), _hashed(rule)}
    return replace(choice, rule=rule, wordings=tuple(sorted(seen)))


def _hashed(wording: str) -> str:
    return hashlib.sha256(wording.encode()).hexdigest()[:12]
