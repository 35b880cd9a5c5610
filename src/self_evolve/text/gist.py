"""What a rule asks for and what it forbids. Shared words alone cannot tell "use npm" from "use pnpm, not npm"."""

import re
from typing import Literal

from msgspec import Struct

from self_evolve.text.alternatives import alternatives, tools
from self_evolve.text.memo import memoized, memoized_briefly
from self_evolve.text.terms import WORD, folded, is_specific, likeness, overlap, terms, terms_of_word, weight

Stance = Literal["wanted", "unwanted", "neutral"]

VERBS = """add ask avoid branch build bump call check commit create delete deploy document drop edit follow format
generate give import include indent install keep leave lint log make merge move name open pass pin place prefer prefix
publish push put raise read rebase regenerate remove rename reply respond return reuse run save set sign sort squash
start stick store switch tag test throw update use validate verify wrap write"""
VERB_SET = frozenset(VERBS.split())
_BEFORE_A_NOUN = ("the", "a", "an", "my", "our", "your")
"""Words after which a verb is a noun: in "the build is slow", nobody is told to build."""

_MARKER_WORDS = {
    "omitted": r"(?:don'?t|do not|never|stop) forget(?:ting)?|forg[eo]t(?:ting)?|didn'?t|did not|haven'?t"
    r"|why (?:not|aren't|don'?t)",
    "described": r"(?:is|are|was|were|does|it's|that's)(?: not|n't)",
    "contrast": r"instead of|rather than|em vez de|en (?:vez|lugar) de|au lieu de|anstatt|statt",
    "negation": r"do not|don'?t|never|not|shouldn't|mustn't|stop|quit|avoid|no(?= \w)(?! use| we| i\b)"
    r"|n[aã]o(?= \w)|nunca|nicht|niemals|kein\w*|pas|jamais",
    "blame": r"why (?:did|are|do|would) you|you(?:'re| are| keep| just| still)* (?:\w+(?:ing|ed)|ran|wrote|put|made)",
    "exception": r"without|unless|until|except",
    "aside": r"before|after|when|whenever|if|because|since|so that|otherwise",
    "demand": r"always|should|must|please|prefer|let'?s|make sure|remember|uses?|need to|have to|want"
    r"|sempre|siempre|immer|toujours|usa|utilise|verwende",
    "over": r"over",
    "place": r"for|in|to|on|with|from|at|here",
}
_ANY_MARKER_WORD = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _MARKER_WORDS.items())
_MARKERS = re.compile(
    rf"\b(?=[a-z])(?:{_ANY_MARKER_WORD})\b|(?P<unspaced_negation>不要|别|不用)"
    rf"|(?P<pause>[,;:!?()—–，。、\n]|\.(?!\w)|\s-+\s|\b(?:but|then)\b)|(?P<word>{WORD})"
)
_ORDER = re.compile(r"\b(?:before|after)\b")
_NO_TERMS: frozenset[str] = frozenset()


class Clause(Struct, frozen=True, gc=False):
    stance: Stance
    terms: tuple[str, ...]
    choice: tuple[str, ...]
    """In "use X for Y", the X. Else empty."""
    head: str
    """Its first specific term, or else its last."""


class Gist(Struct, frozen=True, cache_hash=True, gc=False):
    clauses: tuple[Clause, ...]
    terms: frozenset[str]
    weight: float
    qualified: bool
    """It has an exception, as in "never push unless I ask", so it contradicts nothing outright."""
    order: tuple[frozenset[str], frozenset[str]]
    """In "A before B" or "B after A", the terms of A and of B."""
    wanted: Clause | None
    """The first clause that asks for something of weight. This and the rest are worked out once, not for each pair."""
    unwanted: Clause | None
    only_wanted: frozenset[str]
    """The terms that it asks for, and does not forbid as well."""
    only_unwanted: frozenset[str]
    alternatives: tuple[frozenset[str], ...]
    """The sets of alternatives of which it wants a member."""

    @property
    def takes_a_side(self) -> bool:
        return bool(self.wanted or self.unwanted)


class _ClauseScanner:
    """Walks a sentence, closing a clause wherever the stance may change."""

    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.stance: Stance = "neutral"
        self.terms: list[str] = []
        self.choice: list[str] = []
        self.choosing = self.preferring = self.qualified = False
        self.at_start = True

    def next_clause(self, stance: Stance, *, choosing: bool = False) -> None:
        if self.terms:
            head = next(filter(is_specific, self.terms), self.terms[-1])
            self.clauses.append(Clause(self.stance, tuple(self.terms), tuple(self.choice), head))
        self.stance, self.terms, self.choice, self.choosing = stance, [], [], choosing

    def contrast(self) -> None:
        """Handles "instead of" and ", not": what stands before them is the other side, even with no verb."""
        self.next_clause("neutral")
        before = self.clauses[-1] if self.clauses else None
        if before and before.stance == "neutral":
            self.clauses[-1] = Clause("wanted", before.terms, before.terms[-1:], before.head)
        self.next_clause("wanted" if before and before.stance == "unwanted" else "unwanted", choosing=True)

    def take(self, marker: str | None, text: str) -> None:
        if marker == "word" or (marker == "blame" and text.startswith("you")):
            if marker == "blame":
                self.next_clause("unwanted", choosing=" us" in text)
            elif self.at_start and self.stance == "neutral" and text in VERB_SET:
                self.next_clause("unwanted" if text in ("remove", "drop") else "wanted")
            self.choosing |= text == "using" and not self.terms
            found = terms_of_word(text.split()[-1])
            self.terms += found
            self.choice += found if self.choosing else ()
            self.at_start &= not found and text not in _BEFORE_A_NOUN
        elif marker == "pause":
            self.next_clause("neutral")
            self.at_start = True
        elif marker == "place":
            self.choosing &= not self.choice
        elif marker == "demand":
            self.preferring |= text == "prefer"
            denied = self.stance == "unwanted" and not self.terms
            self.next_clause("unwanted" if denied else "wanted", choosing=text.startswith(("us", "prefer")))
        elif marker == "contrast" or (marker == "over" and self.preferring):
            self.contrast()
        elif marker in ("negation", "unspaced_negation"):
            sides_differ = text == "not" and (self.terms or self.at_start) and self.stance != "unwanted"
            if sides_differ and not (self.clauses and self.clauses[-1].stance == "unwanted" and not self.terms):
                self.contrast()
            else:
                self.next_clause("unwanted")
        elif marker != "over":
            self.qualified |= marker == "exception"
            self.next_clause("wanted" if marker == "omitted" else "unwanted" if marker == "blame" else "neutral")
            self.at_start = False


@memoized
def gist(rule: str) -> Gist:
    # A sentence is asked about both as it was typed and tidied, and the two mostly differ in no more than this.
    return _gist(folded(rule).rstrip("."))


@memoized_briefly
def _gist(text: str) -> Gist:
    scan = _ClauseScanner()
    for found in _MARKERS.finditer(text):
        scan.take(found.lastgroup, found.group())
    scan.next_clause("neutral")
    first: dict[Stance, Clause] = {}
    said: dict[Stance, frozenset[str]] = {"wanted": _NO_TERMS, "unwanted": _NO_TERMS, "neutral": _NO_TERMS}
    for clause in scan.clauses:
        said[clause.stance] = said[clause.stance].union(clause.terms)
        if clause.stance != "neutral" and weight(clause.terms) > 0.3:
            first.setdefault(clause.stance, clause)
    every_term = said["neutral"].union(said["wanted"], said["unwanted"])
    only_wanted = said["wanted"] - said["unwanted"] or _NO_TERMS
    return Gist(
        clauses=tuple(scan.clauses),
        terms=every_term,
        weight=weight(every_term),
        qualified=scan.qualified,
        order=_order_in(text),
        wanted=first.get("wanted"),
        unwanted=first.get("unwanted"),
        only_wanted=only_wanted,
        only_unwanted=said["unwanted"] - said["wanted"] or _NO_TERMS,
        alternatives=tuple(filter(only_wanted.intersection, alternatives())) if only_wanted else (),
    )


def _order_in(text: str) -> tuple[frozenset[str], frozenset[str]]:
    if not (found := _ORDER.search(text)):
        return _NO_TERMS, _NO_TERMS
    left, right = frozenset(terms(text[: found.start()])), frozenset(terms(text[found.end() :]))
    return (right, left) if found[0] == "after" else (left, right)


def agreement(first: Gist, second: Gist) -> float:
    """Returns a score above 0 if they teach the same thing, and higher the more alike they are."""
    score = _closeness(first, second)
    return 0.0 if not score or _disagree(first, second) else score


def _closeness(first: Gist, second: Gist) -> float:
    shared = weight(first.terms & second.terms)
    # Light words add up to little, but two rules that are made of the very same ones are the same.
    if shared < 0.75 and not (first.terms == second.terms and len(first.terms) > 1):
        return 0.0
    alike = shared / round(first.weight + second.weight - shared, 1)
    heads_differ = False
    for one, other in ((first.wanted, second.wanted), (first.unwanted, second.unwanted)):
        if one is None or other is None:
            continue
        if one.head not in second.terms and other.head not in first.terms:
            heads_differ = True
        elif _same_demand(one, other):
            return 1 + alike
    if heads_differ or alike < 0.3:
        return 0.0
    nested = shared >= 1.4 and shared / min(first.weight, second.weight) >= 0.75
    return alike if alike >= 0.6 or nested or (alike >= 0.4 and shared >= 2.4) else 0.0


def are_opposite(first: Gist, second: Gist) -> bool:
    if _forbids(first, second) or _forbids(second, first):
        return True
    if _are_rivals(first, second) or _differ_in_number(first, second) or _differ_in_order(first, second):
        return True
    # "Use tabs in Makefiles" and "use spaces in YAML" can both be followed.
    rests = _besides_alternatives(first, second)
    return rests is not None and (min(map(weight, rests)) < 0.4 or overlap(*rests) >= 0.7)


def _same_demand(one: Clause, other: Clause) -> bool:
    sides = [(frozenset(one.terms), frozenset(other.terms))]
    # A tool is chosen for a whole project. Anything else may be chosen for one purpose and not for another.
    purposes = [frozenset(clause.terms) - set(clause.choice) for clause in (one, other)]
    if tools() & set(one.choice) or min(map(weight, purposes)) < 0.4 or overlap(*purposes) >= 0.5:
        sides.append((frozenset(one.choice), frozenset(other.choice)))
    return any(weight(a & b) >= 0.75 and overlap(a, b) >= 0.7 and likeness(a, b) >= 0.4 for a, b in sides)


def _disagree(first: Gist, second: Gist) -> bool:
    crossed = (first.only_wanted & second.only_unwanted) | (second.only_wanted & first.only_unwanted)
    if any(map(is_specific, crossed)) or are_opposite(first, second) or _besides_alternatives(first, second):
        return True
    if first.takes_a_side:
        return False
    # With no stance to go by, as in a language whose grammar is unknown here, "A … B" may be the reverse of "B … A".
    shared = set(filter(is_specific, first.terms & second.terms))
    orders = [list(dict.fromkeys(t for c in one.clauses for t in c.terms if t in shared)) for one in (first, second)]
    return len(shared) > 1 and orders[0] == orders[1][::-1]


def _forbids(first: Gist, second: Gist) -> bool:
    ban, demand = first.unwanted, second.wanted
    if not ban or not demand or first.qualified:
        return False
    banned = frozenset(ban.choice or ban.terms) & first.only_unwanted
    wanted = frozenset(demand.terms) & second.only_wanted
    if not banned or weight(banned - wanted) > 0.15:
        return False
    return weight(banned) >= weight(demand.choice or wanted) / 2


def _besides_alternatives(first: Gist, second: Gist) -> tuple[frozenset[str], frozenset[str]] | None:
    """Returns what else each of them says, if they want different members of one set of alternatives."""
    for group in first.alternatives:
        one, other = first.only_wanted & group, second.only_wanted & group
        if one and other and not one & other:
            return first.terms - group, second.terms - group
    return None


def _differ_in_order(first: Gist, second: Gist) -> bool:
    (earlier, later), (other_earlier, other_later) = first.order, second.order
    if not (earlier and first.wanted and second.wanted) or first.unwanted or second.unwanted:
        return False
    return min(overlap(earlier, other_later), overlap(later, other_earlier)) >= 0.7


def _differ_in_number(first: Gist, second: Gist) -> bool:
    """Whether only a number differs, as in "indent with 2 spaces" and "with 4 spaces", but not a ticket's."""
    one, other = first.wanted, second.wanted
    if not one or not other or len(one.terms) != len(other.terms) or len(one.terms) < 2:
        return False
    unlike = [place for place, (a, b) in enumerate(zip(one.terms, other.terms, strict=True)) if a != b]
    if len(unlike) != 1 or not (one.terms[unlike[0]][0] + other.terms[unlike[0]][0]).isdigit():
        return False
    return unlike[0] < len(one.terms) - 1 or one.terms[-1] in one.choice


def _are_rivals(first: Gist, second: Gist) -> bool:
    """Whether they replace the same thing differently, as in "use A, not C" and "use B, not C"."""
    if not (first.wanted and second.wanted and first.unwanted and second.unwanted):
        return False
    one, other, refused = first.wanted.choice, second.wanted.choice, first.unwanted.choice
    if not (len(one) == len(other) == 1 and refused and refused == second.unwanted.choice):
        return False
    return is_specific(one[0]) and is_specific(other[0]) and one[0][:2] != other[0][:2]
