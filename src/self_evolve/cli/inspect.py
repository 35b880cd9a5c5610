"""The commands that only look: status, health, activity, catalog and inspect."""

from pathlib import Path
from typing import Annotated, Any

import typer

from self_evolve.cli import completion, without_parser
from self_evolve.cli.app import LOOK, app
from self_evolve.cli.output import ago, say, say_next, short_path, show
from self_evolve.cli.printing import print_evidence, print_lesson
from self_evolve.hosts.names import HOSTS
from self_evolve.text.sentences import counted, listed

_MOST_PROBLEMS = 10

inspect = typer.Typer()
app.add_typer(inspect, name="inspect", rich_help_panel=LOOK)


@app.command(rich_help_panel=LOOK)
def status() -> None:
    """Show your preference, the real state, and the one next step."""
    without_parser.status()


@app.command(rich_help_panel=LOOK)
def health() -> None:
    """Show what was found of each host's history, what could not be read, and the state of its plugin."""
    from self_evolve.workflows import health as workflow

    def as_text(shown: workflow.Health) -> None:
        trouble = shown.state_problem
        say(f"State in {short_path(shown.state_folder)}: ", (trouble.message, "red") if trouble else "sound")
        if shown.recent_faults:
            say(f"Automatic work had {counted(shown.recent_faults, 'fault')} in the last day: self-evolve activity")
        for host in shown.hosts:
            say(
                (f"{HOSTS[host.host]}: ", "bold"),
                f"{counted(host.sessions_found, 'transcript')}, {host.sessions_read} read",
            )
            if host.plugin:
                say(f"  Plugin: {host.plugin.in_words}.", (f" {host.plugin.next_step or ''}".rstrip(), "cyan"))
            if host.bad_lines:
                say(f"  Skipped {counted(host.bad_lines, 'bad line')}.")
            if host.unknown_records:
                kinds = ", ".join(f"{name} ({count})" for name, count in list(host.unknown_records.items())[:10])
                say(f"  Skipped {counted(sum(host.unknown_records.values()), 'unknown record')}: {kinds}.")
            for problem in host.problems[:_MOST_PROBLEMS]:
                say("  ", (short_path(problem.path), "yellow"), f": {problem.message}")
            if len(host.problems) > _MOST_PROBLEMS:
                say(f"  and {len(host.problems) - _MOST_PROBLEMS} more; --json lists them all.")
        if not any(host.sessions_found for host in shown.hosts):
            say("If a host keeps its files elsewhere, set its own variable, such as CLAUDE_CONFIG_DIR or CODEX_HOME.")

    show(workflow.health(), as_text)


@app.command(rich_help_panel=LOOK)
def activity(limit: Annotated[int, typer.Argument(min=1, max=1000, metavar="[N]")] = 30) -> None:
    """List the last things that happened, the newest first."""
    from self_evolve.workflows.status import recent_activity

    def as_text(entries: list[dict[str, Any]]) -> None:
        for entry in entries:
            say((f"{ago(entry['at']):>12}  ", "dim"), entry["message"], (" (automatic)" * entry["automatic"], "dim"))
        if not entries:
            say("Nothing has happened yet.")
            say_next("self-evolve learn")

    show(recent_activity(limit), as_text)


@app.command(rich_help_panel=LOOK)
def catalog() -> None:
    """List the skills that your agents can load here, and why some cannot be changed."""
    from self_evolve.workflows import catalog as workflow

    def as_text(skills: list[workflow.Listed]) -> None:
        for skill in skills:
            say((skill.name, "bold"), (f"  {listed([HOSTS[host] for host in skill.hosts])}", "dim"))
            if skill.path:
                say("  ", short_path(skill.path))
            if skill.reason:
                say("  ", (f"No target for a global change. {skill.reason}", "yellow"))
        if not skills:
            say("There are no skills in the hosts' folders.")
            say_next("self-evolve learn (it drafts skills from your history)")

    show(workflow.catalog(), as_text)


@inspect.command()
def transcript(file: Path) -> None:
    """Count what the reader sees in one file. Stores nothing."""
    from self_evolve.workflows import inspect as workflow

    def as_text(counts: dict[str, Any]) -> None:
        for name, value in counts.items():
            shown = ", ".join(f"{kind} ({n})" for kind, n in value.items()) or 0 if isinstance(value, dict) else value
            say(f"{name.replace('_', ' ').capitalize()}: {shown}")

    show(workflow.transcript(file), as_text)


@inspect.command()
def observations(
    limit: Annotated[int | None, typer.Argument(min=1, max=10**9, metavar="[N]", help="20 by default.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every project's, with no limit.")] = False,
) -> None:
    """List this project's stored evidence, the newest first."""
    from self_evolve.workflows import inspect as workflow

    def as_text(found: list[workflow.Evidence]) -> None:
        for evidence in found:
            print_evidence(evidence, with_kind=True)
        if not found:
            say("No observations are stored" + ("." if everything else " for this project."))
            say_next("self-evolve learn" if everything else "self-evolve inspect observations --all")

    show(workflow.observations(limit or (None if everything else 20), every_project=everything), as_text)


@inspect.command()
def eligibility(
    lesson: Annotated[str | None, typer.Argument(metavar="[ID]", autocompletion=completion.lessons)] = None,
) -> None:
    """List each lesson, and what it still lacks."""
    from self_evolve.draft.eligibility import Eligibility
    from self_evolve.workflows import inspect as workflow

    def as_text(lessons: list[Eligibility]) -> None:
        for found in lessons:
            print_lesson(found)
        if not lessons:
            say("No lesson has begun.")
            say_next("self-evolve learn")

    show(workflow.eligibility(lesson), as_text)
