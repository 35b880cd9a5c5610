"""Runs a guard over the person's past sessions, with the matcher that the hook uses."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from self_evolve.guards.match import edits_files
from self_evolve.guards.places import main_worktree_of, top_of
from self_evolve.guards.reactions import TURNS_HEARD, Reaction, reaction_to
from self_evolve.guards.rules import Guard
from self_evolve.guards.shell_line import Line
from self_evolve.history.calls import Action
from self_evolve.text.excerpts import cleaned, cleaned_part
from self_evolve.text.sentences import counted, one_line
from self_evolve.text.times import iso

_MOST_EXAMPLES = 5
_NESTED_WORKTREE = re.compile(r"^(?:\.claude/worktrees|\.worktrees)/[^/]+/")
_NO_LINE = Line("")


class Example(Struct, frozen=True):
    call: str
    host: str
    at: str
    reaction: Reaction
    remark: str
    """The reaction in words, with the person's sentence that shows it."""


class Backtest(Struct, frozen=True):
    calls: int
    """Those that the guard would have stopped."""
    sessions: int
    objected: int
    asked: int
    failed: int
    """The calls that failed anyway."""
    sessions_read: int
    examples: tuple[Example, ...] = ()

    @property
    def stops_wanted_work(self) -> bool:
        return 2 * self.asked > self.calls

    @property
    def summary(self) -> str:
        if not self.sessions_read:
            return "No session of this project has been read, so there was nothing to try it on."
        read = counted(self.sessions_read, "session")
        if not self.calls:
            return f"It would have stopped no call in {read}."
        failed = f" {self.failed:,} failed anyway." if self.failed else ""
        return (
            f"It would have stopped {counted(self.calls, 'call')}, in {self.sessions:,} of {read}. "
            f"You then objected to {self.objected:,}, and had asked for {self.asked:,}.{failed}"
        )


class _Stop(Struct, frozen=True):
    session: int
    action: Action
    what: str
    reaction: Reaction
    quote: str


class PastWork:
    """A project's sessions. Each command is parsed once, however many guards are tried."""

    def __init__(self, sessions: Sequence[Sequence[Action]], root: str) -> None:
        self.sessions, self._root = sessions, root
        self.line = cache(Line)
        self._top, self._main_worktree = cache(top_of), cache(main_worktree_of)

    def backtest(self, guard: Guard) -> Backtest:
        stops = [stop for number in range(len(self.sessions)) for stop in self._stops(guard, number)]
        reactions = [stop.reaction for stop in stops]
        return Backtest(
            calls=len(stops),
            sessions=len({stop.session for stop in stops}),
            objected=reactions.count("objected"),
            asked=reactions.count("asked"),
            failed=sum(stop.action.outcome == "failed" for stop in stops),
            sessions_read=len(self.sessions),
            examples=tuple(map(_example, _most_telling(stops))),
        )

    def path_in_project(self, edit: Action) -> str:
        """Returns the edited path from the top of its checkout, which may be gone, or "" for a file elsewhere."""
        path = os.path.normpath(os.path.join(edit.folder, edit.text))  # noqa: PTH118
        own = self._top(edit.folder)
        for top in (own, self._root) if self._main_worktree(own) != own else (self._root, own):
            if path.startswith(top + os.sep):
                return _NESTED_WORKTREE.sub("", path[len(top) + 1 :].replace(os.sep, "/"))
        return ""

    def _stops(self, guard: Guard, number: int) -> Iterator[_Stop]:
        pattern, session, request, has_passed = guard.pattern, self.sessions[number], "", False
        for at, action in enumerate(session):
            if action.kind == "turn":
                request = action.text
                continue
            line = self.line(action.text) if action.kind == "command" and not guard.path else _NO_LINE
            paths = [*filter(None, [self.path_in_project(action)])] if action.kind == "edit" else []
            if what := pattern.stops(line, paths, has_passed.__bool__):
                replies = [later.text for later in session[at:] if later.kind == "turn"][:TURNS_HEARD]
                reaction, quote = reaction_to(guard, what, request, replies)
                if action.outcome == "denied" and reaction != "objected":
                    reaction, quote = "objected", ""
                yield _Stop(number, action, what, reaction, quote)
            if guard.needs:
                has_passed &= not (paths or edits_files(line))
                has_passed |= action.outcome == "ok" and pattern.is_met_by(line)


def _most_telling(stops: Sequence[_Stop]) -> list[_Stop]:
    """Returns the latest of each reaction in turn, so that the wanted calls are shown too. No two read alike."""
    distinct = {(stop.what, stop.reaction, stop.quote): stop for stop in stops}.values()
    latest = sorted(distinct, key=lambda stop: stop.action.at, reverse=True)
    groups = [[stop for stop in latest if stop.reaction == one] for one in ("objected", "asked", "")]
    return [group[n] for n in range(_MOST_EXAMPLES) for group in groups if n < len(group)][:_MOST_EXAMPLES]


def _example(stop: _Stop) -> Example:
    call, quote = one_line(cleaned_part(stop.what, stop.action.text), 140), one_line(cleaned(stop.quote), 200)
    said = {
        "objected": f'You then said: "{quote}"' if quote else "You refused it.",
        "asked": f'You had said: "{quote}"',
    }
    return Example(call, stop.action.host, iso(int(stop.action.at)), stop.reaction, said.get(stop.reaction, ""))
