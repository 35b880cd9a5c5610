"""Drafts one lesson: decides whether code or a model words it, and proposes the result."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.draft.brief import Brief, DraftContext
from self_evolve.draft.failing_rule import FailingRule, find_failing_rule
from self_evolve.draft.mend import mend_draft
from self_evolve.draft.offline import can_draft_offline, offline_draft
from self_evolve.draft.own_words import description_draft, lines_for, with_real_file_names
from self_evolve.draft.repair import remedy_for
from self_evolve.draft.with_model import Declined, draft_together
from self_evolve.draft.written import report_of_rule
from self_evolve.errors import Problem
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson
from self_evolve.learn.records import Observation
from self_evolve.library.library import Library
from self_evolve.outcome.tracked import TrackedChange
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import IN_PLACE, Draft, Form, Recommendation
from self_evolve.recommend.render import render
from self_evolve.text.topics import EVERY_TASK, holds_for_every_task

NEEDS_WORDING = "NEEDS_WORDING"
_MISSING = "No skill or instruction file has this rule."


class Drafting:
    """The steps that drafting what is due and drafting on request share. Each project's library is read once."""

    def __init__(self, run: Run, tracked: Sequence[TrackedChange]) -> None:
        self.run = run
        self.db = run.db
        self.gone = {one.subject: one for one in tracked if one.is_gone}
        """The applied changes of which nothing is left in the files, by lesson."""
        self._libraries: dict[str | None, Library] = {}

    def library(self, lesson: Lesson) -> Library:
        if lesson.project not in self._libraries:
            self._libraries[lesson.project] = Library(self.db, self.run.settings, lesson.project)
        return self._libraries[lesson.project]

    def evidence(self, lesson: Lesson) -> list[Observation]:
        found = evidence.supporting(self.db, [member.id for member in lesson.members])
        return [one for one in found if self.run.settings.count_headless or not one.headless]

    def is_applied(self, lesson: Lesson) -> bool:
        return bool(recommendations.of_lessons(self.db, lesson.ids, IN_PLACE))

    def start(self, lesson: Lesson, form: Form | None, *, requested: bool) -> Recommendation | Brief:
        """Proposes the draft that code can make by itself, or returns what to ask the model for."""
        run, library, observations = self.run, self.library(lesson), self.evidence(lesson)
        if unreadable := run.skipped.get(lesson.project or "") or library.unreadable:
            raise unreadable
        model_can_draft = run.model is not None and bool(observations)
        if lesson.kind == "missed-skill" and all(s.name != lesson.members[0].subject for s in library.own_skills):
            render(description_draft(lesson, "Also.").edits, library)  # Raises, with the reason.
        is_new = not self.is_applied(lesson)
        if is_new and not (model_can_draft or requested or can_draft_offline(lesson, observations)):
            word_it = f'self-evolve draft {lesson.id} --rule "…"'
            raise Problem(NEEDS_WORDING, f"It needs wording before it can be a rule: {word_it}", word_it)
        if is_new and form != "skill" and (mended := mend_draft(lesson, library)):
            return self.propose(lesson, mended, requested=requested)
        failing = self._failing_rule(lesson, observations, requested=requested, model_can_draft=model_can_draft)
        remedy = remedy_for(failing, has_model=run.model is not None) if failing else None
        if remedy and (remedy.change or run.model is None):
            return self.propose(lesson, remedy.draft, remedy.change, requested=requested)
        if not model_can_draft:
            lines = with_real_file_names(lines_for(lesson, observations, run.project_roots), library.root)
            was_personal = requested and support.is_drafted_as_personal(self.db, lesson)
            draft = offline_draft(lesson, lines, library, form, was_personal=was_personal)
            if lesson.kind == "correction":
                draft = replace(draft, title=lines[0])
            return self.propose(lesson, draft, requested=requested)
        hold = holds.find(self.db, lesson.id)
        brief = Brief(lesson, observations, form, hold.reason if hold and hold.cause == "rejected" else "")
        if failing and remedy:
            render(remedy.draft.edits, library)  # No call is spent on a file that cannot be changed.
            return replace(brief, form=None, repair=remedy.draft, requests=failing.requests)
        return brief

    def ask_model(self, group: Sequence[Brief]) -> Iterator[tuple[Brief, Draft | Declined]]:
        """Has the model draft lessons of one project together, and yields each result."""
        run, lesson = self.run, group[0].lesson
        own = {name for brief in group for name in brief.lesson.ids}
        pending = [one for one in recommendations.in_states(self.db, ["pending"]) if one.project == lesson.project]
        others = [one.draft for one in pending if one.lesson and one.lesson not in own and not one.draft.guard]
        context = DraftContext(self.library(lesson), others, run.prompt_room(), run.sends_error_lines)
        return draft_together(group, context, run.ask)

    def propose(self, lesson: Lesson, draft: Draft, exact: Change | None = None, *, requested: bool) -> Recommendation:
        """Renders the draft, unless its bytes are given, and queues it."""
        library, draft = self.library(lesson), _with_default_cause(draft, lesson)
        library.require_readable()
        if draft.reason.kind == "change":
            lost = (name for subject in sorted(lesson.ids & self.gone.keys()) for name in self.gone[subject].lost)
            draft = replace(draft, ends=tuple(lost))
        change = exact or render(draft.edits, library)
        proposed = propose(self.run, draft, change, library, project=lesson.project, lesson=lesson, requested=requested)
        if proposed is None:
            raise Problem("ALREADY_DECIDED", "You decided on this lesson meanwhile.", "self-evolve inbox --all")
        return proposed

    def _failing_rule(
        self, lesson: Lesson, observations: list[Observation], *, requested: bool, model_can_draft: bool
    ) -> FailingRule | None:
        """Returns the written rule to repair. An ignored line of the person's is reported, or left to a model."""
        library = self.library(lesson)
        try:
            failing = find_failing_rule(self.run, lesson, observations, library, requested=requested)
        except Problem as problem:
            if problem.code != ALREADY_WRITTEN:
                raise
            found = problem
        else:
            is_ignored_line = failing and failing.diagnosis.cause == "ignored" and not failing.diagnosis.skill
            if failing is None or not is_ignored_line or failing.tried or requested:
                return failing
            found = Problem(ALREADY_WRITTEN, failing.diagnosis.sentence, f"self-evolve draft {lesson.id}")
        if model_can_draft:
            return None
        raise Problem(ALREADY_WRITTEN, report_of_rule(lesson.title, lesson, library) or found.message, found.suggestion)


def _with_default_cause(draft: Draft, lesson: Lesson) -> Draft:
    if draft.reason.cause or lesson.kind == "missed-skill":
        return draft
    if draft.form == "instruction" and holds_for_every_task(lesson.title):
        return draft.because(cause="every-task", diagnosis=f"{_MISSING} {EVERY_TASK}")
    return draft.because(cause="missing", diagnosis=_MISSING)
