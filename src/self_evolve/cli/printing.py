"""Prints what several command families show: the status, recommendations, decisions, lessons and proofs."""

import shutil
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from self_evolve.cli.output import ago, say, say_next, say_wrapped, short_path, show
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, listed, one_line

if TYPE_CHECKING:
    from self_evolve.draft.eligibility import Eligibility
    from self_evolve.recommend.items import Item
    from self_evolve.recommend.proofs import Proof, Replay
    from self_evolve.workflows.guard_review import Tested
    from self_evolve.workflows.inspect import Evidence
    from self_evolve.workflows.learn import Learned
    from self_evolve.workflows.status import Status

_MOST_LISTED = 10
_INDENT = " " * 14


def print_status(shown: "Status") -> None:
    say("Automatic recommendations: ", ("On", "bold green") if shown.automatic else ("Off", "bold yellow"))
    say(f"State: {'stopped' if shown.state == 'breaker' else shown.state}. {shown.reason}")
    for blocker in shown.blockers[1:]:
        say((f"Also: {blocker.reason}", "dim"))
    for note in shown.notes:
        say((note, "yellow"))
    if shown.model:
        say(f"Model: {shown.model}")
        say(f"Awaiting your decision: {shown.awaiting_decision}")
    say_next(shown.next_step)


def show_change(message: str) -> None:
    """Prints what was done, then the status that it leads to."""
    from msgspec.structs import asdict

    from self_evolve.workflows.status import status

    now = status()

    def as_text(_: object) -> None:
        say(message)
        say()
        print_status(now)

    show({**asdict(now), "message": message}, as_text)


def print_nothing_awaits() -> None:
    say("Nothing awaits your decision.")
    say_next("self-evolve learn")


def print_decision(item: "Item") -> None:
    target = short_path(item.target or "")
    done = {"retire": f"Deleted {target}.", "undo": f"Took the change out of {target}."}
    applied = done.get(item.kind, f"Applied to {target}. New sessions will see it.")
    if item.form == "team":
        applied = f"Wrote {target}. Commit it to share it."
    if item.form == "guard":
        in_force = f"The guard in {target} is in force in new sessions of each agent that has the plugin."
        applied = "The guard is removed." if item.kind == "retire" else in_force
    again = (
        "come back until its lesson has come up twice as often"
        if item.is_drafted and item.lesson
        else "be offered again"
    )
    say_wrapped(
        {
            "applied": f"{applied} To take it back: self-evolve undo {item.id}",
            "undone": f"Undone. {target} is as it was before.",
            "rejected": f"Rejected. It will not {again}.",
            "snoozed": "Snoozed. `self-evolve inbox --all` still lists it.",
        }.get(item.state, f"It is {item.state}.")
    )


def print_decisions(items: Sequence["Item"]) -> None:
    for item in items:
        say((item.id, "cyan"), "  ", (item.title, "bold"))
        print_decision(item)
    if not items:
        print_nothing_awaits()


def print_item(item: "Item", summary: str = "") -> None:
    marks = [*([item.state] if item.state != "pending" else []), *(["seen once"] if item.seen_once else [])]
    marks += [item.kind] if item.kind != "change" else []
    marks += ["guard"] if item.form == "guard" and item.kind != "retire" else []
    marks += [item.verdict_in_words] if item.verdict != "untested" else []
    marked = (f" ({', '.join(marks)})" if marks else "", "yellow")
    say_wrapped("  ", (item.id, "cyan"), "  ", (item.title, "bold"), marked, indent=_INDENT)
    if summary:
        say_wrapped(_INDENT, summary, indent=_INDENT)
    place = short_path(item.target) if item.target else "a new skill, in a folder that you have yet to choose"
    say(_INDENT, (f"{item.reach}: {place}", "dim"))


def print_lesson(lesson: "Eligibility") -> None:
    say_wrapped("  ", (lesson.id, "cyan"), "  ", one_line(lesson.title, 160), indent=_INDENT)
    seen = f"{counted(lesson.observations, 'observation')} in {counted(lesson.sessions, 'session')}."
    seen = seen if lesson.sessions else f"{counted(lesson.reported, 'ledger line')}."
    say_wrapped(_INDENT, (f"{seen} {lesson.status}", "dim"), indent=_INDENT)


def print_evidence(evidence: "Evidence", *, with_kind: bool = False) -> None:
    source = HOSTS.get(evidence.host, "reported by an agent in the ledger")
    place = [ago(evidence.at), source, short_path(evidence.project)]
    say_wrapped("  ", one_line(evidence.excerpt, 400) or "(the excerpt is no longer kept)", indent="  ")
    say("    ", (", ".join(filter(None, [evidence.kind if with_kind else "", *place, evidence.id])), "dim"))


def print_backtest(backtest: "Tested") -> None:
    say_wrapped(backtest.in_words)
    for example in backtest.examples:
        say("  ", example.call)
        say("    ", (", ".join([ago(example.at), HOSTS[example.host]]), "dim"), f"  {example.remark}".rstrip())


def print_proof(proof: "Proof") -> None:
    style = {"proven": "bold green", "harmful": "bold red"}.get(proof.verdict, "bold yellow")
    say_wrapped((f"{proof.kind.capitalize()}: {proof.verdict}. ", style), proof.reason)
    for line in proof.details:
        say(f"  {line}")
    if proof.from_incidents and proof.p_value is not None:
        say(
            f"  Paired exact test on the held-back sessions, p = {proof.p_value:.2g}; {proof.unknowns} unknown. "
            f"A change that does nothing passes at most {proof.error_rate:.1%} of the time."
        )
    if proof.interval and proof.before is not None and proof.after is not None:
        low, high = (round(100 * end) for end in proof.interval)
        origins = listed([f"{count} {origin}" for origin, count in proof.origins.items()])
        method = "replay on" if proof.method == "host_replay" else "a model's judgement, not a real host:"
        say(
            f"  Pass rate {proof.before:.0%} before, {proof.after:.0%} after "
            f"(95% interval of the change: {low:+} to {high:+} points)."
        )
        say(f"  Cases: {origins}; {proof.unknowns} unknown. Method: {method} {proof.tested_on}.")
        say(
            f"  Paired exact test, p = {proof.p_value:.2g}. "
            f"A change that does nothing passes at most {proof.error_rate:.1%} of the time."
        )
    for query in proof.regressed:
        say("  Regressed: ", query)
    if proof.more_cases and not proof.more_families:
        say(f"  At this rate, it would take about {proof.more_cases} more cases.")


def print_replays(replays: Sequence["Replay"]) -> None:
    from self_evolve.recommend.proofs import side_by_side

    for heading, rows in side_by_side(replays, shutil.get_terminal_size().columns - 4):
        say("  ", (heading, "bold"))
        for row in rows:
            say(f"    {row}")


def print_learned(learned: "Learned", since: float) -> None:
    from self_evolve.draft.eligibility import summary_of

    _print_coverage(learned, since)
    for problem in (*learned.skipped_projects, *(*learned.ledger_problems, *learned.team_problems)):
        say((problem, "yellow"))
    by_recommendation = {lesson.recommendation: lesson for lesson in learned.lessons}
    say()
    if learned.recommendations:
        say((f"{counted(len(learned.recommendations), 'recommendation')} to review", "bold"))
    elif learned.covered.turns:
        why = "A lesson is ready after 3 observations from at least 2 sessions."
        say("Nothing to review." if any(lesson.ready for lesson in learned.lessons) else f"Nothing to review. {why}")
    for item in learned.recommendations[:_MOST_LISTED]:
        print_item(item, summary_of(by_recommendation[item.id]) if item.id in by_recommendation else "")
    _print_rest(len(learned.recommendations), "self-evolve inbox")
    open_lessons = [lesson for lesson in learned.lessons if not (lesson.recommendation or lesson.rejected)]
    _print_unworded([lesson for lesson in open_lessons if lesson.needs_wording])
    _print_lessons("Already written, and still broken", [one for one in open_lessons if one.already_written])
    open_lessons = [lesson for lesson in open_lessons if not (lesson.needs_wording or lesson.already_written)]
    nearly = [lesson for lesson in open_lessons if not lesson.ready and not lesson.conflicts]
    _print_lessons("Nearly ready (`self-evolve draft ID` drafts one now)", nearly)
    _print_lessons("In conflict (draft the one that you mean)", [one for one in open_lessons if one.conflicts])
    _print_lessons("Ready, but not drafted", [lesson for lesson in open_lessons if lesson.ready])
    if learned.recommendations or open_lessons or learned.covered.turns:
        say()
    say_next(_next_step(learned, since, nearly))


def _print_coverage(learned: "Learned", since: float) -> None:
    covered = learned.covered
    period = f" since {time.strftime('%Y-%m-%d', time.localtime(since))}" if since > 0 else ""
    if not covered.turns:
        say(f"Found no typed turns{period} in the history of {listed(list(HOSTS.values()))}.")
    else:
        say(
            f"Covered {counted(covered.turns, 'typed turn')}{period} ({learned.newly_read.turns:,} new), in "
            f"{counted(covered.sessions, 'session')} and {counted(covered.projects, 'project')}, from "
            f"{listed([HOSTS[host] for host in covered.hosts])}."
        )
        reader = (
            f"The model reader ({counted(learned.llm_calls, 'call')})"
            if learned.reader == "model"
            else "The offline reader"
        )
        say(f"{reader} made {counted(learned.observations, 'new observation')}.")
    for reason in learned.left_out.reasons:
        say(f"{reason} {learned.left_out.next_step}" if covered.turns else reason)
    for reason in learned.short_history.reasons:
        say_wrapped(reason)
    if covered.headless_turns and not (learned.headless_counted or learned.short_history.reasons):
        say((f"{covered.headless_turns:,} of the turns are from headless runs, which do not count as evidence.", "dim"))
    if learned.newly_read.unreadable:
        say((f"{counted(learned.newly_read.unreadable, 'transcript')} could not be read: self-evolve health", "yellow"))
    if learned.turns_waiting or learned.drafts_waiting:
        left = f"{counted(learned.turns_waiting, 'turn')} and {counted(learned.drafts_waiting, 'draft')}"
        say((f"{left} are left for the next run.", "yellow"))


def _print_lessons(heading: str, lessons: Sequence["Eligibility"]) -> None:
    if lessons:
        say()
        say((heading, "bold"))
    for lesson in lessons[:_MOST_LISTED]:
        print_lesson(lesson)
    _print_rest(len(lessons), "self-evolve inspect eligibility")


def _print_unworded(lessons: Sequence["Eligibility"]) -> None:
    if not lessons:
        return
    say()
    say(("You keep saying this", "bold"))
    for lesson in lessons[:_MOST_LISTED]:
        seen = f"{counted(lesson.observations, 'time')} in {counted(lesson.sessions, 'session')}"
        say("  ", (lesson.id, "cyan"), "  ", seen)
        for quote in lesson.quotes or [one_line(lesson.title, 140)]:
            say_wrapped(_INDENT, f'"{quote}"', indent=f"{_INDENT} ")
    _print_rest(len(lessons), "self-evolve inspect eligibility")
    for advice in (
        f'None of these is a rule as it stands. To word one: self-evolve draft {lessons[0].id} --rule "…"',
        f"To put one aside: self-evolve reject {lessons[0].id}",
        "A model would word them, and find what you repeat in other words each time: self-evolve model",
    ):
        say_wrapped("  ", advice, indent="  ")


def _print_rest(total: int, command: str) -> None:
    if total > _MOST_LISTED:
        say((f"  and {total - _MOST_LISTED:,} more: {command}", "dim"))


def _next_step(learned: "Learned", since: float, nearly: Sequence["Eligibility"]) -> str:
    if learned.recommendations:
        return "self-evolve review"
    if learned.turns_waiting or learned.drafts_waiting:
        return "Run the same command again to go on."
    if learned.short_history.next_step:
        return learned.short_history.next_step
    if not learned.covered.turns:
        return learned.left_out.next_step or ("self-evolve learn --since all" if since > 0 else "self-evolve health")
    if learned.reader == "offline":
        return "self-evolve model (a model finds far more than the offline reader, in any language)"
    return f"self-evolve draft {nearly[0].id}" if nearly else "Run `self-evolve learn` again after a few more sessions."
