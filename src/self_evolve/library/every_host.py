"""Chooses the instruction files that bring one rule to every host in use, and to each only once."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations
from pathlib import Path

from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from self_evolve.library.loaded import LoadedFiles, is_user_level, pointed_to, resolved
from self_evolve.library.places import Places
from self_evolve.library.rules import Quoted, lines_saying
from self_evolve.library.targets import Targets, no_file_is_read
from self_evolve.skills.reading import existing, read
from self_evolve.text.sentences import listed

Add = Callable[[bytes], bytes]


class Addition(Struct, frozen=True):
    """One way to bring the rule to some hosts."""

    paths: tuple[Path, ...]
    """A real file, or several that are copies of each other, and stay so."""
    original: bytes | None
    content: bytes
    times: Counter[str]
    """How often each host then gets the rule from it."""
    link: Path | None = None
    """A new link to the file, under the name that another host looks for."""


class Placement(Struct, frozen=True):
    additions: tuple[Addition, ...]
    notes: list[str]
    """Which hosts do not get the rule exactly once, and why."""


class EveryHost:
    def __init__(self, loaded: LoadedFiles, places: Places, hosts: Sequence[str]) -> None:
        self.hosts = hosts
        self._loaded, self._places = loaded, places
        self._targets = Targets(loaded, places, hosts)

    def texts(self, host: str) -> dict[Path, str]:
        """Returns what the host loads, without the notes that it keeps for itself and may drop."""
        memory = self._loaded.memory([host])
        texts = self._loaded.texts([host]) | self._loaded.inherited(host)
        return {resolved(path): text for path, text in texts.items() if path not in memory and self._times(path, host)}

    @cached_property
    def all_texts(self) -> dict[Path, str]:
        return {path: text for host in self.hosts for path, text in self.texts(host).items()}

    def having(self, rule: str) -> dict[str, list[Quoted]]:
        """Returns, for each host that gets the rule already, the lines that say it."""
        found = {host: list(lines_saying(rule, self.texts(host))) for host in self.hosts}
        return {host: lines for host, lines in found.items() if lines}

    def place(self, rule: str, add: Add, *, personal: bool, user_level: bool = True) -> Placement:
        """Returns the fewest additions that reach the most hosts once. Raises if none reaches a further host.

        Without `user_level`, a personal rule stays out of the files that are read in all projects.
        """
        having, obstacles = self.having(rule), list[tuple[Path, Problem]]()
        if len(having) == len(self.hosts):
            raise Problem("CANNOT_EDIT", "Every host in use has this rule already.", "self-evolve doctor")
        holders = {Path(line.path) for lines in having.values() for line in lines}
        choices = []
        for copies in self._candidates(personal=personal, user_level=user_level):
            try:
                choices.append(self._addition(copies, add, holders))
            except Problem as problem:
                obstacles.append((copies[0], problem))
        choices += [] if personal else [link for one in choices for link in self._with_link(one)]
        options = chain.from_iterable(combinations(choices, size) for size in range(1, len(self.hosts) + 1))
        distinct = (some for some in options if len({one.paths for one in some}) == len(some))
        best = min(distinct, key=lambda some: self._cost(some, Counter(list(having))), default=())
        times = sum((one.times for one in best), Counter(list(having)))
        why = {
            host: next((problem for path, problem in obstacles if self._times(path, host)), None)
            for host in self.hosts
            if not times[host]
        }
        if len(why) + len(having) == len(self.hosts):
            raise next(filter(None, why.values()), None) or (no_file_is_read() if user_level else _no_personal_file())
        notes = [
            f"{HOSTS[host]} will not see this rule. {one.cause if one else ''}".strip() for host, one in why.items()
        ]
        if twice := [HOSTS[host] for host in self.hosts if times[host] > 1]:
            notes.append(f"{listed(twice)} will get it twice, through the files that the other hosts need.")
        return Placement(best, notes)

    def _cost(self, additions: Sequence[Addition], already: Counter[str]) -> tuple[int, ...]:
        times = sum((one.times for one in additions), already)
        return (
            sum(not times[host] for host in self.hosts),
            sum(times[host] > 1 for host in self.hosts),
            sum(one.times.total() for one in additions if self._loaded.project and is_user_level(one.paths[0])),
            sum(one.original is None or bool(one.link) for one in additions),
            sum(bool(one.link) for one in additions),
            len(additions),
        )

    def _candidates(self, *, personal: bool, user_level: bool) -> list[list[Path]]:
        """Returns the files that could take the rule, the usual ones first. Equal copies go together."""
        project = self._places.project_folder()
        own = self._targets.personal(self.hosts) if personal else []
        place = None if personal else project
        firsts = [file for host in self.hosts for file in self._loaded.listed(host, place, None)[:1]]
        spare = [self._loaded.loading(host, place).spare for host in self.hosts]
        usual = [file for file in (*map(pointed_to, firsts), *firsts, *spare) if file]
        shared = [file for file in usual if not self._targets.is_personal(file)] if place or user_level else []
        groups: dict[bytes | Path, dict[Path, Path]] = {}
        for path in (*own, *shared):
            groups.setdefault(self._loaded.bytes_of(path) or resolved(path), {}).setdefault(resolved(path), path)
        return [list(group.values()) for group in groups.values()]

    def _addition(self, copies: list[Path], add: Add, holders: set[Path]) -> Addition:
        for path in copies:
            self._targets.require_lasting(path)
        paths = tuple(self._places.real(path, user_level=is_user_level(path)) for path in copies)
        original = read(paths[0])
        if original is not None and paths[0] in holders:
            return Addition(paths, original, original, Counter())
        content = add(original or b"")
        for path in paths:
            self._targets.require_within_limits(path, original or b"", content)
        # A host that reads two equal files gives its model one of them.
        times = Counter({host: max(self._times(path, host) for path in copies) for host in self.hosts})
        return Addition(paths, original, content, times)

    def _with_link(self, addition: Addition) -> Iterator[Addition]:
        """Yields the addition with a link for a host that has no file. Unlike a new file, a link hides nothing."""
        project, target = self._loaded.project, addition.paths[0]
        for host in self.hosts if project and addition.original is not None else ():
            limit = layout(host).instruction_limit(project)
            for link in self._loaded.listed(host, project, None)[:1]:
                hidden = {resolved(path) for one in self.hosts for path in self._loaded.hidden_by(link, one)}
                is_free = resolved(link.parent) == target.parent and not os.path.lexists(link) and hidden <= {target}
                if is_free and (limit is None or len(addition.content) <= limit):
                    gained = Counter(one for one in self.hosts if self._times(link, one) > self._times(target, one))
                    times = addition.times + gained
                    yield Addition(addition.paths, addition.original, addition.content, times, resolved(link))

    def _times(self, path: Path, host: str) -> int:
        """Returns how often the host gives its model the file, now or once it has been created."""
        new, real = None if existing(path) else path, resolved(path)
        files = [file for place in self._loaded.places for file in self._loaded.listed(host, place, new)]
        again = [file for place in self._loaded.places for file in self._loaded.loading(host, place).repeated]
        is_read = real in map(resolved, [*files, *self._loaded.inherited(host)])
        return is_read + sum(resolved(file) == real for file in again)


def _no_personal_file() -> Problem:
    message = "Your hosts have no personal file for one project, and the rule names a path or a project."
    return Problem("NO_PLACE", message, "Word it without that, or leave out --personal.")
