"""What each host's `hook` module provides. The hook itself does not load this file."""

from typing import Protocol

from self_evolve.hosts.common.hook.call import Call


class ToolHook(Protocol):
    def call_in(self, payload: dict[str, object]) -> Call:
        """Returns the call that a hook's input is about, before or after it has run."""

    def refusal(self, reason: str) -> dict[str, object]:
        """Returns what the hook prints to stop the call. There is no answer that allows one."""

    def has_succeeded(self, payload: dict[str, object], handle: str) -> bool:
        """Whether an earlier command of this session, named by its `Call.handle`, has ended well by now."""
