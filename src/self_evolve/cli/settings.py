"""The commands for settings: model, creation-root, allowlist, headless and consent."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from self_evolve.cli import values
from self_evolve.cli.app import SETTINGS, app
from self_evolve.cli.arguments import Confirm, MoreWords
from self_evolve.cli.output import at_terminal, say, short_path, show
from self_evolve.cli.printing import show_change
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.text.commands import allowlist_command, command_line
from self_evolve.text.sentences import listed


@app.command(rich_help_panel=SETTINGS)
def model(
    spec: Annotated[
        str | None, typer.Argument(metavar="[SPEC]", help="offline, HOST, HOST:MODEL, URL#MODEL or command:CMD.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be sent where.")] = False,
) -> None:
    """Show or choose the model that reads and drafts."""
    from self_evolve.cli.model_consent import disclose, print_provider_advice
    from self_evolve.workflows import preferences
    from self_evolve.workflows.consent import disclosure

    def as_text(choice: preferences.ModelChoice) -> None:
        say(f"Model: {choice.model}", " (from SELF_EVOLVE_MODEL, which overrides your choice)" * choice.from_variable)
        say(f"Excerpts go to {choice.destination}." if choice.destination else "Nothing leaves this machine.")
        if spec is None and choice.destination is None:
            for host in choice.logged_in_hosts:
                say(f"To use your {HOSTS[host]} login: self-evolve model {host}")
            say(f"To choose one: self-evolve model {'|'.join(hosts_with('model'))}|URL#MODEL|command:CMD")

    if spec is not None and dry_run:
        said = disclosure(preferences.destination_of(spec))
        return show({"disclosure": said}, lambda _: say(said))
    if spec is not None:
        if destination := preferences.destination_of(spec):
            disclose(destination)
        if not destination or not at_terminal() or typer.confirm("Use this model?", default=True):
            preferences.choose_model(spec)
            print_provider_advice()
    return show(preferences.model_choice(), as_text)


@app.command(rich_help_panel=SETTINGS)
def creation_root(path: Annotated[Path | None, typer.Argument(metavar="[PATH]")] = None) -> None:
    """Show or choose the folder that new global skills go in."""
    from self_evolve.workflows import preferences

    def as_text(shown: dict[str, Any]) -> None:
        root = shown["creation_root"]
        say(f"New global skills go in {short_path(root)}." if root else "No folder is chosen for new global skills.")
        for choice, hosts in shown["choices"].items() if path is None else ():
            readers = listed([HOSTS[host] for host in hosts])
            say(f"  {command_line('creation-root', choice)}", (f"  # read by {readers}", "dim"))

    show(preferences.creation_root(path), as_text)


@app.command(rich_help_panel=SETTINGS)
def allowlist(
    action: Annotated[Literal["list", "add", "remove"], typer.Argument()] = "list",
    path: Annotated[Path | None, typer.Argument(metavar="[PATH]")] = None,
    more: MoreWords = None,
    confirm: Confirm = None,
) -> None:
    """List or change the folders that a skill's link may lead to and still be edited."""
    from self_evolve.workflows import preferences

    def as_text(shown: dict[str, list[str]]) -> None:
        say("Links may lead to:" if shown["roots"] else "The allowlist is empty. It matters only for linked skills.")
        for root in shown["roots"]:
            say("  ", root)
        for root in shown["suggested"]:
            say(f"Skills are linked from {root}. To let them be edited:")
            say(f"  {allowlist_command(root)}")

    if action != "list":
        if path is None:
            raise Problem("MISSING_FLAG", "The folder is missing.", f"self-evolve allowlist {action} PATH")
        named = path.absolute() if str(path).startswith("-") else path
        values.require_phrase(confirm, more or [], "UPDATE ALLOWLIST", "allowlist", action, named)
        preferences.change_allowlist(path, allowed=action == "add")
    show(preferences.allowlist(), as_text)


@app.command(rich_help_panel=SETTINGS)
def headless(switch: Annotated[Literal["on", "off"] | None, typer.Argument(case_sensitive=False)] = None) -> None:
    """Show or choose whether scripted runs, such as `claude -p`, count as evidence. By default they do not."""
    from self_evolve.workflows import preferences

    if switch:
        preferences.set_headless_counted(counted=switch == "on")
    counted = preferences.current_settings().count_headless
    show({"headless": counted}, lambda _: say(f"Headless runs {'' if counted else 'do not '}count as evidence."))


@app.command(rich_help_panel=SETTINGS)
def consent(
    permission: Annotated[str, typer.Argument(metavar="observations|excerpts|cross-repo")],
    switch: Annotated[Literal["on", "off"] | None, typer.Argument(case_sensitive=False)] = None,
) -> None:
    """Restore or revoke a permission. Revoking deletes what it covered and turns automation Off."""
    from self_evolve.cli.removed import give_guidance
    from self_evolve.control.settings import PERMISSIONS
    from self_evolve.workflows.switches import set_permission

    if permission == "passive":
        return give_guidance("consent passive")
    if permission not in PERMISSIONS or switch is None:
        usage = f"self-evolve consent {'|'.join(PERMISSIONS)} on|off"
        raise Problem("INVALID_FLAG", "Name one of the three permissions, then on or off.", usage)
    set_permission(permission, granted=switch == "on")
    restored = "is granted. That does not turn automatic recommendations On."
    revoked = "is revoked, and what it covered is deleted. Apply is blocked until you restore it."
    return show_change(f"The {permission} permission {restored if switch == 'on' else revoked}")
