"""Turns the spec that a person chose into a model."""

import shutil

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, model_class, provider
from self_evolve.models.base import Model
from self_evolve.store.folder import provider_path


def open_model(spec: str) -> Model | None:
    """Returns the model that `spec` names, or None for `offline`. Starts no process and makes no request.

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
        if kind in hosts_with("provider") and provider(kind).is_unreachable():
            return None
        return model_class(kind)(rest or None)
    # Not quoted: a key pasted in the wrong place would end up in logs.
    raise _bad_spec("That is not a model that self-evolve knows.")


def logged_in_hosts() -> list[str]:
    """Returns the hosts that are installed and show signs of a login. Only a call can tell whether it still works."""
    return [host for host in hosts_with("model") if shutil.which(host) and model_class(host)(None).seems_logged_in()]


def remember_provider(spec: str | None) -> None:
    """Stores what a worker needs to reach this model and will not find in its environment. Forgets any other's."""
    if (host := (spec or "").partition(":")[0].strip()) in hosts_with("provider"):
        provider(host).store()
    else:
        provider_path().unlink(missing_ok=True)


def forget_provider_key() -> None:
    """Erases the provider's key, which the first release stored."""
    for host in hosts_with("provider"):
        provider(host).erase_stored_key()


def provider_advice() -> str | None:
    """Returns what the person has to do before automatic work can use the model, if anything."""
    return next(filter(None, (provider(host).advice() for host in hosts_with("provider"))), None)


def _bad_spec(message: str) -> Problem:
    return Problem(
        "INVALID_FLAG",
        message,
        f"Use offline, a host ({', '.join(hosts_with('model'))}), HOST:MODEL, command:CMD or an endpoint's URL#MODEL.",
    )
