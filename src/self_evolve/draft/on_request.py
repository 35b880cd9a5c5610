"""`draft LESSON`: drafts one lesson now, in the form or the words that the person asks for."""

from pathlib import Path

from msgspec.structs import replace

from self_evolve.control.project_identity import known_project
from self_evolve.control.run import Run
from self_evolve.draft.drafting import Drafting
from self_evolve.draft.edited import Wording, is_worded_by_hand, lines_as_edited, wording_to_keep
from self_evolve.draft.failing_rule import FailingRule, find_failing_rule
from self_evolve.draft.guard import guard_for_rule, propose_requested
from self_evolve.draft.guard_patterns import PatternFinder
from self_evolve.draft.mend import mend_draft
from self_evolve.draft.offline import offline_draft
from self_evolve.draft.own_words import description_draft, lines_for
from self_evolve.draft.reach import make_global_if_due
from self_evolve.draft.repair import as_one_sentence, move_to_instructions, repair_in_own_words, rule_as_written
from self_evolve.draft.typed_rule import for_every_host
from self_evolve.draft.with_model import Declined
from self_evolve.errors import Problem
from self_evolve.guards.from_sentence import guards_for
from self_evolve.guards.rules import Guard, require_valid
from self_evolve.learn.lessons import Lesson, current_lessons, find_lesson
from self_evolve.learn.offline.routines import is_always_the_same
from self_evolve.library.rules import says_all_of
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend import store as recommendations
from self_evolve.recommend import support
from self_evolve.recommend.checks import ALREADY_WRITTEN
from self_evolve.recommend.edits import AddLines, NewSkill
from self_evolve.recommend.records import Draft, Form, Recommendation
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line


def draft_now(run: Run, id_start: str, form: Form | None, rule: str | None) -> Recommendation:
    """Drafts the lesson whether or not it is ready, and whatever was decided before."""
    drafting = Drafting(run, tracked_changes(run.db))
    make_global_if_due(drafting, find_lesson(current_lessons(run.db, run.settings), id_start))
    lesson = find_lesson(current_lessons(run.db, run.settings), id_start)
    existing = support.live_recommendation(run.db, lesson)
    if existing and existing.state == "applied" and existing.lesson in drafting.gone:
        existing = None
    if existing and rule is None and form == existing.draft.form and is_worded_by_hand(existing):
        return existing
    typed = wording_to_keep(existing, form) if rule is None else Wording(_checked_rule(lesson, rule))
    guard = existing if existing and existing.state == "pending" and existing.draft.guard else None
    if form == "guard" or (form is None and guard):
        return _as_guard(run, lesson, existing, typed)
    if guard:
        existing = next(iter(recommendations.of_lessons(run.db, lesson.ids, ["applied"])), None)
    written = _written_rule(drafting, lesson) if guard and typed else ""
    if guard and guard.draft.guard and typed and rule is None:
        typed = _with_its_rule(typed, guard.draft.guard, written or lesson.title)
    if form == "instruction" and lesson.kind == "missed-skill":
        message = "A missed skill is mended in its description, not in an instruction file."
        raise Problem("INVALID_FLAG", message, f"self-evolve draft {lesson.id}")
    is_repair = existing is not None and (existing.state != "pending" or existing.draft.reason.kind != "change")
    if (is_repair and (typed or form == "instruction")) or written:
        return _repair(drafting, lesson, typed, form)
    wanted = form or (existing.draft.form if existing else None)
    if typed and (guard or rule is not None):
        draft = replace(_in_own_words(drafting, lesson, typed.text, wanted), author=typed.author)
    elif existing and not is_repair and form and form != existing.draft.form:
        draft = _in_other_form(drafting, lesson, existing, form)
    else:
        started = drafting.start(lesson, wanted, requested=True)
        if isinstance(started, Recommendation):
            return started
        result = run.within_room(lambda: next(drafting.ask_model([started]))[1])
        if isinstance(result, Declined):
            raise Problem("NO_CHANGE_NEEDED", result.reason, f"self-evolve draft {lesson.id} --offline")
        draft = result
    was_added = lesson.author in ("person", "agent-shell", "team")
    if (former := existing or guard) and not is_repair and (former.draft.is_for_every_host or was_added):
        draft = for_every_host(draft, personal=former.draft.is_or_was_personal)
        draft = draft.because(why=former.draft.reason.why)
    return drafting.propose(lesson, draft, requested=True)


def _as_guard(run: Run, lesson: Lesson, existing: Recommendation | None, typed: Wording | None) -> Recommendation:
    """Proposes a guard with what was typed as its message. A pending guard keeps its pattern, unless that names one."""
    if lesson.project is None:  # Its global draft stays, for the other projects.
        if here := known_project(run.db, str(Path.cwd())):
            return guard_for_rule(run, here.id, lesson.title, message=typed)
        message = "A guard belongs to one project, and this lesson is global."
        raise Problem("NO_PROJECT_FOLDER", message, "Run the command in the folder of the project to guard.")
    if existing and existing.draft.guard and typed and not guards_for(typed.text):
        guard = replace(existing.draft.guard, say=typed.text)
        require_valid(guard)
        backtest = PatternFinder(run, lesson.project).past.backtest(guard)
        return propose_requested(run, lesson.project, guard, backtest, typed.author, lesson)
    drafted = " ".join(lines_as_edited(existing)) if existing and not typed and not existing.draft.guard else ""
    return guard_for_rule(run, lesson.project, drafted if guards_for(drafted) else lesson.title, lesson, typed)


def _repair(drafting: Drafting, lesson: Lesson, typed: Wording | None, form: Form | None) -> Recommendation:
    """Proposes a repair in the words that were typed. With none, it moves the rule to the instruction file."""
    if (failing := _failing_rule(drafting, lesson)) is None:
        raise Problem("NOT_FOUND", "Nothing has the rule any more.", f"self-evolve draft {lesson.id}")
    if typed is None or (form == "instruction" and failing.diagnosis.skill):
        remedy = move_to_instructions(failing, typed.text if typed else "")
    else:
        remedy = repair_in_own_words(failing, typed.text)
    draft = replace(remedy.draft, author=typed.author) if typed else remedy.draft
    return drafting.propose(lesson, draft, remedy.change, requested=True)


def _written_rule(drafting: Drafting, lesson: Lesson) -> str:
    """Returns the rule if a file has it and it is still broken, so that new words belong in the place of that line."""
    try:
        failing = _failing_rule(drafting, lesson)
    except Problem as problem:
        if problem.code != ALREADY_WRITTEN:
            raise
        return ""
    return rule_as_written(failing) if failing else ""


def _with_its_rule(message: Wording, guard: Guard, rule: str) -> Wording:
    """Puts the rule before a guard's message that does not state it, as no stopped call explains a line in a file."""
    names_it = any(map(guard.stops_the_same_as, guards_for(message.text)))
    if message.is_whole_rule or names_it or rule in message.text or says_all_of(message.text, rule):
        return message
    return replace(message, text=f"{as_one_sentence(rule)} {message.text}")


def _failing_rule(drafting: Drafting, lesson: Lesson) -> FailingRule | None:
    return find_failing_rule(drafting.run, lesson, drafting.evidence(lesson), drafting.library(lesson), requested=True)


def _in_own_words(drafting: Drafting, lesson: Lesson, rule: str, form: Form | None) -> Draft:
    if lesson.kind == "missed-skill":
        return replace(description_draft(lesson, rule), author="person")
    observations = drafting.evidence(lesson)
    # The person's words take the place of the commands that a routine happened to take.
    lacks_steps = lesson.kind == "routine" and not is_always_the_same([found.commands for found in observations])
    reworded = replace(lesson, title=rule, author="person", kind="correction" if lacks_steps else lesson.kind)
    lines = lines_for(reworded, observations, drafting.run.project_roots)
    was_personal = support.is_drafted_as_personal(drafting.db, lesson)
    draft = offline_draft(reworded, lines, drafting.library(lesson), form, was_personal=was_personal)
    return replace(draft, author="person")


def _in_other_form(drafting: Drafting, lesson: Lesson, existing: Recommendation, form: Form) -> Draft:
    """Returns the same words in the other form, so no model is needed."""
    library, old = drafting.library(lesson), existing.draft
    if form == "instruction" and old.author == "offline" and (mended := mend_draft(lesson, library)):
        return mended
    is_mend = old.reason.cause == "wrong" and existing.hand_edit != "held"  # It makes sense only where it stands.
    lines = () if is_mend else lines_as_edited(existing)
    lines = lines or lines_for(lesson, drafting.evidence(lesson), drafting.run.project_roots)
    numbered = any(edit.numbered for edit in old.edits if isinstance(edit, AddLines | NewSkill))
    was_personal = support.is_drafted_as_personal(drafting.db, lesson)
    draft = offline_draft(lesson, lines, library, form, numbered=numbered, was_personal=was_personal)
    return replace(draft, title=old.title, author=old.author)


def _checked_rule(lesson: Lesson, rule: str) -> str:
    if not (said := one_line(cleaned(rule), 500)):
        raise Problem("INVALID_FLAG", "The rule is empty.", f'self-evolve draft {lesson.id} --rule "…"')
    return said
