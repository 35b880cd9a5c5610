"""Stores the variables of the person's own provider. Copilot hides them from hooks, so a worker would call GitHub.

Of a variable that may be secret, only the name is kept. A worker takes its value from the same name with `SELF_EVOLVE_`
in front, which Copilot lets through.
"""

import os
import re
from collections.abc import Mapping

import msgspec

from self_evolve.errors import Problem
from self_evolve.skills.reading import text_or_nothing
from self_evolve.store.folder import provider_path
from self_evolve.store.saving import replace_file

_PASSED_AS = "SELF_EVOLVE_"
_NEVER_SECRET = re.compile(
    r"COPILOT_(OFFLINE|MODEL|PROVIDER_(BASE_URL|TYPE|API_KEY_COMMAND|WIRE_API|TRANSPORT|AZURE_API_VERSION|MODEL_ID"
    r"|WIRE_MODEL|MAX_(PROMPT|OUTPUT)_TOKENS))"
)


def store() -> None:
    _write(_in_environment())


def erase_stored_key() -> None:
    _write(_stored())


def is_unreachable() -> bool:
    return "COPILOT_PLUGIN_ROOT" in os.environ and not _in_environment() and bool(_lacking())


def advice() -> str | None:
    if not (lacking := _lacking()):
        return None
    return (
        f"Copilot hides {', '.join(lacking)} from its hooks, and self-evolve stores no key. So the automatic work that "
        f"Copilot starts reads offline, and `learn` uses the model. To change that: {_how_to_pass(lacking)}"
    )


def missing_variables() -> dict[str, str]:
    """Returns the stored variables to add to the environment, unless it names a provider itself."""
    if _in_environment():
        return {}
    missing = {name: value for name, value in _for_a_worker().items() if name not in os.environ}
    if lacking := [name for name, value in missing.items() if not value]:
        message = f"Copilot's provider needs {', '.join(lacking)}, which is not set here."
        raise Problem("MODEL_AUTH", message, _how_to_pass(lacking), consequence="Nothing was sent.")
    return missing


def _in_environment() -> dict[str, str]:
    prefixes = ("COPILOT_PROVIDER_", "COPILOT_OFFLINE", "COPILOT_MODEL")
    found = {name: value for name, value in os.environ.items() if name.startswith(prefixes) and value}
    return found if found.get("COPILOT_PROVIDER_BASE_URL") or found.get("COPILOT_OFFLINE") else {}


def _write(variables: Mapping[str, str]) -> None:
    kept = {name: value if _is_public(name, value) else "" for name, value in variables.items()}
    if kept:
        replace_file(provider_path(), msgspec.json.encode(kept))
    else:
        provider_path().unlink(missing_ok=True)


def _stored() -> dict[str, str]:
    """Returns the stored variables. The value of a secret one is empty."""
    if not provider_path().exists():
        return {}
    try:
        return msgspec.json.decode(text_or_nothing(provider_path()), type=dict[str, str])
    except msgspec.DecodeError:
        message = f"{provider_path()} is damaged, so Copilot's provider is unknown."
        raise Problem("MODEL_FAILED", message, "self-evolve model copilot", consequence="Nothing was sent.") from None


def _lacking() -> list[str]:
    """Returns the variables that a worker needs and this environment does not pass to it."""
    return [name for name, value in _for_a_worker().items() if not value]


def _how_to_pass(names: list[str]) -> str:
    return f"Export the same value as {', '.join(_PASSED_AS + name for name in names)} wherever you start your agents."


def _for_a_worker() -> dict[str, str]:
    return {name: value or os.environ.get(_PASSED_AS + name, "") for name, value in _stored().items()}


def _is_public(name: str, value: str) -> bool:
    from self_evolve.text.scrub import holds_key

    return bool(_NEVER_SECRET.fullmatch(name)) and not holds_key(value)
