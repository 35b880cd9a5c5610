"""Tells the expansion of a slash command from typed words. OpenCode stores both in the same way."""

from bisect import bisect_right
from functools import cached_property

from self_evolve.hosts.opencode.log import command_times
from self_evolve.hosts.opencode.records import Message, Session
from self_evolve.hosts.opencode.templates import Template, templates_for, typed_arguments

LONGEST_EXPANSION_MS = 60_000
"""A template may wait for shell commands. A command that failed has no message, and must not claim a later one."""


class Commands:
    def __init__(self, session: Session) -> None:
        self._directory = session.directory
        self._started = command_times(session.id)

    def was_logged(self, message: Message) -> bool:
        """Whether the log has a command just before the message. Ask once for each user message, in order."""
        passed = bisect_right(self._started, message.time.created)
        before, self._started = self._started[:passed], self._started[passed:]
        return bool(before) and message.time.created - before[-1] <= LONGEST_EXPANSION_MS

    def arguments(self, message: Message, words: str) -> str | None:
        """Returns what the person surely typed into a template, or None where `words` match none."""
        return typed_arguments(words, message.time.created / 1000, self._templates)

    @cached_property
    def _templates(self) -> list[Template]:
        return templates_for(self._directory)
