"""Turns lessons into recommendations."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import asdict, replace

from self_evolve.control import limits
from self_evolve.control.run import OutOfCalls, Run, ends_the_run
from self_evolve.draft.brief import Brief, Setting
from self_evolve.draft.edited import lines_as_edited
from self_evolve.draft.failing_rule import examine
from self_evolve.draft.mend import mending
from self_evolve.draft.offline import is_fit_to_draft, offline_draft
from self_evolve.draft.own_words import description_draft, lines_for
from self_evolve.draft.repair import FailingRule, moved, remedy_for, worded
from self_evolve.draft.with_model import CALLS_PER_DRAFT, Declined, draft_together, first_group
from self_evolve.draft.written import report_of_rule
from self_evolve.errors import Problem
from self_evolve.learn import linking
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import SESSIONS_NEEDED, Lesson, current_lessons, find_lesson
from self_evolve.learn.offline.routines import is_always_the_same
from self_evolve.learn.records import Observation
from self_evolve.ledger import draft_files
from self_evolve.library.coverage import covering_skill, fitting_skills, written_in
from self_evolve.library.library import Library
from self_evolve.outcome.overwritten import fits_again
from self_evolve.outcome.summary import Alarm, outcomes_in
from self_evolve.outcome.tracked import TrackedChange, tracked_changes
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change, render
from self_evolve.recommend.checks import ALREADY_WRITTEN, check, require_passed
from self_evolve.recommend.holds import Hold, HoldCause
from self_evolve.recommend.records import IN_PLACE, Draft, Form, Recommendation
from self_evolve.recommend.refresh import refresh_pending
from self_evolve.store import activity
from self_evolve.store.rows import new_id
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line
from self_evolve.text.topics import EVERY_TASK, holds_for_every_task

NEEDS_WORDING = "NEEDS_WORDING"
_HOLD_FOR: dict[str, HoldCause] = {NEEDS_WORDING: "unworded", ALREADY_WRITTEN: "written"}
_MOST_SEEN_ONCE = 3
_MISSING = "No skill or instruction file has this rule."


class Drafting:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.db = run.db
        self._libraries: dict[str | None, Library] = {}

    def due(self) -> list[Lesson]:
        """The lessons that should be drafted now, or drafted again because a model has since been chosen."""
        run = self.run
        found, finished = [], draft_files.finished_lessons(self.db)
        again = self._not_helping() | self._starting_over()
        for lesson in current_lessons(self.db, run.settings, run.settings.evidence_from if run.automatic else 0):
            if (lesson.ready or lesson.seen_once) and not support.holding(self.db, lesson):
                existing = support.live_recommendation(self.db, lesson)
                if existing and existing.state == "applied" and existing.lesson in again:
                    found.append(lesson)
                    continue
                # A ledger's topic is drafted from its lines, and a lesson with a draft file only once.
                by_ledger = lesson.topic and lesson.sessions < SESSIONS_NEEDED
                if lesson.project and (by_ledger or (existing is None and lesson.ids & finished)):
                    continue
                if existing is None or (run.model and not run.automatic and _could_be_better(existing)):
                    found.append(lesson)
        return [lesson for lesson in found if lesson.ready] + [one for one in found if not one.ready][:_MOST_SEEN_ONCE]

    def draft_all_due(self) -> None:
        run = self.run
        with run.storing():
            lessons = current_lessons(self.db, run.settings)
            support.withdraw_unsupported(self.db, lessons)
            self._withdraw_unfit(lessons)
        if not run.automatic:
            refresh_pending(self.db)
        for lesson in self.due():
            self._widen(lesson)
        self._draft_each(self.due())

    def repair_what_came_back(self) -> None:
        failing = self._not_helping()
        self._draft_each([lesson for lesson in self.due() if lesson.ids & failing])

    def _not_helping(self) -> set[str]:
        """The lessons whose change is still in its file, and has not stopped the friction."""
        found = outcomes_in(self.db, Alarm())
        lost = {one.lesson for one in found if one.overwritten}
        return {one.lesson for one in found if one.lesson and one.lesson not in lost and one.verdict == "not-helping"}

    @cached_property
    def _gone(self) -> dict[str, TrackedChange]:
        """By lesson, the applied changes of which nothing is left in the files."""
        return {tracked.subject: tracked for tracked in tracked_changes(self.db) if tracked.is_gone}

    def _standing(self, lesson: Lesson) -> Recommendation | None:
        found = support.live_recommendation(self.db, lesson)
        return None if found and found.state == "applied" and found.lesson in self._gone else found

    def _starting_over(self) -> set[str]:
        """The lessons whose change is gone, and no longer fits its file or was not wanted back as it was."""
        rejected = {name for name, hold in holds.of_lessons(self.db, [*self._gone]).items() if hold.cause == "rejected"}
        return rejected | {name for name, tracked in self._gone.items() if not fits_again(tracked.in_place[0])}

    def _withdraw_unfit(self, lessons: list[Lesson]) -> None:
        """Offline drafts that nobody has touched, and that would not be made now, as an earlier release's may not."""
        for pending in recommendations.in_states(self.db, ["pending"]):
            draft, lesson = pending.draft, support.lesson_of(pending, lessons)
            is_untouched = draft.author == "offline" and not (pending.requested or draft.edit or draft.file)
            if lesson and is_untouched and draft.kind in ("change", "repair") and not self._applied(lesson):
                drafted = replace(lesson, title=draft.title) if draft.kind == "change" else lesson
                if lesson.kind == "failure" and drafted.title != lesson.title:
                    support.supersede(self.db, pending, "Later sessions have shown a better fix.")
                elif not is_fit_to_draft(drafted, self._evidence(lesson)):
                    support.supersede(self.db, pending, "Its words are no rule by themselves.")

    def _applied(self, lesson: Lesson) -> bool:
        return bool(recommendations.of_lessons(self.db, lesson.ids, IN_PLACE))

    def _drafts_left(self) -> float:
        run = self.run
        left = run.settings.drafts_per_day - limits.drafts_used(self.db) if run.automatic else math.inf
        return 0 if run.is_overdue else left

    def _draft_each(self, due: list[Lesson]) -> None:
        briefs: list[Brief] = []
        for done, lesson in enumerate(due):
            if self._drafts_left() <= len(briefs):
                break
            self.run.progress("Drafting", done, len(due))
            with self._holding_on_a_problem(lesson):
                planned = self._plan(lesson, None, requested=False)
                briefs += [planned] if isinstance(planned, Brief) else []
        total = len(briefs)
        while briefs and self.run.calls_left() >= CALLS_PER_DRAFT:
            self.run.progress("Drafting with the model", total - len(briefs), total)
            try:
                self.run.within_room(lambda: self._draft_first_group(briefs))
            except OutOfCalls:
                return

    def _draft_first_group(self, briefs: list[Brief]) -> None:
        """Takes each lesson off the list once it is settled."""
        for brief, advice in self._advice(first_group(briefs, self.run.prompt_room())):
            briefs.remove(brief)
            lesson = brief.lesson
            with self._holding_on_a_problem(lesson):
                if isinstance(advice, Draft):
                    self._publish(lesson, advice, requested=False)
                else:
                    cause: HoldCause = "written" if advice.is_written else "declined"
                    self._hold(Hold(lesson.id, cause, advice.reason, 2 * lesson.observations))

    def _advice(self, group: list[Brief]) -> Iterator[tuple[Brief, Draft | Declined]]:
        run, project = self.run, group[0].lesson.project
        own = {name for brief in group for name in brief.lesson.ids}
        pending = [one for one in recommendations.in_states(self.db, ["pending"]) if one.project == project]
        others = [one.draft for one in pending if one.lesson and one.lesson not in own]
        setting = Setting(self._library(project), others, run.prompt_room(), run.sends_error_lines)
        return draft_together(group, setting, run.ask, self._checked)

    @contextmanager
    def _holding_on_a_problem(self, lesson: Lesson) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            if ends_the_run(problem):
                raise
            self._hold(Hold(lesson.id, _HOLD_FOR.get(problem.code, "blocked"), problem.message, 0))

    def draft_now(self, id_start: str, form: Form | None, rule: str | None) -> Recommendation:
        """Ready or not, and whatever was decided before."""
        self._widen(find_lesson(current_lessons(self.db, self.run.settings), id_start))
        lesson = find_lesson(current_lessons(self.db, self.run.settings), id_start)
        existing = self._standing(lesson)
        if form == "instruction" and lesson.kind == "missed-skill":
            message = "A missed skill is mended in its description, not in an instruction file."
            raise Problem("INVALID_FLAG", message, f"self-evolve draft {lesson.id}")
        is_repair = existing is not None and (existing.state != "pending" or existing.draft.kind != "change")
        if is_repair and (rule is not None or form == "instruction"):
            return self._repair_as_asked(lesson, rule)
        if rule is not None:
            draft = self._in_own_words(lesson, rule, form or (existing.draft.form if existing else None))
        elif existing and not is_repair and form and form != existing.draft.form:
            draft = self._in_other_form(lesson, replace(existing.draft, lines=lines_as_edited(existing)), form)
        else:
            planned = self._plan(lesson, form or (existing.draft.form if existing else None), requested=True)
            if isinstance(planned, Recommendation):
                return planned
            advice = self.run.within_room(lambda: next(self._advice([planned]))[1])
            if isinstance(advice, Declined):
                raise Problem("NO_CHANGE_NEEDED", advice.reason, f"self-evolve draft {lesson.id} --offline")
            draft = advice
        return self._publish(lesson, draft, requested=True)

    def _library(self, project: str | None) -> Library:
        if project not in self._libraries:
            self._libraries[project] = Library(self.db, self.run.settings, project)
        return self._libraries[project]

    def _evidence(self, lesson: Lesson) -> list[Observation]:
        found = evidence.supporting(self.db, [member.id for member in lesson.members])
        return [one for one in found if self.run.settings.count_headless or not one.headless]

    def _widen(self, lesson: Lesson) -> None:
        """One project's lesson is global if it is about a global skill, or if that project is no real one."""
        if lesson.project is None or not self.run.may_share or lesson.members[0].topic:
            return
        if any(one.draft.personal for one in recommendations.of_lessons(self.db, lesson.ids, IN_PLACE)):
            return  # Its line may be in the user-level file only because the host has no personal one.
        library, observations = self._library(lesson.project), self._evidence(lesson)
        if lesson.kind == "missed-skill":
            is_global = all(skill.name != lesson.members[0].subject for skill in library.own_skills)
        else:
            named = {name for found in observations for name in (*found.skills, *found.excerpt.split())}
            fitting = fitting_skills(lesson.title, library)
            in_play = [skill for skill in fitting if skill.reach == "project" or skill.name in named]
            skill = covering_skill(lesson.title, in_play)
            holder = written_in(lines_for(lesson, observations, self.run.project_roots), library)
            is_global = not library.owns(holder) if holder else skill is not None and skill.reach == "global"
        if is_global or library.is_home or library.root is None:
            with self.run.storing():
                linking.make_global(self.db, lesson.members[0], self.run.project_roots)

    def _plan(self, lesson: Lesson, form: Form | None, *, requested: bool) -> Recommendation | Brief:
        """Queues the draft that code can make by itself, or says what to ask the model for."""
        run, library, observations = self.run, self._library(lesson.project), self._evidence(lesson)
        has_writer = run.model is not None and bool(observations)
        if lesson.kind == "missed-skill" and all(s.name != lesson.members[0].subject for s in library.own_skills):
            render(description_draft(lesson, "Also."), library)  # Raises, with the reason.
        is_new = not self._applied(lesson)
        if is_new and not (has_writer or requested or is_fit_to_draft(lesson, observations)):
            word_it = f'self-evolve draft {lesson.id} --rule "…"'
            raise Problem(NEEDS_WORDING, f"It needs wording before it can be a rule: {word_it}", word_it)
        if is_new and form != "skill" and (mended := mending(lesson, library)):
            return self._publish(lesson, mended, requested=requested)
        patient = self._failing_rule(lesson, observations, requested=requested, has_writer=has_writer)
        remedy = remedy_for(patient, has_writer=run.model is not None) if patient else None
        if remedy and (remedy.change or run.model is None):
            return self._publish(lesson, remedy.draft, remedy.change, requested=requested)
        if not has_writer:
            draft = offline_draft(lesson, observations, library, run.project_roots, form)
            return self._publish(lesson, draft, requested=requested)
        hold = holds.find(self.db, lesson.id)
        brief = Brief(lesson, observations, form, hold.reason if hold and hold.cause == "rejected" else "")
        if patient and remedy:
            render(remedy.draft, library)  # No call is spent on a file that cannot be changed.
            return replace(brief, form=None, repair=remedy.draft, requests=patient.requests)
        return brief

    def _failing_rule(
        self, lesson: Lesson, observations: list[Observation], *, requested: bool, has_writer: bool
    ) -> FailingRule | None:
        """The person's own line in an instruction file is reported, or left to a model, and is not made louder."""
        library = self._library(lesson.project)
        try:
            patient = examine(self.run, lesson, observations, library, requested=requested)
        except Problem as problem:
            if problem.code != ALREADY_WRITTEN:
                raise
            found = problem
        else:
            is_ignored_line = patient and patient.diagnosis.cause == "ignored" and not patient.diagnosis.skill
            if patient is None or not is_ignored_line or patient.tried or requested:
                return patient
            found = Problem(ALREADY_WRITTEN, patient.diagnosis.sentence, f"self-evolve draft {lesson.id}")
        if has_writer:
            return None
        raise Problem(ALREADY_WRITTEN, report_of_rule(lesson.title, lesson, library) or found.message, found.suggestion)

    def _repair_as_asked(self, lesson: Lesson, rule: str | None) -> Recommendation:
        """In the person's own words, or with none, as a line in the instruction file."""
        patient = examine(self.run, lesson, self._evidence(lesson), self._library(lesson.project), requested=True)
        if patient is None:
            raise Problem("NOT_FOUND", "Nothing has the rule any more.", f"self-evolve draft {lesson.id}")
        remedy = moved(patient) if rule is None else worded(patient, _said(lesson, rule))
        return self._publish(lesson, remedy.draft, remedy.change, requested=True)

    def _in_own_words(self, lesson: Lesson, rule: str, form: Form | None) -> Draft:
        rule = _said(lesson, rule)
        if lesson.kind == "missed-skill":
            return replace(description_draft(lesson, rule), author="person")
        # The person's words take the place of the commands that a routine happened to take.
        kind = "correction" if lesson.kind == "routine" and not self._has_its_steps(lesson) else lesson.kind
        reworded = replace(lesson, title=rule, author="person", kind=kind)
        draft = offline_draft(
            reworded, self._evidence(lesson), self._library(lesson.project), self.run.project_roots, form
        )
        return replace(draft, author="person")

    def _has_its_steps(self, lesson: Lesson) -> bool:
        return is_always_the_same([found.commands for found in self._evidence(lesson)])

    def _in_other_form(self, lesson: Lesson, draft: Draft, form: Form) -> Draft:
        """The words stay, so no model is needed."""
        library = self._library(lesson.project)
        if form == "instruction" and draft.author == "offline" and (mended := mending(lesson, library)):
            return mended
        if draft.cause == "wrong" and draft.edit != "held":  # A mended line makes sense only where it stands.
            draft = replace(draft, lines=())
        plain = offline_draft(lesson, self._evidence(lesson), library, self.run.project_roots, form)
        if draft.author == "model" and not draft.existing and not plain.existing:
            plain = replace(plain, name=draft.name, description=draft.description)
        plain, lines = replace(plain, personal=draft.personal or plain.personal), draft.lines or plain.lines
        return replace(plain, title=draft.title, lines=lines, author=draft.author, ordered=draft.ordered)

    def _checked(self, lesson: Lesson, draft: Draft, exact: Change | None = None) -> Change:
        library = self._library(lesson.project)
        change = exact or render(draft, library)
        for path in exact.paths if exact else ():
            library.require_writable(path)
        reword = f'Word it yourself: self-evolve draft {lesson.id} --rule "…"'
        require_passed(check(draft, change, library, self.run.project_roots), reword)
        return change

    def _publish(self, lesson: Lesson, draft: Draft, exact: Change | None = None, *, requested: bool) -> Recommendation:
        change, draft = self._checked(lesson, draft, exact), _with_cause(draft, lesson)
        if draft.kind == "change":
            lost = (name for subject in sorted(lesson.ids & self._gone.keys()) for name in self._gone[subject].lost)
            draft = replace(draft, ends=tuple(lost))
        with self.run.storing():
            earlier = self._standing(lesson)
            is_answered = earlier and earlier.state != "pending" and draft.kind != "repair"
            if is_answered or (not requested and support.holding(self.db, lesson)):
                raise Problem("ALREADY_DECIDED", "You decided on this lesson meanwhile.", "self-evolve inbox --all")
            kept = earlier if earlier and earlier.lesson == lesson.id and earlier.state == "pending" else None
            for other in recommendations.of_lessons(self.db, lesson.ids, ["pending"]):
                if other != kept:
                    support.supersede(self.db, other, "A recommendation of another reach has replaced it.")
            fields = {"draft": draft, "support": lesson.observations, "cost": lesson.cost, **asdict(change)}
            start = kept or Recommendation(
                new_id(), lesson.id, lesson.project, "pending", created=time.time(), **fields
            )
            published = recommendations.revise(
                self.db, start, **fields, requested=requested or start.requested, seen_once=lesson.seen_once
            )
            holds.lift(self.db, lesson.id)
            activity.record(
                self.db, "drafted", f"Recommendation {published.id} was drafted.", automatic=self.run.automatic
            )
        return published

    def _hold(self, hold: Hold) -> None:
        with self.run.storing():
            standing = holds.find(self.db, hold.lesson)
            if (
                not standing
                or standing.until_support <= hold.until_support
                or standing.cause not in ("rejected", "undone")
            ):
                holds.put(self.db, hold)
            if hold.cause in ("declined", "written") and hold.until_support:
                for pending in recommendations.of_lessons(self.db, [hold.lesson], ["pending"]):
                    support.supersede(self.db, pending, hold.reason)


def _said(lesson: Lesson, rule: str) -> str:
    if not (said := one_line(cleaned(rule), 500)):
        raise Problem("INVALID_FLAG", "The rule is empty.", f'self-evolve draft {lesson.id} --rule "…"')
    return said


def _with_cause(draft: Draft, lesson: Lesson) -> Draft:
    if draft.cause or lesson.kind == "missed-skill":
        return draft
    if draft.form == "instruction" and holds_for_every_task(lesson.title):
        return replace(draft, cause="every-task", diagnosis=f"{_MISSING} {EVERY_TASK}")
    return replace(draft, cause="missing", diagnosis=_MISSING)


def _could_be_better(recommendation: Recommendation) -> bool:
    untouched = not recommendation.requested and not recommendation.snoozed_until and not recommendation.draft.exact
    return (
        recommendation.state == "pending"
        and recommendation.draft.author == "offline"
        and untouched
        and recommendation.draft.cause != "wrong"
    )
