"""`add RULE`: drafts a rule that the person has typed, under a lesson, so that its outcome can be followed."""

from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.draft.own_words import skill_edit
from self_evolve.errors import Problem
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.learn.records import GlobalLesson, ProjectLesson
from self_evolve.library.library import Library
from self_evolve.library.rules import says_all_of
from self_evolve.recommend import support
from self_evolve.recommend.edits import AddLines, InstructionFile
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Form, Reason, Recommendation
from self_evolve.recommend.render import render
from self_evolve.recommend.requester import requester
from self_evolve.store.rows import new_id
from self_evolve.text.excerpts import cleaned
from self_evolve.text.gist import agreement, gist
from self_evolve.text.scrub import has_secret

_LONGEST_RULE = 500
_WHY = "You added this rule."
_AGENTS_WHY = "An agent proposed this rule. Check that it says what you meant."
_AGAIN = 'self-evolve add "Keep prices in whole cents"'


def checked_rule(typed: str) -> str:
    """Returns the rule on one line, without a list marker. Raises if it cannot go in a file as it is."""
    rule = " ".join(typed.split()).removeprefix("- ").removeprefix("* ")
    if not any(map(str.isalnum, rule)):
        raise Problem("INVALID_FLAG", "The rule is empty.", _AGAIN)
    if len(rule) > _LONGEST_RULE:
        message = f"The rule has {len(rule):,} characters, and may have {_LONGEST_RULE}."
        raise Problem("INVALID_FLAG", message, "Add each rule by itself, or write a skill for a procedure.")
    if has_secret(rule):
        message = "The rule holds what looks like a password, key or token."
        raise Problem("CHECK_FAILED", message, "Name the variable or file that holds it instead.")
    return rule


def propose_typed_rule(
    run: Run, library: Library, project: str | None, rule: str, form: Form, *, personal: bool
) -> Recommendation:
    known, author = _lesson_for(run, project, rule), requester()
    lesson = known or Lesson(new_id(), "correction", cleaned(rule), author, project, (), 0, 0, (), 0, ())
    edit = (
        skill_edit(replace(lesson, title=rule), (rule,), library, numbered=False)
        if form == "skill"
        else AddLines(InstructionFile(personal and project is not None, every_host=True), (rule,))
    )
    draft = Draft(cleaned(rule), author, (edit,), Reason(why=_WHY if author == "person" else _AGENTS_WHY))
    change = render(draft.edits, library)
    with run.storing():
        if not known:
            _store(run, lesson)
        proposed = propose(run, draft, change, library, project=project, lesson=lesson, requested=True)
    if proposed is None:
        raise Problem("ALREADY_DECIDED", "You decided on this rule meanwhile.", "self-evolve inbox --all")
    return proposed


def for_every_host(draft: Draft, *, personal: bool) -> Draft:
    """Returns the draft as one that reaches every host, if it adds one line of instructions."""
    if draft.form != "instruction" or len(draft.lines) != 1 or draft.replaced:
        return draft
    edit = AddLines(InstructionFile(personal, every_host=True), draft.lines)
    return replace(draft, edits=(edit,), reason=Reason())


def _lesson_for(run: Run, project: str | None, rule: str) -> Lesson | None:
    """Returns the lesson that teaches the rule and has no change in place. Its evidence is the rule's baseline."""
    for lesson in current_lessons(run.db, run.settings):
        if (lesson.project, lesson.kind) == (project, "correction") and not lesson.topic:
            # Another rule that was added must not be replaced because it is merely alike.
            was_added = lesson.author in ("person", "agent-shell")
            is_same = says_all_of(rule, lesson.title) or (not was_added and _is_alike(rule, lesson.title))
            live = support.live_recommendation(run.db, lesson) if is_same else None
            if is_same and (live is None or live.state == "pending"):
                return lesson
    return None


def _is_alike(rule: str, title: str) -> bool:
    return agreement(gist(rule), gist(title)) > 1


def _store(run: Run, lesson: Lesson) -> None:
    """Stores a new lesson. A global one needs a project's lesson to point to it, and gets one in the home folder."""
    if lesson.project:
        own = ProjectLesson(lesson.id, lesson.project, lesson.kind, lesson.title, author=lesson.author, local=True)
    else:
        shared = GlobalLesson(lesson.id, lesson.kind, lesson.title, lesson.author, global_target=True)
        evidence.put_lesson(run.db, shared)
        home = register(run.db, str(Path.home())).id
        own = ProjectLesson(new_id(), home, lesson.kind, lesson.title, author=lesson.author, global_lesson=lesson.id)
    evidence.put_lesson(run.db, own)
