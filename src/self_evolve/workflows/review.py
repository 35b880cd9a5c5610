"""`review`: gathers everything that a decision on one recommendation needs, and what would stop Apply."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from self_evolve.control import blockers, projects
from self_evolve.control import settings as settings_store
from self_evolve.control.run import Run
from self_evolve.draft.eligibility import summary_of
from self_evolve.errors import Problem
from self_evolve.guards.rules import Guard
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.ledger import draft_files
from self_evolve.library.library import Library
from self_evolve.library.notes import place_notes
from self_evolve.library.places import global_root_choices
from self_evolve.prove.measurable import why_unmeasurable
from self_evolve.recommend import store as recommendations
from self_evolve.recommend import support
from self_evolve.recommend.change import Change, FileChange, diff, text_of, token_cost
from self_evolve.recommend.checks import check, require_passed
from self_evolve.recommend.effects import Effect, Reversal, effects_of, reversal_now
from self_evolve.recommend.items import Item, item_of, reach_of
from self_evolve.recommend.proofs import Proof, Replay, regression_cases, replays_of
from self_evolve.recommend.records import Cause, Recommendation
from self_evolve.recommend.refresh import refresh
from self_evolve.recommend.render import change_now, placement_of
from self_evolve.skills.reading import digest
from self_evolve.store.database import Database
from self_evolve.team.reported import reported
from self_evolve.text.commands import command_line
from self_evolve.text.sentences import listed
from self_evolve.workflows.guard_review import Tested, backtest_shown, guard_in_words, guard_notes
from self_evolve.workflows.inbox import sync_draft_files
from self_evolve.workflows.inspect import Evidence, as_evidence
from self_evolve.workflows.state import open_state

_MOST_EVIDENCE = 20


class Approval(Struct, frozen=True):
    """The hashes, version and nonce that bind an approval to the bytes that were shown."""

    target_hash: str
    proposed_content_hash: str
    decision_version: int
    nonce: str


class Blocker(Struct, frozen=True):
    code: str
    message: str
    suggestion: str
    cause: str
    """The message without its last sentence, which says that nothing was written."""


class Review(Item, frozen=True):
    summary: str
    why: str
    sessions: int
    """Those of the person's own in which it came up."""
    people: int
    """How many people report it in the team's files, or 0 if it is the person's alone."""
    project: str | None
    evidence: list[Evidence]
    content: str
    diff: str
    paths: list[str]
    """Every path that Apply writes: the real file, other files of the skill, then the links to its folder."""
    links: tuple[str, ...]
    proofs: tuple[Proof, ...]
    replays: list[Replay]
    token_cost: dict[str, int]
    author: str
    critic: str | None
    notes: list[str]
    blockers: list[Blocker]
    confirm_wording: bool
    creation_roots: dict[str, list[str]]
    approve: Approval
    cause: str
    """The diagnosis, in a sentence or two."""
    cause_code: Cause | None
    unmeasurable: str
    """Why `prove` cannot measure it, or ""."""
    removed: list[str]
    """Those of the paths that Apply deletes."""
    effects: list[Effect]
    undo: Reversal | None
    """What Undo would do, while it is applied."""
    guard: Guard | None = None
    guard_in_words: tuple[str, ...] = ()
    backtest: Tested | None = None


def approval_of(recommendation: Recommendation) -> Approval:
    before, after = digest(recommendation.original), digest(recommendation.content)
    for one in recommendation.companions:
        before, after = (
            digest(f"{old}{one.path}{digest(data)}".encode())
            for old, data in ((before, one.original), (after, one.content))
        )
    return Approval(before, after, recommendation.version, recommendation.nonce)


def review(id_start: str | None) -> Review | None:
    """Returns the review of that recommendation, or with no id, of the best one that awaits a decision."""
    sync_draft_files()
    with open_state(create=False) as db:
        if id_start:
            return _review(db, recommendations.find(db, id_start))
        awaiting = (one for one in recommendations.in_states(db, ["pending"]) if one.snoozed_until <= time.time())
        return next((shown for one in awaiting if (shown := _review(db, one)).state == "pending"), None)


def obstacles(db: Database, recommendation: Recommendation, library: Library, lessons: list[Lesson]) -> list[Problem]:
    """Returns everything that stands in the way of Apply."""
    settings = settings_store.load(db)
    held = blockers.for_apply(db, settings, recommendation.project)
    found = [blocker.as_problem("Nothing was written.") for blocker in held]
    lost = support.why_unsupported(recommendation, support.lesson_of(recommendation, lessons))
    if lost and not found:
        found.append(
            Problem(
                "SUPPORT_WITHDRAWN", f"{lost}", "self-evolve inspect eligibility", consequence="Nothing was written."
            )
        )
    try:
        _require_writable(db, recommendation, library)
    except Problem as problem:
        found.append(problem)
    return found


def _require_writable(db: Database, recommendation: Recommendation, library: Library) -> None:
    again = f"self-evolve review {recommendation.id}"
    library.require_readable()
    if library.root and not library.root.is_dir():
        message = f"The project folder {library.root} no longer exists."
        advice = f"Run this in its new place if it was moved, restore it, or: self-evolve reject {recommendation.id}"
        if recommendation.project in projects.unidentified(db):
            message += " It was gone before self-evolve could recognise it, so a move cannot be followed."
            advice = (
                "If it was moved, `self-evolve learn` drafts this for the new place once the lesson has come up in a "
                f"session there. Or: self-evolve reject {recommendation.id}"
            )
        raise Problem("PROJECT_MISSING", message, advice)
    if not change_now(recommendation, library).is_based_like(recommendation.change):
        message = f"{recommendation.target} has changed since this was drafted."
        raise Problem("TARGET_CHANGED", message, again, consequence="Nothing was written.")
    if recommendation.target is None:
        message = "A new global skill needs a folder to go in, and you have not chosen one."
        raise Problem("CREATION_ROOT_NEEDED", message, command_line("creation-root", next(iter(global_root_choices()))))
    require_passed(check(recommendation.draft, recommendation.change, library, projects.roots(db)), again)


def _review(db: Database, recommendation: Recommendation) -> Review:
    settings = settings_store.load(db)
    library = Library(db, settings, recommendation.project)
    if recommendation.state == "pending":
        # What cannot be redrafted, as in a read-only sandbox, is shown as it is, with the obstacle.
        with suppress(Problem, sqlite3.OperationalError):
            recommendation = refresh(db, draft_files.sync_with_file(db, recommendation, library), library)
    draft, change, is_pending = recommendation.draft, recommendation.change, recommendation.state == "pending"
    lessons = current_lessons(db, settings)
    lesson = support.lesson_of(recommendation, lessons)
    members = [m.id for m in lesson.members if recommendation.project in (None, m.project)] if lesson else []
    supporting = evidence.supporting(db, members, with_reported=True)
    found = [one for one in supporting if settings.count_headless or not one.headless]
    found.sort(key=lambda one: one.kind == "failure" and not one.commands)  # Those that show the fix come first.
    problems = obstacles(db, recommendation, library, lessons) if is_pending else []
    team = reported(Run(db), library, recommendation, lesson)
    return Review(
        **asdict(item_of(recommendation)),
        summary=summary_of(lesson) if lesson else "",
        why=f"{draft.reason.why} {team.why}".strip(),
        sessions=lesson.sessions if lesson else 0,
        people=draft.reason.people or team.people,
        project=str(library.root) if library.root else None,
        evidence=as_evidence(db, found[:_MOST_EVIDENCE], lessons),
        content=text_of(change.content),
        diff=diff(change),
        paths=change.paths,
        links=tuple(link for one in reversed(recommendation.files) for link in one.links),
        proofs=recommendation.proofs,
        replays=replays_of(db, recommendation.id) if any(one.from_incidents for one in recommendation.proofs) else [],
        token_cost=token_cost(
            Change(None, None, b"") if draft.form in ("guard", "team") else change,
            is_instruction=draft.form == "instruction",
        ),
        author=draft.author,
        critic=draft.critic or None,
        notes=[*team.notes, *_notes(db, recommendation, library)] if is_pending and not library.unreadable else [],
        blockers=[Blocker(problem.code, problem.message, problem.suggestion, problem.cause) for problem in problems],
        confirm_wording=is_pending and _is_own_words_made_global(recommendation, lesson),
        creation_roots={} if change.target else {str(root): hosts for root, hosts in global_root_choices().items()},
        approve=approval_of(recommendation),
        cause=draft.reason.diagnosis,
        cause_code=draft.reason.cause,
        unmeasurable=why_unmeasurable(recommendation),
        removed=[path for one in recommendation.files if one.content is None for path in (one.path, *one.links)],
        effects=effects_of(recommendation),
        undo=reversal_now(recommendation, recommendations.in_states(db, ["applied"]))
        if recommendation.state == "applied"
        else None,
        guard=draft.guard,
        guard_in_words=guard_in_words(recommendation),
        backtest=backtest_shown(db, recommendation),
    )


def _is_own_words_made_global(recommendation: Recommendation, lesson: Lesson | None) -> bool:
    """Whether code has put the person's own words in a global change, so that they should confirm them."""
    by_code = recommendation.draft.author == "offline" and not recommendation.draft.is_exact
    return reach_of(recommendation) == "global" and by_code and lesson is not None and lesson.kind != "failure"


def _notes(db: Database, recommendation: Recommendation, library: Library) -> list[str]:
    findings = check(recommendation.draft, recommendation.change, library, projects.roots(db))
    notes = [finding.message for finding in findings if not finding.blocks] + draft_files.notes(recommendation)
    if recommendation.draft.guard:
        return [*guard_notes(db, recommendation), *notes]
    rewrites_body = recommendation.draft.lines or recommendation.draft.author == "person"
    if rewrites_body and not recommendation.proofs and regression_cases(db, recommendation.target or ""):
        notes.append(
            f"This file has regression cases that have not been run on it: self-evolve prove {recommendation.id}"
        )
    if (
        recommendation.draft.reason.kind == "repair"
        and not recommendation.requested
        and _is_file_newer_than_evidence(db, recommendation)
    ):
        notes.append("The file was last changed after all of this evidence, so the rule may be newer than it.")
    if recommendation.draft.author == "team":
        notes.append("Anyone who can commit may have written these words. Read them as you would a pull request.")
    if recommendation.hand_edit == "lost":
        notes.append("Your edit is no longer in this draft, because the file changed after you made it.")
    if recommendation.seen_once and evidence.kind_of(db, recommendation.lesson) == "correction":
        notes.append("Seen once: you asked for this rule to be kept, so it did not have to recur.")
    elif recommendation.seen_once:
        notes.append("Seen once: this procedure comes from a single session.")
    if recommendation.draft.form == "instruction" and recommendation.draft.reason.kind != "undo":
        notes += _instruction_notes(recommendation, library)
    with suppress(Problem):
        if (draft := recommendation.draft).is_for_every_host and not draft.is_exact:
            notes += placement_of(draft.lines[0], library, personal=draft.is_personal).notes
        elif left_out := _hosts_left_out(recommendation, library):
            notes.append(f"{listed([HOSTS[host] for host in left_out])} will not see this change.")
    return notes


def _instruction_notes(recommendation: Recommendation, library: Library) -> list[str]:
    files = (one for one in reversed(recommendation.files) if one.linked == Path(one.path))
    return [note for one in files for note in _notes_on_file(one, recommendation.draft.replaced, library)]


def _notes_on_file(file: FileChange, replaced: str, library: Library) -> list[str]:
    path, original = Path(file.path), file.original
    hidden = dict.fromkeys(file.name for host in hosts_with("layout") for file in library.loaded.hidden_by(path, host))
    notes = [f"Some hosts stop loading {name} once {path.name} exists beside it." for name in hidden]
    try:  # A draft is within the limits, but the person's edit of it may not be.
        library.targets.require_within_limits(path, original or b"", file.content or b"", mends=bool(replaced))
    except Problem as problem:
        notes.append(problem.message)
    return [*notes, *place_notes(library.loaded, library.targets, path, text_of(original), replaced)]


def _is_file_newer_than_evidence(db: Database, repair: Recommendation) -> bool:
    found = evidence.supporting(db, [repair.lesson])
    with suppress(OSError):
        return bool(found) and Path(repair.target or "").stat().st_mtime > found[0].at
    return False


def _hosts_left_out(recommendation: Recommendation, library: Library) -> Sequence[str]:
    if recommendation.target is None or recommendation.draft.reason.kind in ("undo", "retire", "fix", "share"):
        return []
    target = Path(recommendation.target)
    if recommendation.draft.form == "instruction":
        reading = library.hosts_reading_any(recommendation.written)
        return [host for host in library.hosts if host not in reading]
    if recommendation.original is None:
        return library.hosts_without([target.parent, *map(Path, recommendation.links)])
    links = [*map(Path, recommendation.links)]
    unlinked = library.hosts_without(links) if links else library.hosts
    return [host for skill in library.skills if skill.path == target for host in unlinked if host not in skill.hosts]
