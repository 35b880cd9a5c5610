"""What a candidate may change in each scope, checked on its bytes before any call is spent on it."""

import math
import re
from itertools import pairwise
from typing import Literal

from markdown_it import MarkdownIt

from self_evolve.prove.versions import MAIN, Version
from self_evolve.skills.checks import check_instructions, check_skill

Scope = Literal["description", "routing", "body", "package"]
Surface = Literal["routing", "body", "both"]

_ROUTING = "workflow routing"
_SHORT_DESCRIPTION_MAY_GROW_TO = 40
_MOST_GROWTH = 8 * 1024
_BROAD = re.compile(r"\b(?:all|any|every|everything)\b", re.IGNORECASE)
_EXAMPLES = re.compile(r"such as|\blike\b|e\.g\.|for example|including|[(:]|,.*,", re.IGNORECASE)
_ANCHOR = re.compile(r"USE WHEN|\$[A-Za-z][\w-]*")


def what_may_change(scope: Scope, surface: Surface) -> str:
    main = {
        "routing": 'only the "## Workflow Routing" section of SKILL.md, which you may add if it is missing',
        "body": 'anything below the title of SKILL.md, except its "## Workflow Routing" section',
        "both": "anything below the title of SKILL.md",
    }[surface]
    return main + (", and the other files" if scope == "package" and surface != "routing" else "")


def fault_in(old: Version, new: Version, scope: Scope, surface: Surface, folder_name: str) -> str:
    """Returns why the candidate is not allowed, or ""."""
    if new == old:
        return "It changes nothing."
    if new.size - old.size > _MOST_GROWTH:
        return "It adds more than 8 KiB."
    findings = check_skill(old.main, new.main, folder_name)
    for name in (name for name in new.files if name != MAIN and new.files[name] != old.files[name]):
        findings += check_instructions(old.files[name], new.files[name])
    if blocking := [finding.message for finding in findings if finding.blocks]:
        return blocking[0]
    return (
        _description_fault(old.description, new.description)
        if scope == "description"
        else _body_fault(old, new, surface)
    )


def most_words(description: str) -> int:
    return max(3 * len(description.split()), _SHORT_DESCRIPTION_MAY_GROW_TO)


def description_quality(description: str) -> float:
    """Returns the share of five plain marks of a good description that it has. A hint, not a measurement."""
    marks = (
        60 <= len(description) <= 1024,
        re.search(r"\b(?:when|whenever|if the user|triggers?)\b", description, re.IGNORECASE),
        not _broad_sentences(description),
        not re.search(r"\b(?:various|stuff|things|etc|general|misc\w*|helps? with)\b", description, re.IGNORECASE),
        _EXAMPLES.search(description),
    )
    return sum(map(bool, marks)) / len(marks)


def _broad_sentences(description: str) -> list[str]:
    sentences = re.split(r"(?<!e\.g\.)(?<=[.!?])\s+", description)
    return [sentence for sentence in sentences if _BROAD.search(sentence) and not _EXAMPLES.search(sentence)]


def _description_fault(old: str, new: str) -> str:
    before, after = len(old.split()), len(new.split())
    if not 0.3 * before <= after <= most_words(old):
        return f"It must have from {math.ceil(0.3 * before)} to {most_words(old)} words."
    if set(re.findall(r"</?\w[^>]*>", new)) - set(re.findall(r"</?\w[^>]*>", old)):
        return "It has an XML tag."
    if len(_broad_sentences(new)) > len(_broad_sentences(old)):
        return 'It says "all", "any" or "every" in a sentence with no examples.'
    lost = sorted(set(_ANCHOR.findall(old)) - set(_ANCHOR.findall(new)))
    return f"It drops {lost[0]}." if lost else ""


def _body_fault(old: Version, new: Version, surface: Surface) -> str:
    (old_title, old_routing, old_rest), (title, routing, rest) = _parts(old.texts[MAIN]), _parts(new.texts[MAIN])
    if old_title and title != old_title:
        return "It changes the title."
    if surface == "routing" and (rest != old_rest or {**new.files, MAIN: b""} != {**old.files, MAIN: b""}):
        return "It changes more than the Workflow Routing section."
    if surface == "body" and routing != old_routing:
        return "It changes the Workflow Routing section."
    needs_table = surface == "routing" or "|" in old_routing
    if routing != old_routing and needs_table and not re.search(r"^\s*\|?[ :]*-{2,}[ :]*\|", routing, re.MULTILINE):
        return "Its Workflow Routing section has no table."
    return ""


def _parts(body: str) -> tuple[str, str, str]:
    """Returns the title, the routing section, and all the rest. A heading inside a code block does not count."""
    lines = body.replace("\r\n", "\n").split("\n")
    tokens = MarkdownIt().parse(body)
    headings = [
        (token.tag, following.content, token.map[0])
        for token, following in pairwise(tokens)
        if token.type == "heading_open" and token.tag in ("h1", "h2") and token.map
    ]
    title = next((text for tag, text, _ in headings if tag == "h1"), "")
    start = next((line for tag, text, line in headings if tag == "h2" and text.lower() == _ROUTING), len(lines))
    end = next((line for _, _, line in headings if line > start), len(lines))
    return title, "\n".join(lines[start:end]).strip(), "\n".join(lines[:start] + lines[end:]).strip()
