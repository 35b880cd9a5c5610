"""Prints one recommendation in full, and at a terminal asks what to do with it."""

from pathlib import Path

import typer

from self_evolve.cli import values
from self_evolve.cli.output import at_terminal, say, say_next, short_path
from self_evolve.cli.printing import print_backtest, print_decision, print_evidence, print_proof
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.recommend.effects import Effect
from self_evolve.text.commands import command_line
from self_evolve.text.paths import with_short_paths
from self_evolve.text.sentences import listed
from self_evolve.text.tokens import token_cost_in_words
from self_evolve.text.visible import spelled_out
from self_evolve.workflows import decide, editor, learn, preferences
from self_evolve.workflows.review import Review, review

_MOST_EVIDENCE = 6
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_review(shown: Review) -> None:
    say((shown.title, "bold"))
    say((f"{shown.id}, {shown.state}, {shown.reach} {shown.form}, {shown.verdict}", "dim"))
    for line in filter(None, [shown.summary, shown.why, shown.reason]):
        say(line)
    if shown.cause:
        say(("Cause: ", "bold"), with_short_paths(shown.cause))
    if shown.evidence:
        _heading("Evidence")
    for evidence in shown.evidence[:_MOST_EVIDENCE]:
        print_evidence(evidence)
    if shown.observations > _MOST_EVIDENCE and shown.evidence:
        say((f"  and {shown.observations - _MOST_EVIDENCE} more: self-evolve inspect observations --all", "dim"))
    _print_files(shown)
    for proof in shown.proofs:
        print_proof(proof)
    if not shown.proofs and not shown.unmeasurable:
        say(f"Its effect has not been measured. To do that: self-evolve prove {shown.id}")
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
    say((shown.title, "bold"))
    _print_files(shown)
    _print_notes(shown)
    say(*([f"{advice}\n"] if advice else []))
    if at_terminal() and not shown.blockers and not agent_shell_variable():
        say(("Apply it? ", "bold"), ("[y]", "bold cyan"), " yes, any other key for later")
        if typer.getchar()[:1].lower() in ("y", "a"):
            print_decision(decide.approve(shown.id, shown.approve))
            return
    say("Nothing is written yet. It waits in your inbox.")
    if agent_shell_variable():
        say("Only you can apply it, in your own terminal.")
    say_next(f"self-evolve review {shown.id}")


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
        say(("Note: ", "yellow"), with_short_paths(note))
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
        say(
            f"To apply:   self-evolve approve {shown.id} --target-hash {approval.target_hash} --proposed-content-hash "
            f"{approval.proposed_content_hash} --decision-version {approval.decision_version} --nonce {approval.nonce}"
        )


def decide_at_terminal(first: Review) -> None:
    shown: Review | None = first
    while shown and shown.is_open:
        print_review(shown)
        say()
        if not _act(shown):
            return
        say()
        shown = review(shown.id)
    if shown:
        print_review(shown)


def _heading(text: str) -> None:
    say()
    say((text, "bold"))


def _readers(hosts: list[str]) -> str:
    return f"read by {listed([HOSTS[host] for host in hosts])}"


def _act(shown: Review) -> bool:
    """Asks for one action and takes it. Returns True if the recommendation changed and is to be shown again."""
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
        "q": "quit",
    }
    if shown.blockers and not shown.creation_roots:
        say_next(shown.blockers[0].suggestion)
    say(*(piece for key, action in actions.items() for piece in ((f"[{key}]", "bold cyan"), f" {action}  ")))
    answers = {**{key: key for key in actions}, **{action.split()[0]: key for key, action in actions.items()}}
    while (key := answers.get(typer.prompt("Your choice", default="q").strip().lower())) is None:
        say(f"Type one of: {', '.join(actions)}.")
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
    return key in "cewmg"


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
