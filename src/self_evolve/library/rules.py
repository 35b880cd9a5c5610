"""Finds the lines of the instruction files that say a rule, or say the opposite."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from self_evolve.skills.statements import Statement, statements_of
from self_evolve.text.gist import agreement, are_opposite, gist
from self_evolve.text.memo import memoized
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import WORD, folded, terms, weight

HEADS_A_LIST_OF_BANS = re.compile(
    r"\W*(?:(?:things |what |patterns )?(?:never|don'?t|don'ts|do not|not to do|(?:to )?avoid)(?: do)?(?: this| these)?"
    r"|anti-?patterns?(?: to avoid)?|forbidden|prohibited|not allowed)\W*"
)
_EXACT = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|[=!<>&|+?]{2,}|`[^\w`]+`")
_DIRECTION = re.compile(r"\b(?:from|into|before|after|than|over)\b")
_WORD = re.compile(rf"(?:{WORD})[+#]*")
_LIGHT = 0.15


class Quoted(Struct, frozen=True):
    path: str
    line: int
    text: str


def meaning_of(statement: Statement) -> str:
    """Returns the statement in words that stand by themselves. One below a heading such as "Never" gets that word."""
    text = statement.text.replace("**", "")
    is_banned = HEADS_A_LIST_OF_BANS.fullmatch(folded(statement.under)) and not gist(text).unwanted
    return f"Never {text}" if is_banned else text


@memoized
def wording(text: str) -> tuple[str, ...]:
    """Returns the words, so that texts which differ only in case, markup or punctuation are equal."""
    return tuple(_WORD.findall(folded(text)))


def says_all_of(said: str, rule: str) -> bool:
    """Whether one sentence asks for all that the rule does. It is strict, since a wrong yes keeps a rule unwritten."""
    theirs, ours = gist(said), gist(rule)
    if _exact_parts(said) != _exact_parts(rule) or _is_other_way_round(said, rule):
        return False
    if wording(said) == wording(rule):
        return True
    same_sides = bool(theirs.unwanted) >= bool(ours.unwanted) and theirs.only_unwanted >= ours.only_unwanted
    is_about_as_wide = theirs.weight <= 2 * ours.weight and theirs.qualified == ours.qualified
    has_it_all = weight(ours.terms - theirs.terms) <= _LIGHT and ours.only_wanted.isdisjoint(theirs.only_unwanted)
    return has_it_all and same_sides and is_about_as_wide and agreement(ours, theirs) > 0


def _exact_parts(text: str) -> set[str]:
    """Returns the options and operators, in which case and punctuation matter."""
    return {part.strip("`") for part in _EXACT.findall(text)}


def _is_other_way_round(said: str, rule: str) -> bool:
    shared = gist(said).terms & gist(rule).terms
    orders = [[term for term in dict.fromkeys(terms(text)) if term in shared] for text in (said, rule)]
    directions = [_DIRECTION.findall(folded(text)) for text in (said, rule)]
    return any(directions) and (orders[0] != orders[1] or directions[0] != directions[1])


def lines_saying(rule: str, texts: Mapping[Path, str]) -> Iterator[Quoted]:
    """Yields, for each file that has every sentence of the rule, the line of the first."""
    parts = sentences(rule) or [rule]
    for path, text in texts.items():
        found = [next((one for one in _near(part, text) if says_all_of(meaning_of(one), part)), None) for part in parts]
        if all(found) and found[0]:
            yield Quoted(str(path), found[0].line, found[0].text)


def lines_like(rule: str, texts: Mapping[Path, str]) -> Iterator[Quoted]:
    """Yields the lines that teach about the same, the most alike of each file."""
    for path, text in texts.items():
        scored = [(agreement(gist(rule), gist(meaning_of(one))), one) for one in _near(rule, text)]
        score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
        if score and best:
            yield Quoted(str(path), best.line, best.text)


def lines_against(rule: str, texts: Mapping[Path, str]) -> Iterator[Quoted]:
    for path, text in texts.items():
        for one in _near(rule, text):
            if are_opposite(gist(rule), gist(meaning_of(one))):
                yield Quoted(str(path), one.line, one.text)


def _near(rule: str, text: str) -> Iterator[Statement]:
    """Yields the statements that may be about the rule. Looking for a word is far quicker than finding a gist."""
    meaning = gist(rule)
    related = meaning.terms.union(*meaning.alternatives) or wording(rule)
    # A stem's last letter may differ from the word's.
    beginnings = re.compile("|".join(re.escape(term[: max(3, len(term) - 1)]) for term in related))
    return (one for one in statements_of(text) if beginnings.search(folded(one.text)))
