"""Turns the spec that a person chose into a model."""

import shutil

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, model_class
from self_evolve.models.base import Model


def open_model(spec: str) -> Model | None:
    """The model that `spec` names, or None for `offline`. Starts no process and makes no request.

    A worker from which its host hides the provider's key also gets None: it reads offline rather than fail each time.
    """
    spec = spec.strip()
    kind, colon, rest = (part.strip() for part in spec.partition(":"))
    if spec == "offline":
        return None
    if kind == "command":
        from self_evolve.models.command import CommandModel

        if not rest:
            raise _bad_spec("`command:` needs a command after the colon.")
        return CommandModel(rest)
    if kind.lower() in ("http", "https"):
        from self_evolve.models.endpoint import EndpointModel

        try:
            return EndpointModel(spec)
        except ValueError as error:
            raise _bad_spec(f"The endpoint's URL cannot be used: {error}.") from None
    if kind in HOSTS:
        if colon and (not rest or rest.startswith("-")):
            raise _bad_spec(f"`{kind}:` needs a model's name after the colon.")
        if kind == "copilot" and _provider_is_hidden():
            return None
        return model_class(kind)(rest or None)
    # Not quoted: a key pasted in the wrong place would end up in logs.
    raise _bad_spec("That is not a model that self-evolve knows.")


def logged_in_hosts() -> list[str]:
    """The hosts that are installed and show signs of a login. Only a call can tell whether it still works."""
    return [host for host in hosts_with("model") if shutil.which(host) and model_class(host)(None).seems_logged_in()]


def remember_provider(spec: str | None) -> None:
    """Keeps what a worker needs to reach this model and will not find in its environment. Forgets any other's."""
    from self_evolve.hosts.copilot import provider

    provider.remember(provider.in_environment() if (spec or "").partition(":")[0].strip() == "copilot" else {})


def forget_provider_key() -> None:
    """The first release kept it."""
    from self_evolve.hosts.copilot import provider

    provider.remember(provider.remembered())


def provider_advice() -> str | None:
    """What the person has to do before automatic work can use the model."""
    from self_evolve.hosts.copilot import provider

    if not (lacking := provider.out_of_reach()):
        return None
    return (
        f"Copilot hides {', '.join(lacking)} from its hooks, and self-evolve stores no key. So the automatic work that "
        f"Copilot starts reads offline, and `learn` uses the model. To change that: {provider.how_to_pass(lacking)}"
    )


def _provider_is_hidden() -> bool:
    from self_evolve.hosts.copilot import provider

    return provider.is_hidden_from_us()


def _bad_spec(message: str) -> Problem:
    return Problem(
        "INVALID_FLAG",
        message,
        f"Use offline, a host ({', '.join(hosts_with('model'))}), HOST:MODEL, command:CMD or an endpoint's URL#MODEL.",
    )
