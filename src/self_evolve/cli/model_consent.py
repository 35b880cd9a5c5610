"""Says whose excerpts go to which provider, and asks where there is a person to ask."""

from collections.abc import Collection

import typer

from self_evolve.cli.output import at_terminal, say
from self_evolve.hosts.models import provider_advice
from self_evolve.hosts.registry import HOSTS, agent_shell_variable
from self_evolve.text.sentences import counted
from self_evolve.workflows import preferences
from self_evolve.workflows.learn import Estimate

WHAT_IS_SENT = (
    "what you typed to any of your agents, in every project that is not excluded, with the end of the reply before it, "
    "the commands that followed, and your skills and instruction files. Secrets are scrubbed first"
)


def disclosure(destination: str | None) -> str:
    return f"Excerpts will go to {destination}: {WHAT_IS_SENT}." if destination else "Nothing leaves this machine."


def disclose(destination: str) -> None:
    say(disclosure(destination), aside=True)


def tell_of_kept_provider() -> None:
    if advice := provider_advice():
        say(advice, aside=True)


def offer_a_model(among: Collection[str] = HOSTS) -> None:
    choice = preferences.model_choice()
    hosts = [host for host in choice.logged_in_hosts if host in among]
    if choice.chosen or not hosts or agent_shell_variable():
        return
    say("A model finds far more than the offline reader, in any language. It can run on a login that you already have.")
    for host in hosts:
        disclose(preferences.destination_of(host) or host)
        if typer.confirm(f"Use {HOSTS[host]} as the model?", default=False):
            preferences.choose_model(host)
            tell_of_kept_provider()
            return
    preferences.choose_model("offline")
    say("Reading offline. `self-evolve model` changes that at any time.")


def agrees(estimate: Estimate) -> bool:
    limit = "" if estimate.max_calls is None else f" It stops after {counted(estimate.max_calls, 'call')}."
    say(
        f"Estimate: {counted(estimate.reading_calls, 'model call')} to read {counted(estimate.turns, 'typed turn')} in "
        f"{counted(estimate.projects, 'project')}, then 2 to 4 for each lesson that is ready.{limit}",
        aside=True,
    )
    if not agrees_to_draft():
        return False
    is_large = min(estimate.reading_calls, estimate.max_calls or estimate.reading_calls) > 30
    return not (is_large and at_terminal()) or typer.confirm("Go on? If not, this run stays offline.", default=True)


def agrees_to_draft() -> bool:
    """A model that SELF_EVOLVE_MODEL names has not been agreed to yet. Without a terminal, setting it is the choice."""
    choice = preferences.model_choice()
    if choice.agreed or choice.destination is None:
        return True
    disclose(choice.destination)
    if at_terminal():
        if not typer.confirm("Send them? If not, this run stays offline.", default=False):
            return False
        preferences.agree_to_current_model()
    return True
