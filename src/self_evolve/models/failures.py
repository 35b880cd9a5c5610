"""The ways a model call fails, worded once for every backend."""

import math
import os
import re

from self_evolve.errors import Problem
from self_evolve.models.base import PROMPT_TOO_LONG
from self_evolve.text.scrub import SECRET, without_key
from self_evolve.text.sentences import counted
from self_evolve.text.visible import without_controls

_CHOOSE_ANOTHER = "choose another model with `self-evolve model SPEC`"
_LONGEST_QUOTE = 240
_LONGEST_COMPLAINT = 8000
_SHORTEST_ECHO = 20
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class NoUsableAnswer(Problem):
    """A call that failed for `reason`, which is a clause that another message can quote."""

    def __init__(self, name: str, reason: str, *, retryable: bool = True) -> None:
        super().__init__(
            "MODEL_FAILED",
            f"No usable answer came from {name}: {reason.rstrip('.')}.",
            f"Check that it works on its own and run this again, or {_CHOOSE_ANOTHER}.",
            retryable=retryable,
        )
        self.reason = reason


def timed_out(name: str, timeout: float) -> Problem:
    return Problem(
        "MODEL_TIMEOUT",
        f"No answer came from {name} within {timeout:g} seconds, so the call was stopped.",
        f"Check the connection and run this again, or {_CHOOSE_ANOTHER}.",
        retryable=True,
    )


def not_found(name: str, cause: str | None) -> Problem:
    return Problem(
        "AGENT_NOT_FOUND",
        f"Could not start {name}: {cause}.",
        f"Install it and put it on PATH, or {_CHOOSE_ANOTHER}.",
        consequence="Nothing was sent.",
    )


def not_logged_in(name: str, how_to_log_in: str) -> Problem:
    return Problem(
        "MODEL_AUTH",
        f"The call to {name} was refused: the login or key is missing, expired or not allowed to use this model.",
        f"{how_to_log_in}, then run this again.",
    )


def rate_limited(name: str) -> Problem:
    return Problem(
        "MODEL_RATE_LIMIT",
        f"The call to {name} was refused: a rate limit or quota has been reached.",
        f"Wait and run this again, or {_CHOOSE_ANOTHER}.",
        retryable=True,
    )


def asked_to_wait(name: str, status: int, seconds: float) -> Problem:
    wait = counted(math.ceil(seconds), "second") if seconds < 120 else counted(math.ceil(seconds / 60), "minute")
    cause = "a rate limit or quota has been reached" if status == 429 else "it is unavailable for now"
    return Problem(
        "MODEL_RATE_LIMIT" if status == 429 else "MODEL_FAILED",
        f"The call to {name} was refused: {cause}, and it asks for a wait of {wait}.",
        f"Run this again after that, or {_CHOOSE_ANOTHER}.",
        retryable=True,
    )


def too_long(name: str, characters: int, context: int | None, cause: str) -> Problem:
    size = f", whose context is {context:,} tokens" if context else ""
    return Problem(
        PROMPT_TOO_LONG,
        f"A prompt of {characters:,} characters is too long for {name}{size}: {cause}.",
        "Start the server with a larger context (Ollama: OLLAMA_CONTEXT_LENGTH=32768, llama.cpp: --ctx-size 32768), "
        f"or {_CHOOSE_ANOTHER}.",
    )


def used_tool(name: str) -> Problem:
    return NoUsableAnswer(name, "the model tried to use a tool, so its answer was discarded")


def from_status(name: str, status: int | None, cause: str, how_to_log_in: str) -> Problem:
    """Returns the problem that a provider's HTTP status stands for. Without a status, it is retryable."""
    if status in (401, 403):
        return not_logged_in(name, how_to_log_in)
    if status in (402, 429):
        return rate_limited(name)
    return NoUsableAnswer(name, cause, retryable=status is None or status == 408 or status >= 500)


def with_quote(cause: str, complaint: str, prompt: str) -> str:
    """Returns `cause` and the end of another program's complaint, without keys or lines that echo the prompt."""
    plain = without_keys(without_controls(complaint[-_LONGEST_COMPLAINT:]))
    lines = (" ".join(line.split())[:_LONGEST_QUOTE] for line in plain.splitlines()[-20:])
    spaced_prompt = " ".join(without_keys(prompt).split())
    own_words = [line for line in lines if line and not _echoes(line, spaced_prompt)]
    quote = " ".join(own_words[-3:])[-_LONGEST_QUOTE:].rstrip(".")
    return f"{cause} ({quote})" if quote else cause


def without_keys(text: str) -> str:
    """Hides the secrets in our environment and whatever looks like one: a provider may quote the key it refused."""
    for variable, value in os.environ.items():
        if _SECRET_NAME.search(variable) and len(value) >= 6 and not value.isdigit():
            text = text.replace(value, SECRET)
    return without_key(text)


def _echoes(line: str, prompt: str) -> bool:
    width = min(len(line), len(prompt), _SHORTEST_ECHO)
    return width > 0 and any(line[start : start + width] in prompt for start in range(len(line) - width + 1))
