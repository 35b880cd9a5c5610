"""What every model backend offers."""

from typing import Literal, Protocol

Tier = Literal["cheap", "gate", "strong"]


class Model(Protocol):
    @property
    def destination(self) -> str:
        """Who receives the prompts, worded to follow "Excerpts will go to"."""

    def complete(self, prompt: str, *, tier: Tier, timeout: float) -> str:
        """The answer to one prompt, with no tools. Raises `Problem` if there is none within `timeout` seconds."""
