"""The commands for the plugins: install and uninstall."""

from typing import TYPE_CHECKING, Annotated

import typer

from self_evolve.cli import output
from self_evolve.cli.app import AUTOMATIC, app
from self_evolve.cli.output import at_terminal, say, say_next, short_path, show
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with

if TYPE_CHECKING:
    from self_evolve.workflows.install import Plan, PluginState

Hosts = Annotated[
    list[str] | None, typer.Argument(metavar="[HOST]...", help=f"{', '.join(hosts_with('plugin'))}. Default: all.")
]
ProjectOnly = Annotated[bool, typer.Option("--project", help="The registration for this project alone.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]

_WITH_SKILL = (
    'It brings one small skill, so that you can ask your agent "what do I keep correcting?" or say "make that a rule". '
    "The agent can only propose. To go without it: --no-skill"
)
_WITHOUT_SKILL = "Its skill is left out, for all your agents. To have it: --skill"


@app.command(rich_help_panel=AUTOMATIC)
def install(
    hosts: Hosts = None,
    project: ProjectOnly = False,
    ledger: Annotated[bool, typer.Option("--ledger", help="Have agents log corrections in this project.")] = False,
    notice: Annotated[
        bool | None, typer.Option("--notice/--no-notice", help="One line at session start for a new recommendation.")
    ] = None,
    skill: Annotated[
        bool | None, typer.Option("--skill/--no-skill", help="The skill with which agents report and propose rules.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Register the plugin with your agents, so that recommendations appear by themselves."""
    from msgspec.structs import asdict

    from self_evolve.cli.model_consent import offer_a_model, print_provider_advice
    from self_evolve.workflows import install as workflow
    from self_evolve.workflows import preferences

    plan = workflow.plan_install(hosts or [], project_only=project)
    also = [f"The plugin is copied to {short_path(plan.plugins_folder)}."]
    said_of_skill = preferences.current_settings().plugin_skill if skill is None else skill
    also += [_WITHOUT_SKILL if said_of_skill is False else _WITH_SKILL]
    also += ["This project gets a correction ledger in .omp/, which stays out of git."] if ledger else []
    also += [plan.off_because] if plan.off_because else []
    if not _goes_ahead(plan, also, yes=yes, dry_run=dry_run):
        return
    asks = at_terminal() and not yes
    if said_of_skill is None and asks:
        skill = typer.confirm("Give your agents that skill?", default=True)
    offers_notice = notice is None and preferences.current_settings().session_notice is None
    offers_notice &= plan.can_use_notice
    if offers_notice and asks:
        notice = typer.confirm("Show you one line at session start when there is a new recommendation?", default=True)
    states = workflow.install(plan, notice=notice, ledger=ledger, skill=skill)
    print_provider_advice()
    if asks:
        offer_a_model(among=plan.changes)

    choice, settings = preferences.model_choice(), preferences.current_settings()
    offers = {} if settings.automatic else {"self-evolve on": "Automatic recommendations are Off."}
    if not choice.chosen and (usable := [host for host in plan.changes if host in choice.logged_in_hosts]):
        offers[f"self-evolve model {usable[0]}"] = "A model finds far more than the offline reader, on your own login."
    if offers_notice and not asks:
        offers["self-evolve install --notice"] = "A line at session start can tell you of each new recommendation."

    def as_text(_: object) -> None:
        _print_states(states)
        for step, reason in offers.items():
            say(reason)
            say_next(step)

    now = {"automatic": settings.automatic, "notice": bool(settings.session_notice), "model": choice.model}
    now["skill"] = settings.plugin_skill is not False
    show({**asdict(plan), "changed": True, "hosts": states, **now, "next_steps": list(offers)}, as_text)


@app.command(rich_help_panel=AUTOMATIC)
def uninstall(hosts: Hosts = None, project: ProjectOnly = False, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Take the plugin out of your agents. Your data and applied changes stay."""
    from msgspec.structs import asdict

    from self_evolve.workflows import install as workflow

    plan = workflow.plan_uninstall(hosts or [], project_only=project)
    if _goes_ahead(plan, ["Your data and applied changes stay."], yes=yes, dry_run=dry_run):
        states = workflow.uninstall(plan)
        show({**asdict(plan), "changed": True, "hosts": states}, lambda _: _print_states(states))


def _print_states(states: list["PluginState"]) -> None:
    for state in states:
        say((f"{HOSTS[state.host]}: ", "bold"), state.in_words)
        if state.registered and state.next_step:
            say_next(state.next_step)


def _goes_ahead(plan: "Plan", also: list[str], *, yes: bool, dry_run: bool) -> bool:
    from msgspec.structs import asdict

    nowhere = "No agent is on PATH, and none has the plugin."
    say("Only self-evolve's own entries change, in:" if plan.changes else nowhere, aside=output.as_json)
    for host, paths in plan.changes.items():
        say((f"  {HOSTS[host]}: ", "bold"), ", ".join(map(short_path, paths)), aside=output.as_json)
    for line in also:
        say(line, aside=output.as_json)
    if dry_run or (at_terminal() and not yes and not typer.confirm("Go on?", default=True)):
        show({**asdict(plan), "changed": False}, lambda _: say("Nothing was changed."))
        return False
    return True
