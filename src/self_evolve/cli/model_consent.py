"""Says whose excerpts go to which provider, and asks where there is a person to ask."""

from collections.abc import Collection

from self_evolve.cli.output import at_terminal, say
from self_evolve.hosts.models import provider_advice
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import agent_shell_variable
from self_evolve.workflows import consent, preferences
from self_evolve.workflows.learn import Estimate


def disclose(destination: str) -> None:
    say(consent.disclosure(destination), aside=True)


def print_provider_advice() -> None:
    if advice := provider_advice():
        say(advice, aside=True)


def offer_a_model(among: Collection[str] = HOSTS) -> None:
    choice = preferences.model_choice()
    hosts = [host for host in choice.logged_in_hosts if host in among]
    if choice.chosen or not hosts or agent_shell_variable():
        return
    say(consent.WHY_A_MODEL)
    for host in hosts:
        disclose(preferences.destination_of(host) or host)
        if _confirm(f"Use {HOSTS[host]} as the model?", default=False):
            preferences.choose_model(host)
            print_provider_advice()
            return
    preferences.choose_model("offline")
    say("Reading offline. `self-evolve model` changes that at any time.")


def agrees(estimate: Estimate) -> bool:
    say(consent.estimate_in_words(estimate), aside=True)
    if not agrees_to_draft():
        return False
    asks = consent.is_large(estimate) and at_terminal()
    return not asks or _confirm("Go on? If not, this run stays offline.", default=True)


def _ask_about_error_lines() -> None:
    say(consent.ERROR_LINES, aside=True)
    if at_terminal() and not agent_shell_variable():
        preferences.answer_about_error_lines(send=_confirm("Send error lines too?", default=False))
    else:
        say("To agree, choose the model again: self-evolve model SPEC", aside=True)


def agrees_to_draft() -> bool:
    """Whether the model may be sent excerpts. Asks about one that SELF_EVOLVE_MODEL names, if there is a terminal."""
    choice = preferences.model_choice()
    if choice.destination is None:
        return True
    if choice.agreed:
        if choice.error_lines == "unasked":
            _ask_about_error_lines()
        return True
    disclose(choice.destination)
    if at_terminal():
        if not _confirm("Send them? If not, this run stays offline.", default=False):
            return False
        preferences.agree_to_current_model()
    elif choice.error_lines == "unasked":
        _ask_about_error_lines()
    return True


def _confirm(question: str, *, default: bool) -> bool:
    """Asks for a yes or a no. Ctrl-C and the end of input interrupt the command, which may run without the parser."""
    import typer

    try:
        return typer.confirm(question, default=default)
    except typer.Abort as error:
        raise KeyboardInterrupt from error
