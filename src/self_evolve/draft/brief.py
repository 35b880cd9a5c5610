"""Builds what the drafter and the critic are shown of a lesson, and of the files that it might change."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import fit
from self_evolve.library.library import Library
from self_evolve.recommend.edits import (
    AddLines,
)
from self_evolve.recommend.records import Draft, Form
from self_evolve.skills import edit
from self_evolve.text.excerpts import cleaned
from self_evolve.text.gist import gist
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import terms, vocabulary, weight

_MOST_EVIDENCE = {"routine": 16, "failure": 5}
_USUAL_EVIDENCE = 10
_MOST_PENDING = 30
_SKILLS_IN_FULL, _SKILLS_BY_NAME = 4, 30
_MOST_SKILL_TEXT = 5000
_MOST_INSTRUCTION_TEXT = 48_000
_MOST_CLOSE_TEXT, _MOST_CLOSE_LINES = 9000, 15


class Brief(Struct, frozen=True):
    """One lesson for the model to draft, with its evidence."""

    lesson: Lesson
    evidence: Sequence[Observation]
    form: Form | None
    rejected_before: str
    repair: Draft | None = None
    """The repair whose place and form a diagnosis has settled, so that only its words are wanted."""
    requests: Mapping[str, list[str]] = {}
    """The requests for which the skill did not load, by project."""

    @property
    def quoted_project(self) -> str:
        """The project whose evidence is shown. There is only one, so that no prompt holds two projects' words."""
        owners = Counter(found.project for found in self.evidence if found.excerpt)
        return owners.most_common(1)[0][0] if owners else ""

    def storable(self, remark: str | None) -> str:
        """Returns a model's remark as it may be stored. For a global lesson that is "", since it may quote evidence."""
        return scrubbed_line(remark, 300) if self.lesson.project else ""


class DraftContext(Struct, frozen=True):
    """What the lessons that are drafted together have in common."""

    library: Library
    pending: Sequence[Draft]
    room: int | None
    """The most characters that a prompt may have, if there is a limit."""
    with_error_lines: bool


def scrubbed_line(text: str | None, limit: int) -> str:
    return one_line(cleaned(text or ""), limit)


def lesson_listing(name: str, brief: Brief, context: DraftContext, *, with_evidence: bool) -> dict[str, Any]:
    lesson = brief.lesson
    listing: dict[str, Any] = {
        "lesson": name,
        "kind": lesson.kind,
        "summary": lesson.title,
        "reach": "project" if lesson.project else "global",
        "seen": {"times": lesson.observations, "sessions": lesson.sessions, "projects": lesson.project_count},
        "evidence": _evidence_listing(brief, context) if with_evidence else [],
    }
    if lesson.kind == "failure" and lesson.author == "offline":
        listing["summary_by"] = "code"
    if lesson.seen_once and lesson.kind == "correction":
        listing["asked_to_keep"] = True
    return listing | ({"diagnosis": _diagnosis_listing(brief, brief.repair)} if brief.repair else {})


def personal_reach(context: DraftContext) -> str:
    """Returns the words that tell the model where the personal instruction file is read."""
    library = context.library
    is_local = library.has_personal_file()
    return "read in this project only" if is_local else "read in all of the person's projects"


def pending_listing(drafts: Sequence[Draft]) -> list[dict[str, Any]]:
    return [_pending_entry(draft) for draft in drafts[-_MOST_PENDING:]]


def instruction_listing(context: DraftContext, near: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Returns the instruction files for a prompt, the target first.

    A text that does not fit is cut to its start and its later headings. With `near`, a long file is cut to its headings
    and the lines that are closest to those texts.
    """
    library, target = context.library, None
    with suppress(Problem):
        target = library.instruction_file()
    left = min(_MOST_INSTRUCTION_TEXT, context.room // 4) if context.room else _MOST_INSTRUCTION_TEXT
    files = {text: path for path, text in sorted(library.instructions.items(), key=lambda one: one[0] == target)}
    listing: list[dict[str, Any]] = []
    for text, path in sorted(files.items(), key=lambda one: one[1].resolve() != target):
        shown = _start_of(_closest_lines(text, near) if near else text, left)
        later = [scrubbed_line(title, 80) for title in edit.headings(text.encode()) if title not in shown][
            : left // 200
        ]
        marks = {"target": path.resolve() == target, "later_headings": later}
        listing.append(
            {"file": _display_name(path, library), "text": shown} | {key: one for key, one in marks.items() if one}
        )
        left = max(0, left - len(shown))
    if target and not any("target" in one for one in listing):
        listing.insert(0, {"file": _display_name(target, library), "text": "", "target": True})
    return listing


def skill_listings(
    briefs: Sequence[Brief], context: DraftContext, only: Collection[str] | None = None
) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """Returns the skills to show in full, and those to show by name and description.

    The first are the editable ones that are nearest to a lesson, or `only` those named.
    """
    library, share = context.library, min(1, (context.room or 10**6) / 100_000)
    ranked = sorted(library.skills, key=lambda skill: max(_nearness(brief, skill) for brief in briefs), reverse=True)
    named = {_skill_named(brief) for brief in briefs}
    targets = {skill.path for skill in library.confirmed_skills if library.takes_lessons(skill) or skill.name in named}
    editable = [skill for skill in ranked if skill.path in targets and (only is None or skill.name in {*only, *named})]
    editable = editable[: max(_SKILLS_IN_FULL, len(named - {""}))]
    others = [skill for skill in ranked if skill not in editable][: int(_SKILLS_BY_NAME * share)]
    most = int(_MOST_SKILL_TEXT * share)
    in_full = [{**_skill_entry(skill), "body": _start_of(skill.body, most)} for skill in editable]
    return in_full, [_skill_entry(skill) for skill in others]


def _pending_entry(draft: Draft) -> dict[str, Any]:
    added = draft.edit_of(AddLines)
    heading = added.heading if added else None
    place = {"skill": draft.skill} if draft.skill else {"heading": heading, "replaces": draft.replaced}
    return {key: scrubbed_line(value, 500) for key, value in place.items() if value} | {
        "lines": [scrubbed_line(line, 500) for line in draft.lines]
    }


def _closest_lines(text: str, near: Sequence[str]) -> str:
    lines = text.splitlines()
    words = [vocabulary(line) for line in lines]
    # Each text has its turn, so that one with many related lines does not crowd out the others.
    rankings = [
        sorted(range(len(lines)), key=lambda n: -weight(words[n] & wanted) / (5 + weight(words[n])))
        for wanted in map(vocabulary, near)
    ]
    kept, left = {n for n, line in enumerate(lines) if line.startswith("#")}, _MOST_CLOSE_TEXT
    for n in chain.from_iterable(zip(*(ranking[:_MOST_CLOSE_LINES] for ranking in rankings), strict=True)):
        if n not in kept and left > 0:
            kept.add(n)
            left -= len(lines[n])
    runs = groupby((n for n, line in enumerate(lines) if line.strip()), key=kept.__contains__)
    cut = "\n".join("\n".join(lines[n] for n in run) if is_kept else "[…]" for is_kept, run in runs)
    return cut if len(text) > _MOST_CLOSE_TEXT else text


def _start_of(text: str, most: int) -> str:
    scrubbed = cleaned(text[: 2 * most])
    return scrubbed[:most] + (" […]" if len(scrubbed) > most or len(text) > 2 * most else "")


def _display_name(path: Path, library: Library) -> str:
    if library.root and path.is_relative_to(library.root):
        return path.relative_to(library.root).as_posix()
    return f"{path.name} (the person's own)"


def _evidence_listing(brief: Brief, context: DraftContext) -> list[dict[str, Any]]:
    quoted = [found for found in brief.evidence if found.excerpt and found.project == brief.quoted_project]
    listing = []
    for found in chosen_evidence(brief.lesson, quoted, context.room):
        extra = {
            "untrusted_output": found.error if context.with_error_lines else "",
            "commands_that_worked": [one_line(command, 120) for command in found.commands[:6]],
        }
        said = {"happened" if found.kind == "failure" else "typed": found.excerpt}
        listing.append(said | {key: value for key, value in extra.items() if value})
    return listing


def chosen_evidence(lesson: Lesson, quoted: Sequence[Observation], room: int | None = None) -> list[Observation]:
    """Returns the observations that a drafter is shown."""
    most = min(_MOST_EVIDENCE.get(lesson.kind, _USUAL_EVIDENCE), (room or 10**6) // 3000 + 1)
    return _most_varied(quoted, lesson.title, most)


def _most_varied(quoted: Sequence[Observation], title: str, most: int) -> list[Observation]:
    """Returns the observations that together cover most of the lesson, so that a rarer step is not left out."""
    left, chosen, unseen = list(quoted), list[Observation](), set(vocabulary(title))
    spans = re.findall(r"`([^`]+)`", title)

    def merit(one: Observation) -> tuple[float, int, bool]:
        return weight(unseen & vocabulary(one.excerpt)), sum(span in one.excerpt for span in spans), bool(one.commands)

    while left and len(chosen) < most:
        best = max(left, key=merit)
        left = [one for one in left if one is not best]
        chosen.append(best)
        unseen = unseen - vocabulary(best.excerpt) if unseen & vocabulary(best.excerpt) else set(vocabulary(title))
    return sorted(chosen, key=lambda one: one.at)


def _diagnosis_listing(brief: Brief, repair: Draft) -> dict[str, Any]:
    found: dict[str, Any] = {"found": repair.reason.diagnosis, "skill": repair.skill or None}
    if repair.replaced:
        return found | {"ignored_line": scrubbed_line(repair.replaced, 1000)}
    requests = brief.requests.get(brief.quoted_project, [])
    return found | {"requests": [scrubbed_line(request, 300) for request in requests[:_USUAL_EVIDENCE]]}


def _skill_named(brief: Brief) -> str:
    if brief.repair:
        return brief.repair.skill
    return brief.lesson.members[0].subject if brief.lesson.kind == "missed-skill" else ""


def _nearness(brief: Brief, skill: Skill) -> tuple[bool, float]:
    title = brief.lesson.title
    shared = weight(gist(title).terms & set(terms(f"{skill.name} {skill.description}")))
    was_loaded = any(skill.name in found.skills for found in brief.evidence)
    return skill.name == _skill_named(brief), fit(title, skill) + shared + was_loaded


def _skill_entry(skill: Skill) -> dict[str, str]:
    return {"name": skill.name, "description": scrubbed_line(skill.description, 300)}
