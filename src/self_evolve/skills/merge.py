"""Makes a change in a file that has been edited since the change was worked out. An Undo is such a change, backwards.

Unlike a general three-way merge, it lets edits touch, since rules are added next to each other, and it knows that a
heading, a blank line or a frontmatter may have come to serve other lines.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from itertools import groupby, takewhile

from self_evolve.errors import Problem
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from self_evolve.skills.frontmatter import BOM, read_frontmatter
from self_evolve.skills.lines import Lines
from self_evolve.text.differences import Hunk, hunks, matches, with_both_edits

_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


class Conflict(Exception):
    """The lines that the change replaces or removes are no longer as they were."""


def merge(old: bytes | None, new: bytes | None, now: bytes | None, shared: Collection[str] = ()) -> bytes | None:
    """Returns `now` with the change from `old` to `new` made in it. None is no file. Raises `Conflict`.

    Every line that `now` has gained stays as it is, except those in `shared`, which other changes wrote. If this one
    changes other words of such a line, the line gets both.
    """
    if now in (old, new):
        return new
    if old == new:
        return now
    before, after, current = Lines(old), Lines(new), Lines(now)
    if (now is None and before.body) or (old is None and after.texts[: after.body] != current.texts[: current.body]):
        raise Conflict
    if old and now and (sentence := _added_to_description(old, now, shared)):
        return _with_sentence(merge(old, new, _with_description_of(old, now), shared), sentence)
    if old is None and after.body:  # Both made the same skill.
        before = Lines("".join(f"{text}{after.newline}" for text in after.texts[: after.body]).encode(errors="replace"))
    merged = _Merge(before, after, current, shared, deletes_file=new is None).result()
    if new is None and not any(map(str.strip, Lines(merged).texts)):
        return None
    if new and now and parse(merged).error and not (parse(new).error or parse(now).error):
        raise Conflict
    return merged


def added_lines(old: bytes | None, new: bytes | None) -> set[str]:
    before, after = (Counter((data or b"").removeprefix(BOM.encode()).splitlines()) for data in (old, new))
    return {line.decode(errors="surrogateescape") for line in after - before if line.strip()}


def _added_to_description(old: bytes, now: bytes, shared: Collection[str]) -> str:
    """Returns what other changes have added to the description, which may have wrapped or quoted all of it anew."""
    before, current = Lines(old), Lines(now)
    if not before.body or not set(current.texts[: current.body]) & set(shared) - set(before.texts):
        return ""
    was, has_become = parse(old).description, parse(now).description
    return has_become.removeprefix(was).lstrip(". ") if was and has_become.startswith(was) else ""


def _with_description_of(old: bytes, now: bytes) -> bytes:
    was, text = old.decode(), now.decode()
    wanted, found = (read_frontmatter(one).values["description"] for one in (was, text))
    return (text[: found.start] + was[wanted.start : wanted.end] + text[found.end :]).encode()


def _with_sentence(data: bytes | None, sentence: str) -> bytes:
    try:
        return edit.extend_description(data or b"", sentence)
    except Problem as problem:
        raise Conflict from problem


class _Merge:
    """Notes which lines of `now` go, and what comes above each, and then joins them."""

    def __init__(self, old: Lines, new: Lines, now: Lines, shared: Collection[str], *, deletes_file: bool) -> None:
        self._old, self._new, self._now, self._shared, self._deletes_file = old, new, now, shared, deletes_file
        self._stayed = matches(old.texts, now.texts)
        self._stayed_in_order = list(self._stayed)
        self._gained = {n for n in {*range(len(now.texts))} - {*self._stayed.values()} if not now.is_blank(n)}
        self._gained_by_text: dict[str, list[int]] = defaultdict(list)
        for number in sorted(self._gained):
            self._gained_by_text[now.texts[number]].append(number)
        self._lost = Counter(old.texts) - Counter(now.texts)
        self._removed: set[int] = set()
        self._replaced: set[int] = set()
        """Those of the removed lines that others take the place of."""
        self._added: dict[int, list[tuple[str, str]]] = defaultdict(list)

    def result(self) -> bytes:
        for hunk in hunks(self._old.texts, self._new.texts):
            if hunk.end - hunk.start == hunk.new_end - hunk.new_start:  # Each line may have been moved by itself.
                for number, new in zip(range(hunk.start, hunk.end), range(hunk.new_start, hunk.new_end), strict=True):
                    self._make(Hunk(number, number + 1, new, new + 1))
            else:
                self._make(hunk)
        self._require_nothing_stranded()
        kept = self._structure_in_use()
        self._removed -= kept
        self._removed -= self._blank_lines_in_use(kept | self._gained)
        return self._joined()

    def _make(self, hunk: Hunk) -> None:
        old, span = self._old, range(hunk.start, hunk.end)
        lines = [(self._new.texts[n], self._new.ends[n]) for n in range(hunk.new_start, hunk.new_end)]
        if len(span) == len(lines) == 1 and hunk.start not in self._stayed and self._share(hunk.start, lines[0][0]):
            return
        said = [number for number in span if not old.is_blank(number)]
        if not lines and any(number not in old.headings for number in said):
            # A heading only serves the lines below it. One that was renamed is the person's now.
            said = [number for number in said if number not in old.headings or not self._lost[old.texts[number]]]
        places = [self._find(number) for number in said]
        self._removed.update(places, (self._stayed[n] for n in span if old.is_blank(n) and n in self._stayed))
        if places and lines:
            self._replaced.update(places)
            self._added[self._stayed.get(hunk.start, places[0])] += lines
        elif lines:
            self._insert(hunk, lines)

    def _gap(self, start: int, end: int) -> range:
        """Returns the lines that now lie between the nearest ones that have stayed around `old[start:end]`."""
        order = self._stayed_in_order
        above, below = bisect_left(order, start), bisect_left(order, end)
        return range(
            self._stayed[order[above - 1]] + 1 if above else 0,
            self._stayed[order[below]] if below < len(order) else len(self._now.texts),
        )

    def _find(self, number: int) -> int:
        """Returns where a line of `old` is now. It may have been moved, but must not be taken for a copy of it."""
        text = self._old.texts[number]
        if number in self._stayed:
            neighbours = (n for n in (number - 1, number + 1) if 0 <= n < len(self._old.texts))
            if self._lost[text] and any(self._stayed.get(n) != self._stayed[number] + n - number for n in neighbours):
                raise Conflict
            return self._stayed[number]
        if len(self._gained_by_text[text]) != 1 or self._lost[text]:
            raise Conflict
        in_its_place = {self._now.texts[n] for n in self._gap(number, number + 1) if n in self._gained}
        if get_close_matches(text, in_its_place.difference(self._old.texts), cutoff=0.75):
            raise Conflict
        place = self._gained_by_text[text].pop()
        self._gained.remove(place)
        return place

    def _share(self, number: int, new: str) -> bool:
        """Changes the words of a line in which another change has changed others. Returns whether it did."""
        text, now = self._old.texts[number], self._now
        candidates = {now.texts[n]: n for n in self._gap(number, number + 1) if now.texts[n] in self._shared}
        for found in get_close_matches(text, candidates, n=1, cutoff=0.4) if self._lost[text] else ():
            if (both := with_both_edits(text, new, found)) is not None and candidates[found] not in self._removed:
                self._removed.add(place := candidates[found])
                self._replaced.add(place)
                self._added[place].append((both, now.ends[place]))
                return True
        return False

    def _insert(self, hunk: Hunk, lines: list[tuple[str, str]]) -> None:
        now, gap = self._now, self._gap(hunk.start, hunk.end)
        span = range(hunk.new_start, hunk.new_end)
        said = [n for n in span if not self._new.is_blank(n)]
        if said and all(self._gained_by_text.get(self._new.texts[n]) for n in said):
            return  # It is there already.
        has_above = hunk.start == 0 or hunk.start - 1 in self._stayed
        has_below = hunk.end == len(self._old.texts) or hunk.end in self._stayed
        is_rewritten = any(map(str.strip, self._old.texts)) and all(map(self._old.is_blank, self._stayed))
        if gap and (is_rewritten or not (has_above or has_below)):
            raise Conflict
        headings = [n for n in gap if n in now.headings]
        if said and said[0] in self._new.headings:
            same = next((n for n in headings if now.texts[n] == self._new.texts[said[0]]), None)
            if same is None:
                self._added[gap.stop] += lines
                return
            lines, gap = lines[said[0] - span.start + 1 :], range(same + 1, gap.stop)
        elif not has_above:
            self._added[gap.stop] += lines if headings else [*self._lost_heading(hunk.start), *lines]
            return
        section = takewhile(lambda n: n not in now.headings, gap)
        place = max((n + 1 for n in section if not now.is_blank(n)), default=gap.start)
        self._added[place] += self._continuing(lines, place) if place > gap.start else lines

    def _lost_heading(self, number: int) -> list[tuple[str, str]]:
        """Returns the heading above that line of `old`, with its blank lines, if it went with the rest of its text."""
        old = self._old
        heading = max((n for n in old.headings if n < number), default=None)
        if heading is None or old.texts[heading] in self._now.texts:
            return []
        above = [n for n in [heading - 1] if n >= 0 and old.is_blank(n) and n not in self._stayed]
        below = takewhile(old.is_blank, range(heading + 1, number))
        return [(old.texts[n], old.ends[n]) for n in (*above, heading, *below)]

    def _continuing(self, lines: list[tuple[str, str]], place: int) -> list[tuple[str, str]]:
        """Returns the lines without the blank ones that the lines which were put in the same place have brought."""
        said = [n for n, (text, _) in enumerate(lines) if text.strip()]
        if not said:
            return []
        continues_list = _ITEM.match(self._now.texts[place - 1]) and _ITEM.match(lines[said[0]][0])
        has_blank_below = place < len(self._now.texts) and self._now.is_blank(place)
        return lines[said[0] if continues_list else 0 : said[-1] + 1 if has_blank_below else None]

    def _require_nothing_stranded(self) -> None:
        """Raises if a list item or code block that is to go has gained lines, which would pass to something else."""
        now, going = self._now, self._removed - self._replaced
        for number in self._gained:
            above = next((n for n in range(number - 1, -1, -1) if not now.is_blank(n)), None)
            item = _ITEM.match(now.texts[above]) if above is not None and above in going else None
            if now.fenced.get(number) in going or (item and now.texts[number].expandtabs(4)[: item.end()].isspace()):
                raise Conflict

    def _structure_in_use(self) -> set[int]:
        """Returns the headings and frontmatter that were to go, but that gained lines depend on."""
        now, going = self._now, self._removed - self._replaced
        sections = ((n, range(n + 1, now.section_end(n))) for n in going & now.headings.keys())
        kept = {heading for heading, lines in sections if not self._gained.isdisjoint(lines)}
        if 0 in going and any(self._deletes_file or number < now.body for number in self._gained):
            kept.update(range(now.body))
        return kept

    def _blank_lines_in_use(self, newcomers: set[int]) -> set[int]:
        """Returns the blank lines that were to go, but are all that sets one of these lines off from its neighbour."""
        now, going, kept = self._now, self._removed - self._replaced, set[int]()
        for is_between, group in groupby(range(len(now.texts)), key=lambda n: n in going or now.is_blank(n)):
            run = list(group)
            is_inside = is_between and run[0] > 0 and run[-1] + 1 < len(now.texts)
            if is_inside and going.issuperset(run) and {run[0] - 1, run[-1] + 1} & newcomers:
                kept.update([number for number in run if now.is_blank(number)][:1])
        return kept

    def _joined(self) -> bytes:
        old, new, now = self._old, self._new, self._now
        converts = bool(new.newline) and new.newline != old.newline == now.newline
        newline = new.newline if converts else now.newline or new.newline or "\n"
        lines = []
        for number in range(len(now.texts) + 1):
            lines += [(text, end if new.newline == newline else "") for text, end in self._added.get(number, ())]
            if number < len(now.texts) and number not in self._removed:
                lines.append((now.texts[number], "" if converts else now.ends[number]))
        joined = [text + (end or newline) for text, end in lines]
        if lines and (new if new.texts and old.ends_mid_line == now.ends_mid_line else now).ends_mid_line:
            joined[-1] = lines[-1][0]
        mark = new.mark if old.mark == now.mark and not self._deletes_file else now.mark
        return (mark + "".join(joined)).encode(errors="surrogateescape")
