"""Prints one recommendation in full, and at a terminal asks what to do with it."""

import shutil
from pathlib import Path
from typing import Literal

import typer

from self_evolve.cli import output, values
from self_evolve.cli.output import at_terminal, say, say_next, say_wrapped, short_path
from self_evolve.cli.printing import print_backtest, print_decision, print_evidence, print_proof, print_replays
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.recommend.effects import Effect
from self_evolve.text.commands import command_line
from self_evolve.text.paths import with_short_paths
from self_evolve.text.sentences import counted, listed, one_line
from self_evolve.text.tokens import token_cost_in_words
from self_evolve.text.visible import spelled_out
from self_evolve.workflows import decide, editor, learn, preferences
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.review import Review, review
from self_evolve.workflows.state import require_person

_MOST_EVIDENCE = 6
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}

_Result = Literal["changed", "decided", "skipped", "quit"]


def print_review(shown: Review) -> None:
    say_wrapped((shown.title, "bold"))
    say((f"{shown.id}, {shown.state}, {shown.reach} {shown.form}, {shown.verdict}", "dim"))
    for line in filter(None, [shown.summary, shown.why, shown.reason]):
        say_wrapped(line)
    if shown.cause:
        say_wrapped(("Cause: ", "bold"), with_short_paths(shown.cause))
    if shown.evidence:
        _heading("Evidence")
    for evidence in shown.evidence[:_MOST_EVIDENCE]:
        print_evidence(evidence)
    if shown.observations > _MOST_EVIDENCE and shown.evidence:
        say((f"  and {shown.observations - _MOST_EVIDENCE} more: self-evolve inspect observations --all", "dim"))
    _print_files(shown)
    for proof in shown.proofs:
        print_proof(proof)
    print_replays(shown.replays)
    if not shown.proofs and not shown.unmeasurable:
        say_wrapped(f"Its effect has not been measured. To do that: self-evolve prove {shown.id}")
    origin = {"offline": "Drafted offline, from the evidence", "person": "Worded by you", "model": "Drafted by a model"}
    origin["agent"] = "From the ledger folder, in an agent's words"
    origin["agent-shell"] = "Proposed from an agent's shell"
    origin["team"] = "From the team's files"
    if shown.is_drafted and (shown.lesson or not shown.guard or shown.author == "agent-shell"):
        say(f"{origin[shown.author]}. " + (f"The critic: {shown.critic}" if shown.critic else "It has had no critic."))
    _print_notes(shown)


def offer_now(recommendation: str, advice: str = "") -> None:
    """Prints what Apply would do, without the reasons for it. At a terminal, one key applies it."""
    shown = review(recommendation)
    assert shown is not None
    _print_offer(shown, advice)
    if at_terminal() and not shown.blockers and not agent_shell_variable() and _applies_on_a_key(shown):
        return
    say("Nothing is written yet. It waits in your inbox.")
    if agent_shell_variable():
        say("Only you can apply it, in your own terminal.")
    say_next(f"self-evolve {'review' if shown.blockers else 'apply'} {shown.id}")


def apply_at_terminal(recommendation: str) -> None:
    """Prints what Apply would do, and asks. Where it cannot ask it raises, so that no script takes it for done."""
    shown = decide.still_open(recommendation)
    if shown.creation_roots and at_terminal() and not agent_shell_variable():
        _choose_folder(shown)
        shown = decide.still_open(shown.id)
    if not shown.is_open:  # Bringing it up to date has withdrawn it.
        raise Problem("WRONG_STATE", f"Recommendation {shown.id} is {shown.state}. {shown.reason}", "self-evolve inbox")
    if not output.as_json:
        _print_offer(shown)
    require_person("apply a change")
    for blocker in shown.blockers:
        raise Problem(blocker.code, blocker.message, blocker.suggestion)
    if not at_terminal():
        raise Problem(
            "NEEDS_TERMINAL",
            "`apply` asks before it writes, so it needs a terminal and has no JSON of its own.",
            f"Run it in a terminal, or run the `approve` line that this prints: self-evolve review {shown.id}",
            consequence="Nothing was written.",
        )
    if not _applies_on_a_key(shown):
        say("Nothing was written. It waits in your inbox.")
        say_next(f"self-evolve review {shown.id}")


def _print_offer(shown: Review, advice: str = "") -> None:
    say_wrapped((shown.title, "bold"))
    _print_files(shown)
    for proof in shown.proofs:
        print_proof(proof)
    _print_notes(shown)
    say(*([f"{advice}\n"] if advice else []))


def _applies_on_a_key(shown: Review) -> bool:
    say(("Apply it? ", "bold"), ("[y]", "bold cyan"), " yes, any other key for later")
    if agreed := typer.getchar()[:1].lower() in ("y", "a"):
        print_decision(decide.approve(shown.id, shown.approve))
    return agreed


def _print_files(shown: Review) -> None:
    if shown.guard:
        _heading("Guard")
    for line in shown.guard_in_words:
        say("  ", line)
    if shown.backtest:
        _heading("Backtest")
        print_backtest(shown.backtest)
    print_change(shown.diff, shown.effects, names_files=len(shown.paths) - len(shown.links) > 1)
    if shown.form != "team":
        say(token_cost_in_words(**shown.token_cost))


def print_change(diff: str, effects: list[Effect], *, names_files: bool) -> None:
    if diff:
        _heading("Change")
    _print_diff(diff, names_files=names_files)
    if effects:
        _heading("Files")
    for effect in effects:
        say((f"  {effect.verb:<8}", "red" if effect.verb in ("delete", "unlink") else "dim"), short_path(effect.path))
    say()


def _print_notes(shown: Review) -> None:
    for note in shown.notes:
        say_wrapped(("Note: ", "yellow"), with_short_paths(note))
    if shown.confirm_wording:
        say(("Note: ", "yellow"), "Your own wording will apply in all your projects. Confirm it, or reword it.")
    for blocker in shown.blockers:
        say(("Cannot be applied yet: ", "red"), blocker.cause)


def print_undone(undone: decide.Undone) -> None:
    if undone.exact:
        print_decision(undone)
        return
    say("Undone. Only this change's own lines were taken back, and later edits were kept.")
    _print_diff(undone.diff, names_files=True)


def _print_diff(diff: str, *, names_files: bool) -> None:
    for line in diff.split("\n")[0 if names_files else 2 : -1]:
        say("  ", (spelled_out(line), _DIFF_STYLES.get(line[:1], "")))


def print_with_commands(shown: Review) -> None:
    print_review(shown)
    say()
    if shown.undo and shown.undo.refusal:
        say(("Cannot be undone as it is: ", "red"), shown.undo.refusal)
    elif shown.undo:
        say(f"To take it back: self-evolve undo {shown.id}")
    if not shown.is_open:
        return
    if shown.confirm_wording:
        say(f'To reword:  self-evolve draft {shown.lesson} --rule "…"')
    say(f"To reject:  self-evolve reject {shown.id}")
    for root, hosts in shown.creation_roots.items():
        say(f"To choose:  {command_line('creation-root', root)}", (f"  # {_readers(hosts)}", "dim"))
    if shown.blockers and not shown.creation_roots:
        say_next(shown.blockers[0].suggestion)
    elif not shown.blockers:
        approval = shown.approve
        say(f"To decide:  self-evolve apply {shown.id}", ("  # at a terminal; a script runs the next line", "dim"))
        say(
            f"To apply:   self-evolve approve {shown.id} --target-hash {approval.target_hash} --proposed-content-hash "
            f"{approval.proposed_content_hash} --decision-version {approval.decision_version} --nonce {approval.nonce}"
        )


def walk_queue() -> None:
    """Asks about each recommendation in the inbox. Each is read at its turn, since a decision can change the next."""
    queue = inbox()
    for place, item in enumerate(queue, 1):
        shown = review(item.id)
        if shown is None or shown.state != "pending":
            continue
        if len(queue) > 1:
            say("\n" if place > 1 else "", (f"{place} of {len(queue)}", "bold cyan"))
        if decide_at_terminal(shown, has_next=place < len(queue)) == "quit":
            break
    if left := len(inbox()):
        say(f"Still in your inbox: {counted(left, 'recommendation')}.")
    else:
        say("Nothing more awaits your decision.")


def decide_at_terminal(first: Review, *, has_next: bool = False) -> _Result:
    shown: Review | None = first
    while shown and shown.is_open:
        print_review(shown)
        say()
        if (result := _act(shown, has_next=has_next)) != "changed":
            return result
        say()
        shown = review(shown.id)
    if shown:
        print_review(shown)
    return "decided"


def _heading(text: str) -> None:
    say()
    say((text, "bold"))


def _readers(hosts: list[str]) -> str:
    return f"read by {listed([HOSTS[host] for host in hosts])}"


def _act(shown: Review, *, has_next: bool) -> _Result:
    """Asks for one action and takes it. A recommendation that has changed is to be shown again."""
    actions = {
        **({"c": "choose a folder"} if shown.creation_roots else {} if shown.blockers else {"a": "apply"}),
        **({} if shown.kind in ("undo", "retire") else {"e": "edit first"}),
        **(
            {"w": "reword", "m": f"make it {'a skill' if shown.form == 'instruction' else 'an instruction'}"}
            if shown.lesson and shown.is_drafted
            else {}
        ),
        **({"g": "guard against it"} if shown.lesson and shown.is_drafted and not shown.guard else {}),
        "r": "reject",
        "s": "snooze",
        **({"n": "next"} if has_next else {}),
        "q": "quit",
    }
    if shown.blockers and not shown.creation_roots:
        say_next(shown.blockers[0].suggestion)
    answers = {**{key: key for key in actions}, **{action.split()[0]: key for key, action in actions.items()}}
    say_wrapped((one_line(shown.title, 160), "bold"))  # A long review has scrolled it out of sight.
    _print_actions(actions)
    while True:
        if (key := answers.get(typer.prompt("Your choice", default="q").strip().lower())) is None:
            say(f"Type one of: {', '.join(actions)}.")
            continue
        try:
            return _take(key, shown)
        except Problem as problem:
            if key not in "swm":  # Only there can another answer help.
                raise
            output.report(problem)


def _print_actions(actions: dict[str, str]) -> None:
    """Prints them on as many lines as they need, with none split."""
    line, used, width = list[output.Piece](), 0, shutil.get_terminal_size().columns
    for key, action in actions.items():
        size = len(f"[{key}] {action}  ")
        if line and used + size > width:
            say(*line)
            line, used = [], 0
        line, used = [*line, (f"[{key}]", "bold cyan"), f" {action}  "], used + size
    say(*line)


def _take(key: str, shown: Review) -> _Result:
    if key == "a":
        print_decision(decide.approve(shown.id, shown.approve))
    elif key == "r":
        print_decision(decide.reject(shown.id, typer.prompt("Why? (optional)", default="", show_default=False)))
    elif key == "s":
        print_decision(decide.snooze(shown.id, values.duration(typer.prompt("For how long?", default="1d"))))
    elif key == "c":
        _choose_folder(shown)
    elif key == "e":
        _edit(shown)
    elif key == "w" and shown.lesson:
        learn.draft(shown.lesson, rule=typer.prompt("The rule, in one sentence"), offline=True)
    elif key == "m" and shown.lesson:
        learn.draft(shown.lesson, form="skill" if shown.form == "instruction" else "instruction", offline=True)
    elif key == "g" and shown.lesson:
        _make_guard(shown.lesson, shown.id)
    if key in "cewmg":
        return "changed"
    return "quit" if key == "q" else "skipped" if key == "n" else "decided"


def _make_guard(lesson: str, under_review: str) -> None:
    try:
        if (drafted := learn.draft(lesson, form="guard", offline=True)).id != under_review:
            say(f"The guard is queued for this project: self-evolve review {drafted.id}")
    except Problem as problem:
        say(("It cannot be a guard: ", "red"), problem.message)
        say_next(problem.suggestion)


def _choose_folder(shown: Review) -> None:
    say("Where should new global skills go? Other hosts that you use get a link.")
    numbered = dict(enumerate(shown.creation_roots, 1))
    for number, root in numbered.items():
        say(f"  {number}  {short_path(root)}", (f"  {_readers(shown.creation_roots[root])}", "dim"))
    while True:
        answer = typer.prompt("A number, or the full path of another folder", default="1").strip()
        path = Path(numbered.get(int(answer), "") if answer.isdecimal() else answer).expanduser()
        if path.is_absolute():
            preferences.creation_root(path)
            return


def _edit(shown: Review) -> None:
    content = shown.content.encode()
    while True:
        try:
            if (content := editor.edited(content)) != shown.content.encode():
                decide.replace_content(shown.id, shown.approve, content)
            return None
        except Problem as problem:
            if problem.code == "EDITOR_FAILED":
                return say(problem.message)
            shown = decide.still_open(shown.id)
            say(("That edit cannot be used: ", "red"), problem.message)
            if not typer.confirm("Edit it again? If not, the edit is dropped.", default=True):
                return None
