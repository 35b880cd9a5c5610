"""Compares lessons with each other: marks opposites, and joins the same lesson across projects."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from self_evolve.learn import store as evidence
from self_evolve.learn.offline.whole_rules import is_whole_rule
from self_evolve.learn.offline.wording import general_wording, rules_in
from self_evolve.learn.records import GlobalLesson, ProjectLesson
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id
from self_evolve.text.details import project_detail
from self_evolve.text.gist import agreement, are_opposite, gist
from self_evolve.text.index import TermIndex


def mark_opposites(db: Database) -> None:
    index: TermIndex[ProjectLesson] = TermIndex()
    for lesson in evidence.project_lessons(db).values():
        if not _can_be_opposed(lesson):
            continue
        meaning = gist(lesson.title)
        for other in index.near(meaning.terms):
            # The model has seen one project's lessons side by side, and judges them better.
            judged = lesson.project == other.project and lesson.author == other.author == "model"
            if not judged and other.kind == lesson.kind and are_opposite(meaning, gist(other.title)):
                evidence.mark_opposite(db, lesson.id, other.id)
        index.add(meaning.terms, lesson)


def _can_be_opposed(lesson: ProjectLesson) -> bool:
    """Whether it is a rule, or a choice of one command over another. Other lessons take no side."""
    if lesson.kind == "failure":
        return lesson.subject.startswith("instead\t")
    return lesson.kind == "correction" and bool(
        lesson.author != "offline" or lesson.topic or is_whole_rule(lesson.title)
    )


def join_across_projects(db: Database, project_roots: Collection[str]) -> None:
    shared = evidence.global_lessons(db)
    for group in _same_lessons(lesson for lesson in evidence.project_lessons(db).values() if not lesson.local):
        if len({lesson.project for lesson in group}) < 2:
            continue
        linked = [lesson.global_lesson for lesson in group if lesson.global_lesson]
        known = shared[max(linked, key=linked.count)] if linked else None
        if known and known.kind == "failure" and all(lesson.title != known.title for lesson in group):
            _link(db, group, replace(known, title=general_title(db, group, project_roots) or known.title))
        elif len(linked) == len(group) and len(set(linked)) == 1:
            continue
        elif known:
            _link(db, group, known)
        elif title := general_title(db, group, project_roots):
            by_model = any(lesson.author == "model" and lesson.title == title for lesson in group)
            _link(db, group, GlobalLesson(new_id(), group[0].kind, title, "model" if by_model else "offline"))


def make_global(db: Database, lesson: ProjectLesson, project_roots: Collection[str]) -> bool:
    """Links the lesson to a global one. Returns False if it cannot be worded without its project."""
    known = evidence.global_lesson(db, lesson.global_lesson)
    title = known.title if known else general_title(db, [lesson], project_roots)
    if title:
        shared = known or GlobalLesson(new_id(), lesson.kind, title, lesson.author)
        _link(db, [lesson], replace(shared, global_target=True))
    return bool(title)


def general_title(db: Database, lessons: list[ProjectLesson], project_roots: Collection[str]) -> str:
    """Returns a title for the lessons that names nothing of any project, or ""."""
    as_given = [lesson.title for lesson in lessons if lesson.author == "model" or lesson.subject]
    if as_given:
        return next(
            (
                title
                for title in as_given
                if lessons[0].kind == "missed-skill" or not project_detail(title, project_roots)
            ),
            "",
        )
    wordings: dict[str, list[str]] = defaultdict(list)
    for lesson in lessons:
        said = [rule for found in evidence.supporting(db, [lesson.id])[:10] for rule in rules_in(found.excerpt)]
        same = [rule for rule in said if lesson.kind == "correction" and agreement(gist(rule), gist(lesson.title))]
        wordings[lesson.project] += [lesson.title, *same]
    return general_wording(wordings, project_roots)


def _same_lessons(lessons: Iterable[ProjectLesson]) -> list[list[ProjectLesson]]:
    groups: list[list[ProjectLesson]] = []
    by_global: dict[str | None, list[ProjectLesson]] = {}
    index: TermIndex[tuple[ProjectLesson, list[ProjectLesson]]] = TermIndex()
    for lesson in lessons:
        terms = gist(lesson.title).terms | {lesson.subject} - {""}
        alike = (group for other, group in index.near(terms) if _are_same(lesson, other))
        group = (by_global.get(lesson.global_lesson) if lesson.global_lesson else None) or next(alike, None)
        if group is None:
            groups.append(group := [])
        group.append(lesson)
        by_global[lesson.global_lesson] = group
        if len(group) <= 3:
            index.add(terms, (lesson, group))
    return groups


def _are_same(lesson: ProjectLesson, other: ProjectLesson) -> bool:
    if lesson.kind != other.kind or lesson.project == other.project:
        return False
    if lesson.subject:
        return lesson.subject == other.subject
    # Two rules that the model kept apart stay apart, unless it worded them almost alike.
    needed = 1.6 if lesson.author == other.author == "model" else 0.01
    return lesson.title == other.title or agreement(gist(lesson.title), gist(other.title)) >= needed


def _link(db: Database, lessons: list[ProjectLesson], shared: GlobalLesson) -> None:
    evidence.put_lesson(db, shared)
    for lesson in lessons:
        evidence.put_lesson(db, replace(lesson, global_lesson=shared.id))
