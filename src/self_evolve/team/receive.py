"""Proposes the lessons that are ready for the team. Teammates' words are reports, and pass the checks of any draft."""

from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.run import ends_the_run
from self_evolve.draft.edited import Wording, wording_to_keep
from self_evolve.draft.guard import guard_for_rule
from self_evolve.draft.guard_patterns import PatternFinder, Rule
from self_evolve.draft.mend import mend_draft
from self_evolve.draft.own_words import name_and_description
from self_evolve.draft.typed_rule import for_every_host
from self_evolve.errors import Problem
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, current_lessons
from self_evolve.learn.records import ProjectLesson
from self_evolve.recommend import store as recommendations
from self_evolve.recommend import support
from self_evolve.recommend.checks import require_passed
from self_evolve.recommend.edits import AddLines, InstructionFile, NewSkill, SkillNamed
from self_evolve.recommend.guards import guard_draft, propose_guard
from self_evolve.recommend.items import item_of
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Form, Reason, Recommendation
from self_evolve.recommend.render import render
from self_evolve.skills.checks import check_instructions
from self_evolve.store.rows import new_id
from self_evolve.team.checkout import checkout_of
from self_evolve.team.join import Pooled, key_of
from self_evolve.team.unfit import why_unfit
from self_evolve.team.view import TeamLesson, TeamView, lacks, reports_in_words, why_not_drafted, why_refused
from self_evolve.text.excerpts import cleaned

_MOST_PENDING = 20


class Receiver:
    def __init__(self, view: TeamView) -> None:
        assert view.project is not None
        self._view, self._run, self._project = view, view.run, view.project
        self._finder = PatternFinder(view.run, view.project)
        self._current = {name: one for one in current_lessons(view.run.db, view.run.settings) for name in one.ids}
        stored = evidence.project_lessons(view.run.db, view.project).values()
        self._stored = {key_of(one.title): one for one in stored if one.author in ("team", "person")}

    def receive(self) -> list[TeamLesson]:
        """Queues what is ready, withdraws what no longer is, and returns each lesson with what became of it."""
        self.withdraw()
        found, pending = [], len(self._pending())
        for pooled in self._view.lessons:
            shown = self._view.shown(pooled)
            try:
                live = self._live(pooled)
                if live is None and shown.ready and pending < _MOST_PENDING:
                    live = self._propose_if_due(pooled, shown)
                    pending += live is not None
                state = item_of(live).state if live else None
                status = f"Recommendation {live.id} is {state}." if live and not pooled.conflicts else shown.status
            except Problem as problem:
                if ends_the_run(problem):
                    raise
                live, state, status = None, None, problem.cause
            found.append(
                replace(shown, status=status, recommendation=live.id if live else None, recommendation_state=state)
            )
        return found

    def withdraw(self) -> None:
        """Withdraws the pending ones whose reports are gone or opposed, and brings the others' counts up to date."""
        by_lesson = {name: one for one in self._view.lessons for known in self._known(one) for name in known.ids}
        for pending in self._pending():
            reason, pooled = pending.draft.reason, by_lesson.get(pending.lesson)
            if checkout_of(pending, self._view.library) != Path(self._view.checkout or self._view.library.root or ""):
                continue  # Another checkout's files decide on it.
            if not reason.is_asked_for and (why := self._why_withdrawn(pending, pooled)):
                with self._run.storing():
                    support.supersede(self._run.db, pending, why)
            else:
                self._with_counts(pending, pooled, is_asked_for=reason.is_asked_for)

    def draft(self, pooled: Pooled, form: Form | None, rule: str | None) -> Recommendation:
        """Drafts a lesson on request, ready or not. One side of a conflict becomes the person's own rule."""
        if pooled.conflicts and form in ("skill", "guard"):
            message = f"People disagree on this, and a {form} is for the whole team."
            raise Problem("INVALID_FLAG", message, f"Make it a personal rule: self-evolve draft {pooled.id}")
        lesson = self._kept(pooled)
        typed = Wording(rule) if rule else wording_to_keep(support.live_recommendation(self._run.db, lesson), form)
        if form == "guard":
            drafted = guard_for_rule(self._run, self._project, pooled.rule, lesson, typed)
        else:
            draft = self._draft(pooled, lesson, form, typed)
            drafted = self._propose(for_every_host(draft, personal=bool(pooled.conflicts)), lesson)
        return self._with_counts(drafted, pooled, is_asked_for=True)

    def _why_withdrawn(self, pending: Recommendation, pooled: Pooled | None) -> str:
        if pooled is None or lacks(pooled):
            return "The team's files no longer ask for it."
        if pending.draft.guard:
            return why_refused(pooled)
        return why_not_drafted(pooled, self._view.written.file_with(pooled))

    def _with_counts(self, pending: Recommendation, pooled: Pooled | None, *, is_asked_for: bool) -> Recommendation:
        why, people, times = (reports_in_words(pooled), len(pooled.people), pooled.times) if pooled else ("", 0, 0)
        draft = pending.draft.because(why=why, people=people, checkout=self._view.checkout, is_asked_for=is_asked_for)
        if draft == pending.draft:
            return pending
        with self._run.storing():
            return recommendations.revise(self._run.db, pending, draft=draft, support=times)

    def _propose_if_due(self, pooled: Pooled, shown: TeamLesson) -> Recommendation | None:
        hold = support.active_hold(self._run.db, self._lesson(pooled))
        if hold and hold.is_the_persons:
            raise Problem("ALREADY_DECIDED", "You have turned it down.", f"self-evolve draft {pooled.id}")
        reason = Reason(why=reports_in_words(pooled), people=len(pooled.people), checkout=self._view.checkout)
        if shown.written:
            return self._propose_a_guard(pooled, reason)
        if why_not_drafted(pooled, None):
            return None
        lesson = self._kept(pooled)
        draft = for_every_host(self._draft(pooled, lesson, None, None), personal=False)
        return self._propose(draft.because(why=reason.why, people=reason.people, checkout=reason.checkout), lesson)

    def _propose_a_guard(self, pooled: Pooled, reason: Reason) -> Recommendation | None:
        """Proposes a guard for a written rule that people still repeat, if a pattern fits and stops no wanted work."""
        found = self._finder.offline(Rule(pooled.rule)) if pooled.entry.kind == "correction" else None
        if found is None or found.backtest.stops_wanted_work or why_refused(pooled):
            return None
        draft = guard_draft(self._run.db, self._project, found.guard, "team", reason)
        if draft.ends:
            return None
        return propose_guard(self._run, self._project, draft, found.backtest, lesson=self._kept(pooled), requested=True)

    def _draft(self, pooled: Pooled, lesson: Lesson, form: Form | None, typed: Wording | None) -> Draft:
        library, entry, rule = self._view.library, pooled.entry, typed.text if typed else ""
        subject = "\t".join(entry.fix or ())
        member = ProjectLesson(lesson.id, self._project, entry.kind, entry.rule, subject)
        as_told = replace(lesson, kind=entry.kind, title=rule or entry.rule, project=self._project, members=(member,))
        mended = mend_draft(as_told, library) if not (form == "skill" or rule or pooled.conflicts) else None
        is_a_skill = not pooled.conflicts and (form == "skill" or (form is None and entry.kind == "routine"))
        draft = mended or Draft(as_told.title, "team", (_new_skill(as_told) if is_a_skill else _line(as_told),))
        return replace(draft, title=cleaned(draft.title), author=typed.author if typed else "team")

    def _propose(self, draft: Draft, lesson: Lesson) -> Recommendation:
        library = self._view.library
        change = render(draft.edits, library)
        proposed = propose(self._run, draft, change, library, project=self._project, lesson=lesson, requested=True)
        if proposed is None:
            raise Problem("ALREADY_DECIDED", "You have applied a change for this.", "self-evolve inbox --all")
        return proposed

    def _pending(self) -> list[Recommendation]:
        every = recommendations.in_states(self._run.db, ["pending"])
        return [one for one in every if one.project == self._project and one.draft.reason.people]

    def _live(self, pooled: Pooled) -> Recommendation | None:
        known = (support.live_recommendation(self._run.db, lesson) for lesson in self._known(pooled))
        return next(filter(None, known), None)

    def _known(self, pooled: Pooled) -> list[Lesson]:
        """Returns the stored lessons for it: one made for an earlier recommendation, then the person's own."""
        stored = [self._stored[key] for key in pooled.keys if key in self._stored]
        own = [self._current.get(report.entry.id) for report in pooled.reports if report.person == self._view.me]
        return [*(self._current.get(one.id) or _without_evidence(one) for one in stored), *filter(None, own)]

    def _lesson(self, pooled: Pooled) -> Lesson:
        """Returns the lesson that its recommendation is filed under, with the team's count. It may be a new one."""
        known = self._known(pooled)
        decided = (
            one
            for one in known
            if support.live_recommendation(self._run.db, one) or support.active_hold(self._run.db, one)
        )
        new = ProjectLesson(new_id(), self._project, pooled.entry.kind, cleaned(pooled.rule), author="team", local=True)
        return replace(
            next(decided, None) or next(iter(known), None) or _without_evidence(new), observations=pooled.times
        )

    def _kept(self, pooled: Pooled) -> Lesson:
        """Returns that lesson, stored, so that outcomes can follow it. A rule that fails a check is never stored."""
        if why_unfit(pooled.rule):
            raise Problem("CHECK_FAILED", why_refused(pooled), 'Word it yourself: self-evolve add "…"')
        require_passed(check_instructions(None, pooled.rule.encode()), "Ask its author about it.")
        lesson = self._lesson(pooled)
        if not self._known(pooled):
            with self._run.storing():
                evidence.put_lesson(self._run.db, lesson.members[0])
            self._stored[key_of(pooled.rule)] = lesson.members[0]
        return lesson


def _line(lesson: Lesson) -> AddLines:
    return AddLines(InstructionFile(), (lesson.title,))


def _new_skill(lesson: Lesson) -> NewSkill:
    """Returns a skill of its own. A routine's rule names the job before a colon, and then gives the steps."""
    name, description = name_and_description(replace(lesson, title=lesson.title.partition(": ")[0]))
    return NewSkill(SkillNamed(name), description, (lesson.title,))


def _without_evidence(lesson: ProjectLesson) -> Lesson:
    return Lesson(lesson.id, lesson.kind, lesson.title, lesson.author, lesson.project, (lesson,), 0, 0, (), 0, ())
