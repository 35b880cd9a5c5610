"""The person's own provider. Copilot hides its variables from hooks, so a worker would otherwise call GitHub."""

import os

import msgspec

from self_evolve.hosts.plugins import replace_file
from self_evolve.skills.reading import text_or_nothing
from self_evolve.store.folder import provider_path


def in_environment() -> dict[str, str]:
    prefixes = ("COPILOT_PROVIDER_", "COPILOT_OFFLINE", "COPILOT_MODEL")
    found = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    return found if found.get("COPILOT_PROVIDER_BASE_URL") or found.get("COPILOT_OFFLINE") else {}


def remember(variables: dict[str, str]) -> None:
    if variables:
        replace_file(provider_path(), msgspec.json.encode(variables))
    else:
        provider_path().unlink(missing_ok=True)


def missing_variables() -> dict[str, str]:
    """Those that were remembered, unless the environment names a provider itself."""
    if in_environment():
        return {}
    remembered = msgspec.json.decode(text_or_nothing(provider_path()) or "{}", type=dict[str, str])
    return {name: value for name, value in remembered.items() if name not in os.environ}
