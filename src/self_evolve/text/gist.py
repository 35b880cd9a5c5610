"""What a rule asks for and what it forbids. Shared words alone cannot tell "use npm" from "use pnpm, not npm"."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from self_evolve.text.alternatives import alternatives, tools
from self_evolve.text.memo import remembered
from self_evolve.text.terms import WORD, folded, is_specific, likeness, overlap, terms, terms_of_word, weight

Stance = Literal["wanted", "unwanted", "neutral"]

VERBS = """add ask avoid branch build bump call check commit create delete deploy document drop edit follow format
generate give import include indent install keep leave lint log make merge move name open pass pin place prefer prefix
publish push put raise read rebase regenerate remove rename reply respond return reuse run save set sign sort squash
start stick store switch tag test throw update use validate verify wrap write"""
_VERBS = frozenset(VERBS.split())

_MARKERS = re.compile(
    "|".join(
        f"(?P<{name}>{pattern})"
        for name, pattern in {
            "omitted": r"\b(?:(?:don'?t|do not|never|stop) forget(?:ting)?|forg[eo]t(?:ting)?|didn'?t|did not|haven'?t"
            r"|why (?:not|aren't|don'?t))\b",
            "described": r"\b(?:is|are|was|were|does|it's|that's)(?: not|n't)\b",
            "contrast": r"\b(?:instead of|rather than|em vez de|en (?:vez|lugar) de|au lieu de|(?:an)?statt)\b",
            "negation": r"\b(?:do not|don'?t|never|not|shouldn't|mustn't|stop|quit|avoid|no(?= \w)(?! use| we| i\b)"
            r"|n[aã]o(?= \w)|nunca|nicht|niemals|kein\w*|pas|jamais)\b|不要|别|不用",
            "blame": r"\b(?:why (?:did|are|do|would) you|you(?:'re| are| keep| just| still)* (?:\w+(?:ing|ed)|ran|wrote"
            r"|put|made))\b",
            "exception": r"\b(?:without|unless|until|except)\b",
            "aside": r"\b(?:before|after|when|whenever|if|because|since|so that|otherwise)\b",
            "demand": r"\b(?:always|should|must|please|prefer|let'?s|make sure|remember|uses?|need to|have to|want"
            r"|sempre|siempre|immer|toujours|usa|utilise|verwende)\b",
            "over": r"\bover\b",
            "place": r"\b(?:for|in|to|on|with|from|at|here)\b",
            "pause": r"[,;:!?()—–，。、\n]|\.(?!\w)|\s-+\s|\b(?:but|then)\b",
            "word": WORD,
        }.items()
    )
)
_ORDER = re.compile(r"\b(?:before|after)\b")
_UNORDERED: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())


class Clause(Struct, frozen=True):
    stance: Stance
    terms: tuple[str, ...]
    choice: tuple[str, ...]
    """In "use X for Y", the X. Else empty."""

    @property
    def head(self) -> str:
        return next(filter(is_specific, self.terms), self.terms[-1])


class Gist(Struct, frozen=True, cache_hash=True):
    clauses: tuple[Clause, ...]
    terms: frozenset[str]
    qualified: bool
    """It has an exception, as in "never push unless I ask", so it contradicts nothing outright."""
    order: tuple[frozenset[str], frozenset[str]]
    """In "A before B" or "B after A", the terms of A and of B."""

    def first(self, stance: Stance) -> Clause | None:
        return next((clause for clause in self.clauses if clause.stance == stance and weight(clause.terms) > 0.3), None)

    def only(self, stance: Stance) -> frozenset[str]:
        """The terms that it takes this stance on, and not the reverse as well."""
        sides: dict[bool, set[str]] = {True: set(), False: set()}
        for clause in self.clauses:
            if clause.stance != "neutral":
                sides[clause.stance == stance].update(clause.terms)
        return frozenset(sides[True] - sides[False])


class _Scan:
    """Walks a sentence, closing a clause wherever the stance may change."""

    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.stance: Stance = "neutral"
        self.terms: list[str] = []
        self.choice: list[str] = []
        self.choosing = self.preferring = self.qualified = False
        self.at_start = True

    def turn(self, stance: Stance, *, choosing: bool = False) -> None:
        if self.terms:
            self.clauses.append(Clause(self.stance, tuple(self.terms), tuple(self.choice)))
        self.stance, self.terms, self.choice, self.choosing = stance, [], [], choosing

    def contrast(self) -> None:
        """What stands before "instead of" or ", not" is the other side, even with no verb."""
        self.turn("neutral")
        before = self.clauses[-1] if self.clauses else None
        if before and before.stance == "neutral":
            self.clauses[-1] = Clause("wanted", before.terms, before.terms[-1:])
        self.turn("wanted" if before and before.stance == "unwanted" else "unwanted", choosing=True)

    def take(self, marker: str | None, text: str) -> None:
        if marker == "word" or (marker == "blame" and text.startswith("you")):
            if marker == "blame":
                self.turn("unwanted", choosing=" us" in text)
            elif self.at_start and self.stance == "neutral" and text in _VERBS:
                self.turn("unwanted" if text in ("remove", "drop") else "wanted")
            self.choosing |= text == "using" and not self.terms
            found = terms_of_word(text.split()[-1])
            self.terms += found
            self.choice += found if self.choosing else ()
            self.at_start &= not found
        elif marker == "pause":
            self.turn("neutral")
            self.at_start = True
        elif marker == "place":
            self.choosing &= not self.choice
        elif marker == "demand":
            self.preferring |= text == "prefer"
            denied = self.stance == "unwanted" and not self.terms
            self.turn("unwanted" if denied else "wanted", choosing=text.startswith(("us", "prefer")))
        elif marker == "contrast" or (marker == "over" and self.preferring):
            self.contrast()
        elif marker == "negation":
            sides_differ = text == "not" and (self.terms or self.at_start) and self.stance != "unwanted"
            if sides_differ and not (self.clauses and self.clauses[-1].stance == "unwanted" and not self.terms):
                self.contrast()
            else:
                self.turn("unwanted")
        elif marker != "over":
            self.qualified |= marker == "exception"
            self.turn("wanted" if marker == "omitted" else "unwanted" if marker == "blame" else "neutral")
            self.at_start = False


@lru_cache(maxsize=20_000)
def gist(rule: str) -> Gist:
    scan, text = _Scan(), folded(rule)
    for found in _MARKERS.finditer(text):
        scan.take(found.lastgroup, found.group())
    scan.turn("neutral")
    every_term = frozenset(term for clause in scan.clauses for term in clause.terms)
    return Gist(tuple(scan.clauses), every_term, scan.qualified, _order_in(text))


def _order_in(text: str) -> tuple[frozenset[str], frozenset[str]]:
    if not (found := _ORDER.search(text)):
        return _UNORDERED
    left, right = frozenset(terms(text[: found.start()])), frozenset(terms(text[found.end() :]))
    return (right, left) if found[0] == "after" else (left, right)


@remembered
def agreement(first: Gist, second: Gist) -> float:
    """Above 0 if they teach the same thing, and higher the more alike they are."""
    score = _closeness(first, second)
    return 0.0 if not score or _pull_apart(first, second) else score


def _closeness(first: Gist, second: Gist) -> float:
    shared = first.terms & second.terms
    if weight(shared) < 0.75:
        return 0.0
    pairs = [(first.first(stance), second.first(stance)) for stance in ("wanted", "unwanted")]
    comparable = [(one, other) for one, other in pairs if one and other]
    if any(_same_demand(one, other, first, second) for one, other in comparable):
        return 1 + likeness(first.terms, second.terms)
    if any(one.head not in second.terms and other.head not in first.terms for one, other in comparable):
        return 0.0
    alike = likeness(first.terms, second.terms)
    nested = overlap(first.terms, second.terms) >= 0.75 and weight(shared) >= 1.4 and alike >= 0.3
    return alike if alike >= 0.6 or nested or (alike >= 0.4 and weight(shared) >= 2.4) else 0.0


def are_opposite(first: Gist, second: Gist) -> bool:
    tests = (_forbids, _are_rivals, _differ_in_number, _differ_in_order)
    if any(test(first, second) or test(second, first) for test in tests):
        return True
    # "Use tabs in Makefiles" and "use spaces in YAML" can both be followed.
    rests = _besides_alternatives(first, second)
    return rests is not None and (min(map(weight, rests)) < 0.4 or overlap(*rests) >= 0.7)


def _same_demand(one: Clause, other: Clause, first: Gist, second: Gist) -> bool:
    if one.head not in second.terms and other.head not in first.terms:
        return False
    sides = [(frozenset(one.terms), frozenset(other.terms))]
    # A tool is chosen for a whole project. Anything else may be chosen for one purpose and not for another.
    purposes = [frozenset(clause.terms) - set(clause.choice) for clause in (one, other)]
    if tools() & set(one.choice) or min(map(weight, purposes)) < 0.4 or overlap(*purposes) >= 0.5:
        sides.append((frozenset(one.choice), frozenset(other.choice)))
    return any(weight(a & b) >= 0.75 and overlap(a, b) >= 0.7 and likeness(a, b) >= 0.4 for a, b in sides)


def _pull_apart(first: Gist, second: Gist) -> bool:
    crossed = (first.only("wanted") & second.only("unwanted")) | (second.only("wanted") & first.only("unwanted"))
    if any(map(is_specific, crossed)) or are_opposite(first, second) or _besides_alternatives(first, second):
        return True
    if first.first("wanted") or first.first("unwanted"):
        return False
    # With no stance to go by, as in a language whose grammar is unknown here, "A … B" may be the reverse of "B … A".
    shared = set(filter(is_specific, first.terms & second.terms))
    orders = [list(dict.fromkeys(t for c in one.clauses for t in c.terms if t in shared)) for one in (first, second)]
    return len(shared) > 1 and orders[0] == orders[1][::-1]


def _forbids(first: Gist, second: Gist) -> bool:
    ban, demand = first.first("unwanted"), second.first("wanted")
    if not ban or not demand or first.qualified:
        return False
    banned = frozenset(ban.choice or ban.terms) & first.only("unwanted")
    wanted = frozenset(demand.terms) & second.only("wanted")
    if not banned or weight(banned - wanted) > 0.15:
        return False
    return weight(banned) >= weight(demand.choice or wanted) / 2


def _besides_alternatives(first: Gist, second: Gist) -> tuple[frozenset[str], frozenset[str]] | None:
    """If they want different members of one set of alternatives, what else each of them says."""
    for group in alternatives():
        one, other = first.only("wanted") & group, second.only("wanted") & group
        if one and other and not one & other:
            return first.terms - group, second.terms - group
    return None


def _differ_in_order(first: Gist, second: Gist) -> bool:
    (earlier, later), (other_earlier, other_later) = first.order, second.order
    both_demand = (
        first.first("wanted")
        and second.first("wanted")
        and not first.first("unwanted")
        and not second.first("unwanted")
    )
    return bool(both_demand) and min(overlap(earlier, other_later), overlap(later, other_earlier)) >= 0.7


def _differ_in_number(first: Gist, second: Gist) -> bool:
    """As in "indent with 2 spaces" against "indent with 4 spaces", but not two rules that mention a ticket."""
    one, other = first.first("wanted"), second.first("wanted")
    if not one or not other or len(one.terms) != len(other.terms) or len(one.terms) < 2:
        return False
    unlike = [place for place, (a, b) in enumerate(zip(one.terms, other.terms, strict=True)) if a != b]
    if len(unlike) != 1 or not (one.terms[unlike[0]][0] + other.terms[unlike[0]][0]).isdigit():
        return False
    return unlike[0] < len(one.terms) - 1 or one.terms[-1] in one.choice


def _are_rivals(first: Gist, second: Gist) -> bool:
    """As in "use A, not C" against "use B, not C"."""
    choices: list[list[tuple[str, ...]]] = [
        [getattr(one.first(s), "choice", ()) for one in (first, second)] for s in ("wanted", "unwanted")
    ]
    (one, other), (refused, also_refused) = choices
    if not (len(one) == len(other) == 1 and refused and refused == also_refused):
        return False
    return is_specific(one[0]) and is_specific(other[0]) and one[0][:2] != other[0][:2]
