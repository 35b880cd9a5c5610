"""The optional `provider` module of a host that hides its provider's variables from hooks.

A worker that a hook starts would otherwise call the wrong provider. So the variables are stored, without their secrets.
"""

from typing import Protocol


class Provider(Protocol):
    def store(self) -> None:
        """Stores the provider that this environment names in `provider_path()`, or deletes that file."""

    def erase_stored_key(self) -> None:
        """Takes any secret out of the stored provider. The first release kept the key."""

    def is_unreachable(self) -> bool:
        """Whether this process runs under the host's hook, and lacks a variable that the provider needs."""

    def advice(self) -> str | None:
        """Returns what the person has to do before automatic work can use the provider, if anything."""
