"""The protocol of a model backend."""

from typing import Literal, Protocol

Tier = Literal["cheap", "gate", "strong"]
EFFORTS = ("low", "medium", "high", "max")
MAX_OUTPUT_BYTES = 16 * 2**20
PROMPT_TOO_LONG = "PROMPT_TOO_LONG"
"""The code of the problem that a shorter prompt would not have."""


class Model(Protocol):
    @property
    def destination(self) -> str:
        """The recipient of the prompts, worded to follow "Excerpts will go to"."""

    def prompt_room(self) -> int | None:
        """Returns the most characters of prompt that safely fit beside the answer, or None if no limit is known.

        It is smaller after `complete` has raised `PROMPT_TOO_LONG`, so ask again for each prompt.
        """

    def complete(
        self, prompt: str, *, tier: Tier, timeout: float, model: str | None = None, effort: str | None = None
    ) -> str:
        """Returns the answer to one prompt, with no tools. Raises `Problem` if none comes within `timeout` seconds.

        `model` takes the place of the one that would serve the tier. `effort` is one of `EFFORTS`.
        """
