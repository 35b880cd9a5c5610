"""Notices a clock that has jumped, by comparing it with how long the machine has been running."""

import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

SLACK = 5
"""The seconds by which two clocks may differ and still agree."""
SETTLING = 3600
"""The seconds for which a clock must run on after a jump before it is believed."""
EARLIEST = 1_767_225_600
"""The start of 2026. This program is newer, so a clock that shows less is behind."""


JumpKind = Literal["was-ahead", "was-behind", "back", "forward"]


class Reading(Struct, frozen=True):
    wall: float
    uptime: float = 0
    boot: str = ""
    """The id of the machine's current start, or "" where it is not known."""

    def seconds_since(self, earlier: "Reading") -> float:
        """Returns the least time that can have passed. Within one start of the machine it is exact."""
        if not earlier.uptime:
            return 0
        restarted = self.boot != earlier.boot or self.uptime < earlier.uptime
        return self.uptime if restarted else self.uptime - earlier.uptime


class Jump(Struct, frozen=True):
    """A change of clocks. `start`, `noticed` and `end` are times by the old one."""

    kind: JumpKind
    """The first two say that the old clock was wrong. With the others, either may be."""
    start: float
    """The earliest time at which the old clock can have come into use."""
    noticed: float
    """The time of the first command that saw it."""
    end: float
    by: float
    is_exact: bool
    """Whether the machine has kept running, so that no part of `by` is time for which it was shut down."""
    was_brief: bool


class Clock(Struct, frozen=True):
    seen: Reading
    steady: float
    """The time at `seen`, counted on from the last clock that was believed. It does not go back."""
    start: float
    noticed: float
    """Like `start`, as in `Jump`, for the clock that is in use."""

    @staticmethod
    def first(reading: Reading) -> "Clock":
        return Clock(reading, reading.wall, reading.wall, reading.wall)

    @property
    def earliest(self) -> float:
        """The time that has surely come. Nothing is deleted by a later one."""
        return min(self.seen.wall, self.steady)

    @property
    def latest(self) -> float:
        """The latest that the time can be."""
        return max(self.seen.wall, self.steady)

    @property
    def lag(self) -> float:
        return self.latest - self.seen.wall

    @property
    def is_settled(self) -> bool:
        return self.seen.wall - self.noticed >= SETTLING

    def at(self, now: Reading) -> tuple["Clock", Jump | None]:
        """Returns the clock as of that reading, and the jump since the last one."""
        passed = now.seconds_since(self.seen)
        expected, steady = self.seen.wall + passed, self.steady + passed
        by, jump, start, noticed = now.wall - expected, None, self.start, self.noticed
        if abs(by) > SLACK:
            is_exact = bool(now.boot) and now.boot == self.seen.boot
            kind: JumpKind = "forward" if by > 0 else "back"
            if by < 0 and now.wall >= steady - SLACK:
                kind = "was-ahead"
            elif by > 0 and expected + SLACK < steady <= now.wall + SLACK:
                kind = "was-behind"
            elif expected < EARLIEST <= now.wall and is_exact:
                kind, steady = "was-behind", max(steady, now.wall)
            elif by >= SETTLING:
                steady = max(steady, expected)  # A second clock says that it is at least that late.
            jump = Jump(kind, start, noticed, expected, by, is_exact, not self.is_settled)
            start, noticed = now.wall - passed, now.wall
        if abs(now.wall - steady) <= SLACK or (now.wall > steady and now.wall - noticed >= SETTLING):
            steady = now.wall
        return Clock(now, steady, start, noticed), jump


def read() -> Reading:
    try:
        uptime = float(Path("/proc/uptime").read_bytes().split()[0])
        return Reading(time.time(), uptime, Path("/proc/sys/kernel/random/boot_id").read_bytes().decode().strip())
    except (OSError, ValueError, IndexError):
        return Reading(time.time(), time.monotonic())


def current(stored: Clock | None) -> Clock:
    return stored.at(read())[0] if stored else Clock.first(read())
