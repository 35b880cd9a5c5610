"""Reads a person's wording back from a draft, and from the bytes that they have edited."""

import re

from msgspec import Struct

from self_evolve.learn.records import Author
from self_evolve.recommend.change import text_of
from self_evolve.recommend.records import Form, Recommendation
from self_evolve.skills.differences import line_matcher
from self_evolve.skills.edit import body_outline
from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.outline import split_lines

_ITEM_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Wording(Struct, frozen=True):
    """A rule as it was typed, by the person or from an agent's shell."""

    text: str
    author: Author = "person"
    is_whole_rule: bool = False
    """It has stood alone, as a line or a skill. A guard's message may rely on the call that it stops."""


def is_worded_by_hand(recommendation: Recommendation) -> bool:
    """Whether it is pending, in words that were typed."""
    return recommendation.state == "pending" and recommendation.draft.author in ("person", "agent-shell")


def wording_to_keep(existing: Recommendation | None, form: Form | None) -> Wording | None:
    """Returns the typed wording of a pending draft that is changing to another form. A guard's is its message."""
    if existing is None or not is_worded_by_hand(existing) or form in (None, existing.draft.form):
        return None
    draft = existing.draft
    if draft.guard:
        return Wording(draft.guard.say, draft.author, draft.reason.says_whole_rule)
    lines = _changed_statements(existing) if draft.is_exact else lines_as_edited(existing)
    return Wording(" ".join(lines), draft.author, is_whole_rule=True) if lines else None


def lines_as_edited(recommendation: Recommendation) -> tuple[str, ...]:
    """Returns each list item or paragraph that the change adds or rewords, on one line.

    They are the draft's own lines unless the person has edited it. Code becomes a code span per line. Headings and
    frontmatter are left out, since they belong to one form.
    """
    return _changed_statements(recommendation) if recommendation.hand_edit == "held" else recommendation.draft.lines


def _changed_statements(recommendation: Recommendation) -> tuple[str, ...]:
    before, after = (_statements(text_of(data)) for data in (recommendation.original, recommendation.content))
    changes = line_matcher(before, after, autojunk=False).get_opcodes()
    return tuple(line for tag, _, _, start, end in changes if tag != "equal" for line in after[start:end])


def _statements(text: str) -> list[str]:
    lines = split_lines(text[body_start(text) :])
    found: list[str] = []
    for block in body_outline(text):
        if block.kind in ("heading", "hr", "html_block"):
            continue
        statements, is_code = [""], block.kind == "code_block"
        for line in lines[block.start : block.end]:
            if _FENCE.match(line):
                is_code = not is_code
            elif is_code and line.strip():
                statements[-1] += f" `{line.strip()}`"
            elif block.is_list and (marker := _ITEM_MARKER.match(line)):
                statements.append(line[marker.end() :])
            else:
                statements[-1] += f" {line}"
        found += filter(None, (" ".join(statement.split()) for statement in statements))
    return found
