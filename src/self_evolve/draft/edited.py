"""Reads a draft's lines back from the bytes that a person has edited."""

import re

from self_evolve.recommend.change import text_of
from self_evolve.recommend.records import Recommendation
from self_evolve.skills.differences import line_matcher
from self_evolve.skills.edit import body_outline
from self_evolve.skills.frontmatter import body_start
from self_evolve.skills.outline import split_lines

_ITEM_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_FENCE = re.compile(r"\s*(?:```|~~~)")


def lines_as_edited(recommendation: Recommendation) -> tuple[str, ...]:
    """Returns each list item or paragraph that the change adds or rewords, on one line.

    They are the draft's own lines unless the person has edited it. Code becomes a code span per line. Headings and
    frontmatter are left out, since they belong to one form.
    """
    if recommendation.hand_edit != "held":
        return recommendation.draft.lines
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
