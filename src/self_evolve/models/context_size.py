"""Asks a server how many tokens of context it gives a model. The OpenAI API has no field for that, so each differs."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

Fetch = Callable[[str, dict[str, str] | None, float], Awaitable[object]]
"""Takes a path under the server's root, a body to post or None, and a timeout. Returns the JSON reply, or None."""

ASKING_SECONDS = 5
LOADING_SECONDS = 120
SMALLEST_CONTEXT = 256
OLLAMA_DEFAULT = 4096
"""Ollama's context with under 24 GiB of video memory. It is larger with more."""

_LISTED_AS = (
    ("max_model_len",),
    ("context_length",),
    ("top_provider", "context_length"),
    ("context_window",),
    ("max_context_length",),
    ("meta", "n_ctx"),
)
_NUM_CTX = re.compile(r"^num_ctx\s+(\d{1,9})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class ContextSize:
    tokens: int
    is_assumed: bool = False
    """Whether this is only the server's usual default, so that the size in force may be any other."""


def listed_size(listing: object, model: str) -> ContextSize | None:
    """Returns the size in a reply to `/v1/models`, as vLLM, OpenRouter and newer releases of llama.cpp give it."""
    entry = _entry(listing, "data", "id", model)
    sizes = [tokens for keys in _LISTED_AS if (tokens := _tokens_at(entry, *keys))]
    return ContextSize(min(sizes)) if sizes else None


async def served_size(fetch: Fetch, model: str) -> ContextSize | None:
    """Asks the API that Ollama, llama.cpp or LM Studio has beside the OpenAI one. No request holds a prompt."""
    if isinstance(_at(await fetch("/api/ps", None, ASKING_SECONDS), "models"), list):
        return await _ollama_size(fetch, model)
    properties = await fetch(f"/props?model={quote(model, safe='')}", None, ASKING_SECONDS)
    if tokens := _tokens_at(properties, "default_generation_settings", "n_ctx"):
        return ContextSize(tokens)
    loaded = _entry(await fetch("/api/v0/models", None, ASKING_SECONDS), "data", "id", model)
    return ContextSize(tokens) if (tokens := _tokens_at(loaded, "loaded_context_length")) else None


async def _ollama_size(fetch: Fetch, model: str) -> ContextSize:
    """Loads the model as our first call would, by a request to generate with no prompt, and returns its context.

    Only a loaded model shows its context, and another program may have loaded it with a size that we will not get.
    """
    shown = await fetch("/api/show", {"model": model}, ASKING_SECONDS)
    trained = _tokens_at(shown, "model_info", f"{_at(shown, 'model_info', 'general.architecture')}.context_length")
    if trained and _at(shown, "remote_host"):
        return ContextSize(trained)
    if await fetch("/api/generate", {"model": model}, LOADING_SECONDS) is not None:
        running = await fetch("/api/ps", None, ASKING_SECONDS)
        loaded = _entry(running, "models", "name", model) or _entry(running, "models", "name", f"{model}:latest")
        if tokens := _tokens_at(loaded, "context_length"):
            return ContextSize(tokens)
    own = _NUM_CTX.search(str(_at(shown, "parameters")))
    tokens = (own and int(own[1])) or OLLAMA_DEFAULT
    return ContextSize(min(tokens, trained or tokens), is_assumed=not own)


def _entry(reply: object, key: str, name_key: str, name: str) -> object:
    entries = _at(reply, key)
    if not isinstance(entries, list):
        return None
    return next((entry for entry in entries if str(_at(entry, name_key)).casefold() == name.casefold()), None)


def _tokens_at(value: object, *keys: str) -> int | None:
    tokens = _at(value, *keys)
    return tokens if isinstance(tokens, int) and tokens >= SMALLEST_CONTEXT else None


def _at(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
