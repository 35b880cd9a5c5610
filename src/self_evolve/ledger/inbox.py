"""Puts draft files in the inbox, and writes draft files for ready topics and for new skills."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from self_evolve.control import limits, off_periods, projects
from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.learn.lessons import LEDGER_LINES_NEEDED, Lesson, current_lessons
from self_evolve.ledger import draft_files, drafts, folder, legacy
from self_evolve.ledger import store as ledgers
from self_evolve.ledger.counted import Line, mark_lines
from self_evolve.ledger.git import CommittedFiles
from self_evolve.ledger.lines import covered_by_line, covered_topics, slug_of
from self_evolve.ledger.places import LEGACY_LOG, LOG, draft_path, draft_paths
from self_evolve.ledger.roots import ledger_roots
from self_evolve.ledger.topic_drafts import skill_covering, topic_draft
from self_evolve.library.library import Library
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import LEARNED
from self_evolve.recommend.checks import check, require_passed
from self_evolve.recommend.edits import (
    PromoteDraft,
    SkillNamed,
)
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Recommendation
from self_evolve.recommend.render import promotion
from self_evolve.skills.document import parse
from self_evolve.skills.reading import digest
from self_evolve.store.database import Database
from self_evolve.text.commands import command_line

ENDS_THE_RUN = ("STATE_", "SUPERSEDED", "PURGED")


def notice_draft_files(run: Run, *, include_purged: bool = False) -> list[str]:
    """Brings new, edited, moved and deleted draft files into the inbox. Returns why any could not be.

    `include_purged` also takes those from before a purge.
    """
    problems: list[str] = []
    draft_files.sync_all_with_files(run.db)
    for root in ledger_roots(run.db):
        try:
            for path in _new_or_edited_drafts(run, root, include_purged):
                try:
                    propose_draft_file(run, path)
                except Problem as problem:
                    problems += [] if problem.code == "ALREADY_APPLIED" else [message_or_raise(problem)]
        except Problem as problem:
            problems.append(message_or_raise(problem))
    return problems


def message_or_raise(problem: Problem) -> str:
    """Returns the problem as a message, so that one bad file does not stop the rest. Raises one that ends the run."""
    if problem.code.startswith(ENDS_THE_RUN):
        raise problem
    return f"{problem.message} {problem.suggestion}"


def register_and_migrate(run: Run, root: Path) -> str:
    """Registers the project, marks its lines, then moves its legacy folder.

    Returns the project's id. The lines are marked first, since they are judged by their own file's time.
    """
    with run.storing():
        project = register(run.db, str(root)).id
        mark_lines(run.db, project, root)
    if project not in off_periods.excluded_projects(run.db):
        legacy.migrate(root)
    return project


def propose_draft_file(run: Run, path: Path) -> Recommendation:
    """Returns the recommendation for a draft file, and proposes it first if it is not in the inbox."""
    with run.storing():
        project = register(run.db, str(path.parents[4])).id
        for pending in recommendations.in_states(run.db, ["pending"]):
            if pending.draft.file and pending.draft.file.path == str(path):
                return pending
        library = Library(run.db, run.settings, project)
        if live := draft_files.promoted_skill(path, library):
            raise Problem("ALREADY_APPLIED", f"It is a skill already: {live}.", "Edit that file to change it.")
        draft, content = draft_files.read_draft(path, folder.read(path) or b"")
        lesson = _lesson_named(run, project, path.parent.name)
        return _propose(run, project, lesson, draft, content, library)


def draft_topics(run: Run, project: str, topics: Mapping[str, Sequence[Line]]) -> None:
    """Drafts each ready topic, or stores why it has no new draft."""
    if all(len(lines) < LEDGER_LINES_NEEDED for lines in topics.values()):
        return
    library, finished = Library(run.db, run.settings, project), draft_files.lessons_already_drafted(run.db)
    covered = cache(lambda root: covered_topics(folder.read(root / LOG) or b""))
    for lesson in current_lessons(run.db, run.settings):
        if lesson.project != project or lesson.reported < LEDGER_LINES_NEEDED or not lesson.ready:
            continue
        if run.automatic and limits.drafts_used(run.db) >= run.settings.drafts_per_day:
            return
        with run.storing():
            try:
                lines = topics.get(lesson.topic)
                reason = _draft_topic(run, lesson, lines, library, covered, finished) if lines else ""
            except Problem as problem:
                reason = message_or_raise(problem)
            standing = holds.find(run.db, lesson.id)
            if reason and (standing is None or standing.cause == "blocked"):
                holds.put(run.db, Hold(lesson.id, "blocked", reason, 0))


def slug_for(db: Database, root: Path, topic: str) -> str:
    """Returns the folder name of the topic's draft. It has a hash if another topic's draft has the plain name.

    Topics share a plain name when they differ only in accents, or past its length.
    """
    is_taken = ledgers.topic_drafted_at(db, str(draft_path(root, slug_of(topic)))) not in ("", topic)
    return slug_of(topic, hashed=is_taken)


def write_draft_files(run: Run) -> None:
    """Writes a draft file for each pending new skill from transcripts, in projects that have a ledger folder."""
    excluded, roots = off_periods.excluded_projects(run.db), ledger_roots(run.db)
    for pending in recommendations.in_states(run.db, ["pending"]) if roots else ():
        draft, project = pending.draft, pending.project
        if draft.form != "skill" or draft.file or pending.original is not None or not project or project in excluded:
            continue
        with suppress(Problem), run.storing():  # It stays in the inbox, with no file.
            own = [root for root in roots if register(run.db, str(root)).id == project]
            main = Path(projects.get(run.db, project).root)
            if own and recommendations.find(run.db, pending.id).version == pending.version:
                _write_draft_file_for(run, pending, main if main in own else own[0])


def _new_or_edited_drafts(run: Run, root: Path, include_purged: bool) -> list[Path]:
    if (root / LEGACY_LOG).parent.is_dir():
        register_and_migrate(run, root)
    marks = ledgers.draft_marks(run.db)
    paths = [path for path in draft_paths(root) if str(path) not in marks or not _has_hash(path, marks[str(path)].hash)]
    if not paths:
        return []
    with run.storing():
        project = register(run.db, str(root))
    periods, committed = off_periods.of_project(run.db, project.id), CommittedFiles(root)
    periods = periods if include_purged else periods.and_before(project.purged_at)
    return [path for path in paths if path not in committed and not periods.hides(*[path.stat().st_mtime] * 2)]


def _has_hash(path: Path, expected: str) -> bool:
    with suppress(Problem):
        return digest(folder.read(path)) == expected
    return False


def _lesson_named(run: Run, project: str, slug: str) -> Lesson | None:
    lessons = (one for one in current_lessons(run.db, run.settings) if one.project == project and one.topic)
    return next(
        (one for one in lessons if slug_of(slug) in (slug_of(one.topic), slug_of(one.topic, hashed=True))), None
    )


def _draft_topic(
    run: Run,
    lesson: Lesson,
    lines: Sequence[Line],
    library: Library,
    covered: Callable[[Path], dict[str, str]],
    finished: set[str],
) -> str:
    """Writes and proposes one topic's draft. Returns why there is no new draft, where that needs saying.

    `covered` gives a ledger's `covered-by` notes, and `finished` holds the lessons that have had their draft.
    """
    assert lesson.project is not None
    if support.live_recommendation(run.db, lesson) or support.active_hold(run.db, lesson):
        return ""
    root = lines[-1].root
    slug = slug_for(run.db, root, lesson.topic)
    path = draft_path(root, slug)
    if skill_path := draft_files.promoted_skill(path, library):
        return f"It is a skill already: {skill_path}."
    if skill_name := covered(root).get(lesson.topic):
        return f"The {skill_name} skill covers it."
    mark = ledgers.draft_mark(run.db, str(path))
    if mark and not mark.lesson:  # The file was in the inbox before its topic was counted.
        ledgers.put_draft_mark(run.db, replace(mark, lesson=lesson.id))
        filed = recommendations.with_ids(run.db, [mark.recommendation])
        for pending in (one for one in filed if one.state == "pending"):
            recommendations.revise(run.db, pending, lesson=lesson.id, support=lesson.observations)
    if lesson.ids & finished or (mark and (not mark.lesson or mark.lesson in finished)) or not _is_free(run, path):
        return f"It has had its draft. To see it, if it is still there: {command_line('promote', slug)}"
    draft, description, body = topic_draft(lesson.title, lines)
    if skill := skill_covering(lesson.topic, draft.lines, library):
        folder.append(root, covered_by_line(skill.name, lesson.topic), once=True)
        return f"The {skill.name} skill covers it."
    draft, content = _as_generated_draft(path, draft, description, body)
    findings = check(draft, promotion(draft.skill, content, library), library, run.project_roots)
    require_passed(findings, f"Edit the topic's lines in {root / LOG}.")
    _write(path, draft)
    _propose(run, lesson.project, lesson, draft, content, library)
    return ""


def _write_draft_file_for(run: Run, pending: Recommendation, root: Path) -> None:
    library, marks = Library(run.db, run.settings, pending.project), ledgers.draft_marks(run.db)
    lesson = support.lesson_of(pending, current_lessons(run.db, run.settings))
    own = next((mark for mark in marks.values() if mark.lesson in (lesson.ids if lesson else ())), None)
    slug = slug_of(lesson.topic) if lesson and lesson.topic else pending.draft.skill.removeprefix(LEARNED)
    path = Path(own.path) if own else draft_path(root, slug)
    if own and not (own.generated and _has_hash(path, own.hash)) and os.path.lexists(path):
        return  # A hand edit is never written over.
    if own and own.recommendation != pending.id and not _is_free(run, path):
        return
    # Related lessons are given the same name, and each needs a file.
    for number in count(2):
        if own or not (os.path.lexists(path) or str(path) in marks or draft_files.promoted_skill(path, library)):
            break
        path = draft_path(root, f"{slug}-{number}")
    document = parse(pending.content)
    draft, content = _as_generated_draft(path, pending.draft, document.description, document.body)
    promotion(draft.skill, content, library)  # No file is left behind for a place that cannot be written.
    _write(path, draft)
    draft_files.attach(run.db, pending, draft, content, library)


def _is_free(run: Run, path: Path) -> bool:
    """Whether the path holds nothing, or only a generated draft that was withdrawn."""
    if not os.path.lexists(path):
        return True
    withdrawn = (one.draft.file for one in recommendations.in_states(run.db, ["superseded"]))
    own = (file for file in withdrawn if file and file.path == str(path))
    return any(map(draft_files.is_as_generated, own))


def _as_generated_draft(path: Path, draft: Draft, description: str, body: str) -> tuple[Draft, bytes]:
    read, content = draft_files.read_draft(
        path, drafts.draft_file_bytes(drafts.skill_name(path.parent.name), description, body)
    )
    if read.file is None or read.file.text is None:
        raise Problem("CHECK_FAILED", "The draft would hold a secret or an address.", "Take it out of the evidence.")
    promoted = PromoteDraft(SkillNamed(read.skill), replace(read.file, generated=True), draft.lines)
    return replace(draft, edits=(promoted,)), content


def _write(path: Path, draft: Draft) -> None:
    assert draft.file is not None
    folder.prepare(path.parents[4])
    folder.write(path, (draft.file.text or "").encode())


def _propose(
    run: Run, project: str, lesson: Lesson | None, draft: Draft, content: bytes, library: Library
) -> Recommendation:
    # The topic's own lesson outlives one from the transcripts, which a model may regroup.
    lesson_id = next((member.id for member in lesson.members if member.topic), "") if lesson else ""
    change = promotion(draft.skill, content, library)
    proposed = propose(run, draft, change, library, project=project, lesson=lesson, lesson_id=lesson_id)
    assert proposed is not None
    return draft_files.mark_draft_file(run.db, proposed)
