"""Which statements of an instruction file are rules."""

import re

from self_evolve.doctor.audit.audit import Document
from self_evolve.library.rules import meaning_of
from self_evolve.skills.statements import Statement
from self_evolve.text.gist import VERB_SET
from self_evolve.text.memo import memoized
from self_evolve.text.terms import UNSPACED

_OBLIGES = re.compile(rf"\b(?:always|never|must|should|do not|don'?t|avoid|prefer|make sure)\b|[{UNSPACED}]", re.I)
_FIRST_WORD = re.compile(r"\W*(?:(?i:important|note|only|please)\W+)?([A-Za-z]+) (?!is |are |[-–—])")
_A_PART = re.compile(
    r"\w/\w|^\W*(?:when|if|for|in|on|while|before|after)\b|\b(?:(?:front|back)-? ?end|web|api|server|client|mobile|ios"
    r"|android|desktop|cli|sdk|legacy|production|staging)\b",
    re.IGNORECASE,
)
_FEWEST_WORDS = 2


def rules_of(document: Document) -> list[Statement]:
    """Returns the statements that tell the agent what to do, without steps and without those that introduce a list."""
    statements = (one for one in document.statements if not one.is_step)
    return [one for one in statements if _is_rule(meaning_of(one)) or (one.is_whole_bullet and not document.is_english)]


def scope_of(statement: Statement) -> frozenset[str]:
    """Returns the headings above it, and the line that introduces its list."""
    return frozenset(
        [*statement.headings, statement.under] if statement.under.rstrip("*").endswith(":") else statement.headings
    )


def names_a_part(heading: str) -> bool:
    """Whether a heading, or a line that introduces a list, confines the rules below it to one folder, side or case."""
    return bool(_A_PART.search(heading))


@memoized
def _is_rule(text: str) -> bool:
    first = _FIRST_WORD.match(text)
    orders = _OBLIGES.search(text) or (first and first[1].lower() in VERB_SET and not text.startswith("`"))
    return (
        bool(orders)
        and not text.rstrip("*").endswith(":")
        and (len(text.split()) >= _FEWEST_WORDS or not text.isascii())
    )
