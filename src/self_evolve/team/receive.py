"""Proposes the lessons that are ready for the team. Teammates' words are reports, and pass the checks of any draft."""

from msgspec.structs import replace

from self_evolve.control.run import ends_the_run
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
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Draft, Form, Reason, Recommendation
from self_evolve.recommend.render import render
from self_evolve.skills.checks import check_instructions
from self_evolve.store.rows import new_id
from self_evolve.team.join import Pooled, key_of
from self_evolve.team.view import TeamLesson, TeamView, lacks, outcome_of, why_not_drafted
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import counted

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
                status = f"Recommendation {live.id} is {live.state}." if live and not pooled.conflicts else shown.status
            except Problem as problem:
                if ends_the_run(problem):
                    raise
                live, status = None, problem.cause
            found.append(replace(shown, status=status, recommendation=live.id if live else None))
        return found

    def withdraw(self) -> None:
        """Withdraws the pending ones whose reports are gone or opposed, and brings the others' counts up to date."""
        ready = {name: one for one in self._view.lessons if not lacks(one) for name in self._lesson(one).ids}
        for pending in self._pending():
            pooled = ready.get(pending.lesson)
            if pooled is None:
                with self._run.storing():
                    support.supersede(self._run.db, pending, "The team's files no longer ask for it.")
            elif (why := _why(pooled)) != pending.draft.reason.why:
                draft = pending.draft.because(why=why, people=len(pooled.people))
                with self._run.storing():
                    recommendations.revise(self._run.db, pending, draft=draft, support=pooled.times)

    def draft(self, pooled: Pooled, form: Form | None, rule: str | None) -> Recommendation:
        """Drafts a lesson on request, ready or not. One side of a conflict becomes the person's own rule."""
        if pooled.conflicts and form in ("skill", "guard"):
            message = f"People disagree on this, and a {form} is for the whole team."
            raise Problem("INVALID_FLAG", message, f"Make it a personal rule: self-evolve draft {pooled.id}")
        lesson = self._kept(pooled)
        if form == "guard":
            return guard_for_rule(self._run, self._project, rule or pooled.rule, lesson)
        draft = self._draft(pooled, lesson, form, rule)
        draft = for_every_host(draft, personal=bool(pooled.conflicts)).because(why=_why(pooled))
        return self._propose(draft, lesson)

    def _propose_if_due(self, pooled: Pooled, shown: TeamLesson) -> Recommendation | None:
        hold = support.active_hold(self._run.db, self._lesson(pooled))
        if hold and hold.cause in ("rejected", "undone"):
            raise Problem("ALREADY_DECIDED", "You have turned it down.", f"self-evolve draft {pooled.id}")
        reason = Reason(why=_why(pooled), people=len(pooled.people))
        if shown.written:
            return self._propose_a_guard(pooled, reason)
        if why_not_drafted(pooled, None):
            return None
        lesson = self._kept(pooled)
        draft = for_every_host(self._draft(pooled, lesson, None, None), personal=False)
        return self._propose(draft.because(why=reason.why, people=reason.people), lesson)

    def _propose_a_guard(self, pooled: Pooled, reason: Reason) -> Recommendation | None:
        """Proposes a guard for a written rule that people still repeat, if a pattern fits and stops no wanted work."""
        found = self._finder.offline(Rule(pooled.rule)) if pooled.entry.kind == "correction" else None
        if found is None or found.backtest.stops_wanted_work or why_not_drafted(pooled, None).endswith("against it."):
            return None
        draft = guard_draft(self._run.db, self._project, found.guard, "team", reason)
        if draft.ends:
            return None
        return propose_guard(self._run, self._project, draft, found.backtest, lesson=self._kept(pooled), requested=True)

    def _draft(self, pooled: Pooled, lesson: Lesson, form: Form | None, rule: str | None) -> Draft:
        library, entry = self._view.library, pooled.entry
        subject = "\t".join(entry.fix or ())
        member = ProjectLesson(lesson.id, self._project, entry.kind, entry.rule, subject)
        as_told = replace(lesson, kind=entry.kind, title=rule or entry.rule, project=self._project, members=(member,))
        mended = mend_draft(as_told, library) if not (form == "skill" or rule or pooled.conflicts) else None
        is_a_skill = not pooled.conflicts and (form == "skill" or (form is None and entry.kind == "routine"))
        draft = mended or Draft(as_told.title, "team", (_new_skill(as_told) if is_a_skill else _line(as_told),))
        return replace(draft, title=cleaned(draft.title), author="person" if rule else "team")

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


def _why(pooled: Pooled) -> str:
    people = "One person reports" if len(pooled.people) == 1 else f"{len(pooled.people):,} people report"
    counts = f"{counted(pooled.times, 'time')} in {counted(pooled.sessions, 'session')}"
    return f"{people} this in the team's files: {counts}. {outcome_of(pooled)}".strip()
