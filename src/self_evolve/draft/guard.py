"""Drafts a guard for a rule: when the person asks for one, and when words have not been enough."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from self_evolve.control.run import OutOfCalls, Run, ends_the_run
from self_evolve.draft.diagnosis import diagnose
from self_evolve.draft.drafting import Drafting
from self_evolve.draft.edited import Wording
from self_evolve.draft.guard_patterns import Candidate, PatternFinder, Rule
from self_evolve.errors import Problem
from self_evolve.guards.backtest import Backtest
from self_evolve.guards.from_sentence import guards_for
from self_evolve.guards.rules import Guard, require_valid
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED, Lesson, current_lessons
from self_evolve.learn.records import Author
from self_evolve.library.coverage import files_saying, line_saying
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.guards import accepted_guards, guard_draft, propose_guard
from self_evolve.recommend.holds import Hold
from self_evolve.recommend.records import IN_PLACE, Reason, Recommendation
from self_evolve.recommend.requester import requester
from self_evolve.skills.reading import text_or_nothing
from self_evolve.store import activity
from self_evolve.text.commands import command_line
from self_evolve.text.excerpts import cleaned
from self_evolve.text.gist import gist
from self_evolve.text.sentences import one_line

_MOST_TOGETHER, _ROOM_FOR_A_RULE = 30, 4000
_OBJECTIONS_TO_A_SINGLE_BAN = 2
_IGNORED = "The rule is written down and was loaded, and you still had to repeat it. More words would not help."
_HARMFUL = "One such call does harm that is hard to take back, so it is stopped and not only advised against."


def guard_for_rule(
    run: Run, project: str, rule: str, lesson: Lesson | None = None, message: Wording | None = None
) -> Recommendation:
    """Proposes a guard for a rule's sentence, at the person's request. Raises NO_PATTERN if none fits.

    The sentence's code spans are tried first, and `run.model`, if there is one, only when they give nothing.
    A typed `message` is kept word for word, and gives the pattern too unless only the sentence names one.
    """
    if message and (guards_for(message.text) or not guards_for(rule)):
        rule = message.text
    drafting = Drafting(run, ())
    asked = _rule_of(drafting, lesson, rule) if lesson else Rule(rule)
    finder = PatternFinder(run, project)
    found = finder.offline(asked) or (finder.from_model([asked])[0] if run.model else None)
    if found is None:
        raise Problem(
            "NO_PATTERN",
            "No guard fits this rule. A guard stops a command, requires one before another, or protects paths, "
            "and is worked out from those that the rule names in backticks.",
            command_line("guard", "add", "--command", "WORDS", "--say", one_line(cleaned(rule), 200)),
        )
    if message:
        guard = replace(found.guard, say=message.text)
        require_valid(guard)
        return propose_requested(
            run, project, guard, found.backtest, message.author, lesson, whole=message.is_whole_rule
        )
    author = found.author if lesson else requester(found.author)
    return propose_requested(run, project, found.guard, found.backtest, author, lesson)


def propose_requested(
    run: Run,
    project: str,
    guard: Guard,
    backtest: Backtest,
    author: Author,
    lesson: Lesson | None = None,
    *,
    whole: bool = False,
) -> Recommendation:
    """Queues a guard that the person has asked for, whatever its backtest says. Review warns of a bad one.

    `whole` says that its message is the whole rule.
    """
    draft = guard_draft(run.db, project, guard, author, replace(_reason(run, lesson), says_whole_rule=whole))
    proposed = propose_guard(run, project, draft, backtest, lesson=lesson, requested=True)
    if proposed is None:
        raise Problem("ALREADY_DECIDED", "You decided on this meanwhile.", "self-evolve inbox --all")
    return proposed


def draft_guards(drafting: Drafting, not_helped: Collection[str], *, only_repairs: bool) -> None:
    """Proposes a guard, in place of more words, for each rule that is loaded and still broken and that a pattern fits.

    With a model, a rule that is not written yet gets one too, if one slip is harmful and the person has objected to it.
    """
    run, by_project = drafting.run, defaultdict(list)
    for lesson in current_lessons(run.db, run.settings, run.settings.evidence_from if run.automatic else 0):
        if _may_get_a_guard(drafting, lesson, not_helped) and (lesson.ids & {*not_helped} or not only_repairs):
            by_project[lesson.project or ""].append(lesson)
    for project, lessons in by_project.items():
        if project not in run.skipped and not run.is_overdue:
            with suppress(OutOfCalls), run.skipping_if_unreadable(project):
                _draft_in_project(drafting, project, lessons)


def _draft_in_project(drafting: Drafting, project: str, lessons: Sequence[Lesson]) -> None:
    run, finder, for_model = drafting.run, PatternFinder(drafting.run, project), []
    for lesson in lessons:
        rule = _rule_of(drafting, lesson, lesson.title)
        is_ignored = lesson.ready and (bool(rule.written) or _was_found_ignored(run, lesson))
        is_about_a_call = finder.is_about_a_call if lesson.sessions >= SESSIONS_NEEDED else finder.bans_a_call
        if run.model and (finder.related_calls(rule) if is_ignored else is_about_a_call(rule)):
            for_model.append((lesson, rule, is_ignored))
        else:
            _settle(run, lesson, finder.offline(rule) if is_ignored else None, is_ignored=is_ignored)
    if for_model and not run.may_call():
        _draft_in_project(drafting, project, [lesson for lesson, _, _ in for_model])
        return
    size = max(1, min(_MOST_TOGETHER, (run.prompt_room() or 10**6) // _ROOM_FOR_A_RULE - 1))
    for group in (for_model[start : start + size] for start in range(0, len(for_model), size)):
        try:
            suggested = finder.from_model([rule for _, rule, _ in group])
        except Problem as problem:  # The lessons have their drafts, which a failed extra call must not cost them.
            if not problem.code.startswith("MODEL_"):
                raise
            with run.storing():
                activity.record(
                    run.db, "no-guard", f"No guard was suggested ({problem.code}).", automatic=run.automatic
                )
            if problem.code != "MODEL_BAD_ANSWER":
                return
            suggested = [None] * len(group)
        for (lesson, _, is_ignored), found in zip(group, suggested, strict=True):
            _settle(run, lesson, found, is_ignored=is_ignored)


def _settle(run: Run, lesson: Lesson, found: Candidate | None, *, is_ignored: bool) -> None:
    """Proposes the guard if its backtest speaks for it, and notes the try, so that it is not repeated in vain."""
    project = lesson.project or ""
    with run.storing():
        until = 2 * lesson.observations if run.model else lesson.observations + 1
        holds.put(run.db, Hold(_tried_as(run, lesson), "declined", "", until))
    if found is None or not _is_worth_proposing(found, lesson, is_ignored=is_ignored):
        return
    if any(found.guard.stops_the_same_as(other) for other in _known_guards(run, project)):
        return
    reason = _reason(run, lesson, _IGNORED if is_ignored else _HARMFUL)
    draft = guard_draft(run.db, project, found.guard, found.author, reason)
    try:
        with run.storing():
            holds.lift(run.db, lesson.id)  # It only said that more words were of no use.
            propose_guard(run, project, draft, found.backtest, lesson=lesson, requested=False)
    except Problem as problem:
        if ends_the_run(problem):
            raise


def _is_worth_proposing(found: Candidate, lesson: Lesson, *, is_ignored: bool) -> bool:
    """Whether it would have stopped calls that succeeded, in several sessions, and mostly unwanted ones."""
    test = found.backtest
    recurs = test.calls >= OBSERVATIONS_NEEDED and test.sessions >= SESSIONS_NEEDED and 2 * test.failed < test.calls
    # What is said about the calls can be spread over several lessons, so the backtest may be what shows a repetition.
    is_resented = test.objected >= (1 if lesson.sessions >= SESSIONS_NEEDED else _OBJECTIONS_TO_A_SINGLE_BAN)
    return recurs and not test.stops_wanted_work and (is_ignored or (found.is_harmful and is_resented))


def _may_get_a_guard(drafting: Drafting, lesson: Lesson, not_helped: Collection[str]) -> bool:
    """Whether it is a project's recurring correction or ban that is not decided on, or whose change has failed."""
    db = drafting.db
    if lesson.kind != "correction" or not lesson.project or lesson.conflicts or not lesson.sessions:
        return False
    if lesson.sessions < SESSIONS_NEEDED and not (drafting.run.model and gist(lesson.title).unwanted):
        return False
    tried, held = holds.find(db, _tried_as(drafting.run, lesson)), support.active_hold(db, lesson)
    if (tried and lesson.observations < tried.until_support) or (held and held.is_the_persons):
        return False
    is_drafted = held or holds.find(db, lesson.id) or support.live_recommendation(db, lesson)
    if not (is_drafted if lesson.ready else drafting.run.model):
        return False  # Its draft comes first. Only a model can speak for a lesson that is not ready.
    for one in recommendations.of_lessons(db, lesson.ids, ["pending", "superseded", *IN_PLACE]):
        if one.state == "superseded":
            # The person wrote the rule themselves, and it cannot be blamed for what came before.
            if one.reason.endswith("already says this.") and _count_since(drafting, lesson, one) < OBSERVATIONS_NEEDED:
                return False
        elif one.draft.form == "guard" or one.draft.file:
            return False
        elif one.state == "pending":
            if one.requested or one.hand_edit or one.snoozed_until:
                return False
        elif one.lesson not in not_helped:
            return False
    return True


def _count_since(drafting: Drafting, lesson: Lesson, change: Recommendation) -> int:
    return sum(found.at > change.updated for found in drafting.evidence(lesson))


def _rule_of(drafting: Drafting, lesson: Lesson, text: str) -> Rule:
    """Returns the lesson's rule, with the line that says it if that was loaded in most of the incidents."""
    library, evidence = drafting.library(lesson), drafting.evidence(lesson)
    own = recommendations.of_lessons(drafting.db, lesson.ids, IN_PLACE)
    wordings = [text, *(line for one in own for line in one.draft.lines)] if text == lesson.title else []
    lines = (
        line_saying(text_or_nothing(path), wording) or wording
        for wording in wordings
        for path in files_saying([wording], library)
        if evidence and diagnose(lesson, evidence, path, library).cause == "ignored"
    )
    note = holds.find(drafting.db, lesson.id)
    quoted = note.quote if note and note.until_support and wordings else ""  # The line that a model has found.
    return Rule(text, next(lines, quoted), [found.excerpt for found in evidence if found.excerpt])


def _was_found_ignored(run: Run, lesson: Lesson) -> bool:
    """Whether a model has found the rule in a file in other words, and has said so or has reworded that line."""
    note, pending = holds.find(run.db, lesson.id), recommendations.of_lessons(run.db, [lesson.id], ["pending"])
    is_written = note is not None and note.cause == "written" and note.until_support > 0
    return is_written or any(one.draft.reason.cause == "ignored" for one in pending)


def _known_guards(run: Run, project: str) -> list[Guard]:
    pending = (one.draft.guard for one in recommendations.with_guards(run.db, "pending") if one.project == project)
    return [*filter(None, pending), *(guard for _, guard in accepted_guards(run.db, project))]


def _reason(run: Run, lesson: Lesson | None, diagnosis: str = "") -> Reason:
    """A guard for a lesson that has a change in place is a repair of that change."""
    is_repair = lesson and recommendations.of_lessons(run.db, lesson.ids, IN_PLACE)
    is_habit = lesson is not None and support.is_drafted_as_personal(run.db, lesson)
    reason = Reason("repair" if is_repair else "change", diagnosis=diagnosis, is_habit=is_habit)
    return replace(reason, cause="ignored") if diagnosis == _IGNORED else reason


def _tried_as(run: Run, lesson: Lesson) -> str:
    """Returns the name of the hold that notes a try. A lesson that becomes ready, or is applied, gets another."""
    stage = "applied" if recommendations.of_lessons(run.db, lesson.ids, IN_PLACE) else "ready" * lesson.ready
    return f"{lesson.project}:guard:{'model' if run.model else 'offline'}:{stage}:{lesson.id}"
