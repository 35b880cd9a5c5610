"""Turns lessons into recommendations."""

import time
from functools import cached_property

from msgspec.structs import asdict, replace

from self_evolve.control import limits
from self_evolve.errors import Problem
from self_evolve.learn import linking
from self_evolve.learn.excerpts import cleaned
from self_evolve.learn.lessons import SESSIONS_NEEDED, Lesson, current_lessons, find_lesson
from self_evolve.outcome.overwritten import fits_again
from self_evolve.outcome.remedies import moved, remedy_for, worded
from self_evolve.outcome.watches import Watch, watches
from self_evolve.recommend import draft_files, support
from self_evolve.draft.with_model import CALLS_PER_DRAFT, Brief, Declined, advised_draft
from self_evolve.recommend.change import Change, lay_out
from self_evolve.recommend.checks import check, require_passed
from self_evolve.recommend.coverage import covering_skill, fitting_skills, written_in
from self_evolve.recommend.edited import lines_as_edited
from self_evolve.recommend.library import Library
from self_evolve.recommend.plain import description_draft, lines_for, plain_draft
from self_evolve.recommend.topics import EVERY_TASK, holds_for_every_task
from self_evolve.store import activity, evidence, holds, recommendations
from self_evolve.store.holds import Hold
from self_evolve.store.recommendations import Draft, Form, Recommendation
from self_evolve.store.rows import new_id
from self_evolve.text.sentences import one_line
from self_evolve.workflows.outcomes import Alarm, outcomes_in
from self_evolve.workflows.refresh import refresh_pending
from self_evolve.workflows.repairs import examine
from self_evolve.workflows.run import OutOfCalls, Run, ends_the_run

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
            support.withdraw_unsupported(self.db, current_lessons(self.db, run.settings))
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
    def _gone(self) -> dict[str, Watch]:
        """By lesson, the applied changes of which nothing is left in the files."""
        return {watch.subject: watch for watch in watches(self.db) if watch.is_gone}

    def _standing(self, lesson: Lesson) -> Recommendation | None:
        found = support.live_recommendation(self.db, lesson)
        return None if found and found.state == "applied" and found.lesson in self._gone else found

    def _starting_over(self) -> set[str]:
        """The lessons whose change is gone, and no longer fits its file or was not wanted back as it was."""
        rejected = {name for name, hold in holds.of_lessons(self.db, [*self._gone]).items() if hold.cause == "rejected"}
        return rejected | {name for name, watch in self._gone.items() if not fits_again(watch.in_place[0])}

    def _draft_each(self, due: list[Lesson]) -> None:
        run = self.run
        for done, lesson in enumerate(due):
            if run.is_overdue or (run.automatic and limits.drafts_used(self.db) >= run.settings.drafts_per_day):
                return
            run.progress("Drafting", done, len(due))
            try:
                self._draft(lesson, None, requested=False)
            except OutOfCalls:
                continue
            except Problem as problem:
                if ends_the_run(problem):
                    raise
                self._hold(Hold(lesson.id, "blocked", problem.message, 0))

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
            draft = self._in_own_words(lesson, rule, form or (existing.draft.form if existing else "skill"))
        elif existing and not is_repair and form and form != existing.draft.form:
            draft = self._in_other_form(lesson, replace(existing.draft, lines=lines_as_edited(existing)), form)
        else:
            drafted = self._draft(lesson, form or (existing.draft.form if existing else None), requested=True)
            if isinstance(drafted, Declined):
                raise Problem("NO_CHANGE_NEEDED", drafted.reason, f"self-evolve draft {lesson.id} --offline")
            return drafted
        return self._publish(lesson, draft, requested=True)

    def _library(self, project: str | None) -> Library:
        if project not in self._libraries:
            self._libraries[project] = Library(self.db, self.run.settings, project)
        return self._libraries[project]

    def _evidence(self, lesson: Lesson) -> list[evidence.Observation]:
        found = evidence.supporting(self.db, [member.id for member in lesson.members])
        return [one for one in found if self.run.settings.count_headless or not one.headless]

    def _widen(self, lesson: Lesson) -> None:
        """One project's lesson is global if it is about a global skill, or if that project is no real one."""
        if lesson.project is None or not self.run.may_share or lesson.members[0].topic:
            return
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

    def _draft(self, lesson: Lesson, form: Form | None, *, requested: bool) -> Recommendation | Declined:
        run, library, observations = self.run, self._library(lesson.project), self._evidence(lesson)
        if lesson.kind == "missed-skill" and all(s.name != lesson.members[0].subject for s in library.own_skills):
            lay_out(description_draft(lesson, "Also."), library)  # Raises, with the reason.
        patient = examine(run, lesson, observations, library, requested=requested)
        remedy = remedy_for(patient, has_writer=run.model is not None) if patient else None
        if remedy and (remedy.change or run.model is None):
            return self._publish(lesson, remedy.draft, remedy.change, requested=requested)
        if run.model is None or not observations:
            usual: Form = (
                "instruction" if lesson.kind == "correction" and holds_for_every_task(lesson.title) else "skill"
            )
            draft = plain_draft(lesson, observations, library, run.project_roots, form or usual)
            return self._publish(lesson, draft, requested=requested)
        if run.calls_left() < CALLS_PER_DRAFT:
            raise OutOfCalls
        pending = recommendations.in_states(self.db, ["pending"])
        others = [one for one in pending if one.project == lesson.project and one.lesson not in lesson.ids]
        drafts = [one.draft for one in others if one.draft.form == "skill" and one.original is None]
        hold = holds.find(self.db, lesson.id)
        rejected_for = hold.reason if hold and hold.cause == "rejected" else ""
        brief = Brief(lesson, observations, library, drafts, form, rejected_for)
        if patient and remedy:
            lay_out(remedy.draft, library)  # No call is spent on a file that cannot be changed.
            brief = replace(brief, form=None, repair=remedy.draft, requests=patient.requests)
        advice = advised_draft(brief, run.ask, lambda draft: self._checked(lesson, draft))
        if isinstance(advice, Draft):
            return self._publish(lesson, advice, requested=requested)
        if not requested:
            self._hold(Hold(lesson.id, "declined", advice.reason, 2 * lesson.observations))
        return advice

    def _repair_as_asked(self, lesson: Lesson, rule: str | None) -> Recommendation:
        """In the person's own words, or with none, as a line in the instruction file."""
        patient = examine(self.run, lesson, self._evidence(lesson), self._library(lesson.project), requested=True)
        if patient is None:
            raise Problem("NOT_FOUND", "Nothing has the rule any more.", f"self-evolve draft {lesson.id}")
        remedy = moved(patient) if rule is None else worded(patient, _said(lesson, rule))
        return self._publish(lesson, remedy.draft, remedy.change, requested=True)

    def _in_own_words(self, lesson: Lesson, rule: str, form: Form) -> Draft:
        rule = _said(lesson, rule)
        if lesson.kind == "missed-skill":
            return replace(description_draft(lesson, rule), author="person")
        reworded = replace(lesson, title=rule, author="person")
        draft = plain_draft(
            reworded, self._evidence(lesson), self._library(lesson.project), self.run.project_roots, form
        )
        return replace(draft, author="person")

    def _in_other_form(self, lesson: Lesson, draft: Draft, form: Form) -> Draft:
        """The words stay, so no model is needed."""
        plain = plain_draft(lesson, self._evidence(lesson), self._library(lesson.project), self.run.project_roots, form)
        if draft.author == "model" and not draft.existing and not plain.existing:
            plain = replace(plain, name=draft.name, description=draft.description)
        plain, lines = replace(plain, personal=draft.personal), draft.lines or plain.lines
        return replace(plain, title=draft.title, lines=lines, author=draft.author, ordered=draft.ordered)

    def _checked(self, lesson: Lesson, draft: Draft, exact: Change | None = None) -> Change:
        library = self._library(lesson.project)
        change = exact or lay_out(draft, library)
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
            fields = {"draft": draft, "support": lesson.observations, **asdict(change)}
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
                or standing.cause in ("blocked", "declined")
            ):
                holds.put(self.db, hold)
            if hold.cause == "declined":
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
    return recommendation.state == "pending" and recommendation.draft.author == "offline" and untouched
