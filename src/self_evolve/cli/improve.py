"""The commands for measuring: improve and its aliases, prove, and eval generate."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from self_evolve.cli.app import IMPROVE, app
from self_evolve.cli.arguments import Id, SkillOrVerb, verb_and_skill
from self_evolve.cli.output import at_terminal, say, say_next, show
from self_evolve.cli.printing import print_proof, print_replays
from self_evolve.errors import Problem
from self_evolve.hosts.registry import agents
from self_evolve.text.commands import command_line
from self_evolve.text.sentences import counted

if TYPE_CHECKING:
    from self_evolve.prove.options import Options
    from self_evolve.prove.plan import Plan
    from self_evolve.prove.search.scopes import Scope, Surface

    _Agent = str | None
else:
    _Agent = Literal[agents()] | None

_SEARCH, _TEST, _MODELS = (
    "Search",
    "Testing",
    "Models (haiku, sonnet and opus stand for the cheap, gate and strong tiers)",
)
_SWITCHES = ("--pareto", "--cheap-loop")
_Effort = Literal["low", "medium", "high", "max"] | None


def _option(panel: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


SkillName = Annotated[str | None, _option(None, "The skill's name.", "--skill")]
SkillPath = Annotated[Path | None, _option(None, "Its SKILL.md, if the name is not enough.", "--skill-path")]
Agent = Annotated[_Agent, _option(_MODELS, "The host to use. Else your model, else the first on PATH.", "--agent")]
Mode = Annotated[
    Literal["auto", "replay", "judge"],
    _option(_TEST, "auto is replay on a real host, else a judge.", "--validation-mode"),
]
MaxCalls = Annotated[int | None, _option(_TEST, "The most model and host calls.", "--max-calls", min=0)]
SendWhole = Annotated[bool, _option(None, "Agree ahead to send whole conversations to their host.", "--yes")]
Verbose = Annotated[bool, _option(None, "Show each step, and the full result.", "--verbose")]

evals = typer.Typer(help="Write an editable set of test requests for a skill.")
app.add_typer(evals, name="eval", rich_help_panel=IMPROVE)


class _WithSwitchValues(TyperCommand):
    """Takes `--pareto false` and `--pareto=false` for `--no-pareto`, as people who come from selftune type them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            is_joined = word.partition("=")[0] in _SWITCHES
            for part in word.split("=", 1) if is_joined else [word]:
                if words and words[-1] in _SWITCHES and part.lower() in ("true", "false"):
                    words[-1] = words[-1] if part.lower() == "true" else words[-1].replace("--", "--no-")
                elif part != word and part not in _SWITCHES:
                    raise Problem(
                        "INVALID_FLAG", f"{words[-1]} is true or false, not {part!r}.", "self-evolve improve --help"
                    )
                else:
                    words.append(part)
        return super().parse_args(ctx, words)


@app.command("search-run", hidden=True, cls=_WithSwitchValues)
@app.command("evolve", hidden=True, cls=_WithSwitchValues)
@app.command(rich_help_panel=IMPROVE, cls=_WithSwitchValues)
def improve(
    context: typer.Context,
    name: SkillOrVerb = None,
    skill: SkillName = None,
    skill_path: SkillPath = None,
    scope: Annotated[
        Literal["auto", "description", "routing", "body", "package"],
        _option(None, "What may change. auto is description.", "--scope", "--target"),
    ] = "auto",
    dry_run: Annotated[bool, _option(None, "Measure, and write no skill.", "--dry-run")] = False,
    yes: Annotated[bool, _option(None, "Apply the winner if it is proven.", "--yes")] = False,
    verbose: Verbose = False,
    surface: Annotated[Literal["routing", "body", "both"] | None, _option(_SEARCH, "Which part of a body.")] = None,
    candidates: Annotated[
        int | None,
        _option(_SEARCH, "Each iteration: 3, or 5 for a package.", "--candidates", "--max-candidates", min=1, max=20),
    ] = None,
    max_iterations: Annotated[int | None, _option(_SEARCH, "3 by default.", min=1, max=20)] = None,
    pareto: Annotated[bool, _option(_SEARCH, "Keep a front of candidates, not only the best.")] = True,
    token_efficiency: Annotated[bool, _option(_SEARCH, "Prefer the shorter one.", "--token-efficiency")] = False,
    task_description: Annotated[str, _option(_SEARCH, "What the skill is meant to achieve.")] = "",
    few_shot: Annotated[str, _option(_SEARCH, "Example skills' paths, with commas between.")] = "",
    eval_set: Annotated[Path | None, _option(_TEST, "Test requests. Else from history, else synthetic.")] = None,
    validation_mode: Mode = "auto",
    max_calls: MaxCalls = None,
    confidence: Annotated[float, _option(_TEST, "Warn when the proposer is less sure.", min=0, max=1)] = 0.6,
    with_baseline: Annotated[bool, _option(_TEST, "It must beat an empty one.", "--with-baseline")] = False,
    review: Annotated[bool, _option(_TEST, "A strong model must accept the diff.", "--review")] = False,
    sync_first: Annotated[bool, _option(_TEST, "Sync history first.", "--sync-first")] = False,
    sync_force: Annotated[bool, _option(_TEST, "Make that a full rescan.", "--sync-force")] = False,
    agent: Agent = None,
    teacher_agent: Annotated[_Agent, _option(_MODELS, "The host that proposes.")] = None,
    student_agent: Annotated[_Agent, _option(_MODELS, "The host that replays and judges.")] = None,
    cheap_loop: Annotated[bool, _option(_MODELS, "Search on the cheap tier, then gate.")] = True,
    full_model: Annotated[bool, _option(_MODELS, "Search on the strong tier, with no gate.", "--full-model")] = False,
    proposal_model: Annotated[str | None, _option(_MODELS, "Proposes.", "--proposal-model", "--teacher-model")] = None,
    teacher_effort: Annotated[_Effort, _option(_MODELS, "The proposer's effort.")] = None,
    student_model: Annotated[str | None, _option(_MODELS, "Judges.")] = None,
    validation_model: Annotated[str | None, _option(_MODELS, "Judges, overriding --student-model.")] = None,
    gate_model: Annotated[str | None, _option(_MODELS, "Judges the finalist again.")] = None,
    gate_effort: Annotated[_Effort, _option(_MODELS, "The gate's effort.")] = None,
    adaptive_gate: Annotated[bool, _option(_MODELS, "Gate a risky one on the strong tier.", "--adaptive-gate")] = False,
    proposal_id: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Search for a better version of one skill, and test it on cases that the search never saw."""
    from self_evolve.prove.options import Options

    verb, skill = verb_and_skill(name, skill)
    if verb == "rollback":
        return _rollback(Options(skill, skill_path, dry_run=dry_run), proposal_id)
    if proposal_id:
        raise Problem(
            "INVALID_FLAG", "--proposal-id belongs to a rollback.", "self-evolve evolve rollback --skill NAME"
        )
    implied: Scope = "package" if context.info_name == "search-run" else "body" if verb or surface else "description"
    chosen = implied if scope == "auto" else scope
    options = Options(
        skill=skill,
        skill_path=skill_path,
        scope=chosen,
        surface=_surface(chosen, surface),
        eval_set=eval_set,
        agent=agent,
        teacher_agent=teacher_agent,
        student_agent=student_agent,
        mode=validation_mode,
        dry_run=dry_run,
        yes=yes,
        confidence=confidence,
        pareto=pareto,
        candidates=candidates,
        max_iterations=max_iterations,
        max_calls=max_calls,
        token_efficiency=token_efficiency,
        with_baseline=with_baseline,
        full_model=full_model or not cheap_loop,
        proposal_model=proposal_model,
        teacher_effort=teacher_effort,
        validation_model=validation_model or student_model,
        gate_model=gate_model,
        gate_effort=gate_effort,
        adaptive_gate=adaptive_gate,
        sync_first=sync_first,
        sync_force=sync_force,
        task_description=task_description,
        few_shot=tuple(Path(path.strip()).expanduser() for path in few_shot.split(",") if path.strip()),
        review=review,
    )
    return _improve(options, verbose=verbose)


@app.command(rich_help_panel=IMPROVE)
def prove(
    recommendation: Id,
    agent: Agent = None,
    validation_mode: Mode = "auto",
    max_calls: MaxCalls = None,
    yes: SendWhole = False,
    verbose: Verbose = False,
) -> None:
    """Measure a recommendation in the inbox: replay its incidents with and without it, and look for harm."""
    from self_evolve.prove.measure import Proved
    from self_evolve.prove.options import Options
    from self_evolve.workflows import measure as workflow

    def as_text(proved: Proved) -> None:
        for proof in proved.proofs:
            print_proof(proof)
        print_replays(proved.replays)
        say(f"Verdict: {proved.verdict}, after {counted(proved.llm_calls, 'call')}.")
        say_next(f"self-evolve review {proved.id}")

    options = Options(agent=agent, mode=validation_mode, max_calls=max_calls, yes=yes, may_fork=yes or at_terminal())
    show(
        workflow.prove(recommendation, options, partial(show_plan, ask=not yes), step_printer(verbose=verbose)), as_text
    )


@evals.command()
def generate(
    skill: SkillName = None,
    skill_path: SkillPath = None,
    output: Annotated[Path | None, typer.Option(help="By default ./<skill>_trigger_eval.json.")] = None,
    agent: Agent = None,
    offline: Annotated[bool, typer.Option("--offline", help="Only the requests in your synced history.")] = False,
) -> None:
    """Save requests from history, and ones that a model writes, as an eval set that `improve` finds."""
    from self_evolve.prove.options import Options
    from self_evolve.workflows.selftune import generate_eval_set

    def as_text(saved: dict[str, Any]) -> None:
        say(f"Wrote {counted(saved['cases'], 'case')} ({saved['from_history']} from history) to {saved['path']}")
        say_next(f"Correct the labels that are wrong, then: {command_line('improve', '--skill', saved['skill'])}")

    show(generate_eval_set(Options(skill, skill_path, agent=agent), output, offline=offline), as_text)


def _surface(scope: "Scope", surface: "Surface | None") -> "Surface":
    if surface and (scope == "description" or (scope == "routing" and surface != "routing")):
        raise Problem(
            "INVALID_FLAG", f"--surface {surface} lies outside --scope {scope}.", "Use --scope body or package."
        )
    return "routing" if scope == "routing" else surface or "both"


def _improve(options: "Options", *, verbose: bool) -> None:
    from self_evolve.cli import review as reviewing
    from self_evolve.workflows import measure as workflow
    from self_evolve.workflows import selftune
    from self_evolve.workflows.review import review

    started = time.monotonic()
    found = workflow.improve(options, partial(show_plan, ask=not options.yes), step_printer(verbose=verbose))
    elapsed = time.monotonic() - started
    for remark in filter(
        None, [found.fallback_reason and f"{found.fallback_reason} A judge was used.", *found.warnings]
    ):
        say(("Note: ", "yellow"), remark, aside=True)
    shown = review(found.recommendation.id) if found.recommendation else None
    if shown and at_terminal() and not options.dry_run and not options.yes:
        reviewing.decide_at_terminal(shown)
    elif shown and at_terminal():
        reviewing.print_review(shown)
    elif shown:
        say(shown.diff, aside=True)
    if options.yes and not options.dry_run:
        selftune.deploy(found)
    result = selftune.summary(found, options, elapsed, verbose=verbose)
    show(result, _print_result)
    no_winner = options.scope == "package" and not result["improved"]
    if not (result["deployed"] or (found.ran and (options.dry_run or no_winner))):
        raise typer.Exit(1)


def _print_result(result: dict[str, Any]) -> None:
    say()
    say((f"{result['skill']}: {result['verdict']}. ", "bold"), result["reason"])
    say(f"{'Deployed' if result['deployed'] else 'Not deployed'}, after {counted(result['llm_calls'], 'call')}.")
    for suggestion in result.get("suggestions", []):
        say_next(suggestion)


def _rollback(options: "Options", proposal_id: str | None) -> None:
    from self_evolve.workflows.selftune import rollback

    result = rollback(options, proposal_id)
    show(result, lambda _: say(result["reason"]))
    if not result["rolledBack"] and not options.dry_run:
        raise typer.Exit(1)


def show_plan(plan: "Plan", *, ask: bool = True) -> None:
    from self_evolve.workflows.consent import plan_in_words

    for line in plan_in_words(plan):
        say(line, aside=True)
    if ask and at_terminal() and not typer.confirm("Start?", default=not plan.conversations):
        raise typer.Abort


def step_printer(*, verbose: bool) -> Callable[[str, str], None]:
    """Returns a callback that prints each step. In a pipe, it does so only with --verbose."""

    def tell(_action: str, message: str) -> None:
        if verbose or at_terminal():
            say((message, "dim"), aside=True)

    return tell
