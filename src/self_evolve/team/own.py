"""The person's own lessons in one project, as entries for their file."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.draft.edited import lines_as_edited
from self_evolve.draft.mend import mend_draft
from self_evolve.draft.offline import can_draft_offline, is_personal_habit
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import SESSIONS_NEEDED, Lesson, current_lessons
from self_evolve.learn.offline.fixes import fix_in
from self_evolve.learn.records import Observation
from self_evolve.library.library import Library
from self_evolve.outcome.summary import Alarm, outcome_of
from self_evolve.outcome.tracked import TrackedChange, tracked_changes
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import IN_PLACE, Recommendation, State
from self_evolve.team.format import Entry
from self_evolve.text.excerpts import cleaned
from self_evolve.text.times import iso

_PLAINLY_A_RULE = re.compile(
    r"(?=.{0,120}$)(?:(?:don'?t|do not|use|prefer|avoid|stop|keep)\b.*|\w.*\b(?:always|never|instead of)\b.*"
    r"|(?:always|never) .*|.*[^\0-\u2fff].*[.。])",
    re.IGNORECASE,
)


class Own(Struct, frozen=True):
    entry: Entry
    """Its rule is the lesson's title."""
    is_habit: bool
    worded: str
    """The line that the person has worded or applied for it, or ""."""
    sessions: frozenset[str]


def own_lessons(run: Run, project: str, machine: str) -> list[Own]:
    """Returns the lessons that have a rule, the most frequent first.

    The counts are those of the person's own transcripts in this project, so what came from a teammate adds nothing.
    """
    tracked = {one.subject: one for one in tracked_changes(run.db) if one.latest.lesson and not one.is_gone}
    library = Library(run.db, run.settings, project)
    found: list[Own] = []
    for lesson in current_lessons(run.db, run.settings):
        members = [one.id for one in lesson.members if one.project == project]
        seen = [one for one in evidence.supporting(run.db, members) if run.settings.count_headless or not one.headless]
        change = next((tracked.pop(name) for name in sorted(lesson.ids) if name in tracked), None)
        if seen and lesson.kind != "missed-skill":
            found += _own(run, lesson, seen, change, library, machine)
    return sorted(found, key=lambda one: (-one.entry.times, one.entry.rule))


def _own(
    run: Run, lesson: Lesson, seen: Sequence[Observation], change: TrackedChange | None, library: Library, machine: str
) -> Iterator[Own]:
    every = sorted(recommendations.of_lessons(run.db, lesson.ids, get_args(State)), key=lambda one: -one.updated)
    drafted = change.changes[0] if change else support.live_recommendation(run.db, lesson)
    worded = _wording(every)
    if not (drafted or worded or _can_stand_alone(lesson, seen, library)):
        return
    rule, worded = (cleaned(" ".join(one.split())).replace(f"{library.root}/", "") for one in (lesson.title, worded))
    member = next(one for one in lesson.members if one.id == seen[0].lesson)
    fix = fix_in(member.subject) if lesson.kind == "failure" else None
    verdict = outcome_of(run.db, run.settings, change, Alarm()).verdict if change else ""
    assert lesson.kind != "missed-skill"
    entry = Entry(
        rule=rule,
        kind=lesson.kind,
        times=len(seen),
        sessions=len({(one.host, one.session) for one in seen}),
        first=iso(seen[-1].at)[:7],
        last=iso(seen[0].at)[:7],
        status="applied" if change else _status(run, lesson),
        outcome="" if verdict == "too-early" else verdict,
        fix=(fix.kind, fix.old, fix.new) if fix and fix.old and fix.new else None,
        id=member.id,
        machine=machine,
    )
    is_habit = drafted.draft.is_or_was_personal if drafted else is_personal_habit(lesson)
    yield Own(entry, is_habit, worded, frozenset(one.session for one in seen))


def _can_stand_alone(lesson: Lesson, seen: Sequence[Observation], library: Library) -> bool:
    """Whether its title is a rule. What code has met in one session only is most often a remark or a slip."""
    if not can_draft_offline(lesson, seen):
        return False
    if lesson.author != "offline" or len({one.session for one in seen}) >= SESSIONS_NEEDED:
        return True
    return bool(
        mend_draft(lesson, library) or (lesson.kind == "correction" and _PLAINLY_A_RULE.fullmatch(lesson.title))
    )


def _wording(newest_first: Sequence[Recommendation]) -> str:
    """Returns the one line that the person has last worded or applied, also if they then turned it down, or ""."""
    for one in newest_first:
        is_chosen = one.draft.author == "person" or one.state in IN_PLACE
        if is_chosen and one.draft.reason.kind == "change" and not (one.draft.replaced or one.draft.guard):
            lines = lines_as_edited(one)
            if len(lines) == 1:
                return lines[0]
    return ""


def _status(run: Run, lesson: Lesson) -> Literal["", "written", "rejected"]:
    causes = {hold.cause for hold in holds.of_lessons(run.db, lesson.ids).values()}
    return "rejected" if causes & {"rejected", "undone"} else "written" if "written" in causes else ""
