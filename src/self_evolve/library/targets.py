"""Chooses the instruction file for a new rule: one in which it will be read, will last, and hides nothing."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, layout
from self_evolve.library.generated import generated_in
from self_evolve.library.loaded import LoadedFiles, pointed_to, resolved
from self_evolve.library.places import Places
from self_evolve.skills.reading import existing, read, text_or_nothing

_NO_PLACE = "NO_PLACE"
_AS_A_SKILL = "or draft the lesson with `--as skill`."


class Targets:
    """The instruction files that can take a rule. `hosts` are those used in the project."""

    def __init__(self, loaded: LoadedFiles, places: Places, hosts: Sequence[str]) -> None:
        self._places = places
        self._loaded = loaded
        self._hosts = hosts

    def first_with_room(
        self, add: Callable[[bytes], bytes], hosts: Sequence[str], *, personal: bool
    ) -> tuple[Path, bytes | None, bytes]:
        """Returns the best real file that can take the addition, and its bytes before and after. Raises if none can."""
        obstacles = []
        for path, is_user_level_file in self._candidates(hosts, personal=personal):
            try:
                self.require_lasting(path)
                real = self._places.real(path, user_level=is_user_level_file)
                original = read(real)
                content = add(original or b"")
                self.require_within_limits(real, original or b"", content)
            except Problem as problem:
                if problem.code != _NO_PLACE:
                    raise
                obstacles.append(problem)
            else:
                return real, original, content
        raise obstacles[0] if obstacles else no_file_is_read()

    def _candidates(self, hosts: Sequence[str], *, personal: bool) -> Iterator[tuple[Path, bool]]:
        """Yields each file, and whether it was chosen as a user-level one."""
        if personal:
            yield from ((path, False) for path in self.personal(hosts))
        place = None if personal else self._places.project_folder()
        yield from ((path, place is None) for path in self._shared(place, hosts))

    def _shared(self, place: Path | None, hosts: Sequence[str]) -> list[Path]:
        """Returns the usual files of that reach for these hosts, the best first.

        That is the one that most hosts load, one that exists before one that does not, and a mere pointer last.
        """
        firsts = [file for host in hosts for file in self._loaded.of(host, place)[:1] if not self.is_personal(file)]
        found = list(dict.fromkeys(file for first in firsts for file in (pointed_to(first), first) if file))
        return sorted(found, key=lambda path: (bool(pointed_to(path)), -len(self.readers(path)), not existing(path)))

    def personal(self, hosts: Sequence[str]) -> list[Path]:
        """Returns the files in which these hosts read one person's instructions for this project."""
        project = self._loaded.project
        own = (layout(host).personal_file(project) for host in hosts if project)
        return [file for file in own if file and self.readers(file)]

    def is_personal(self, path: Path) -> bool:
        """Returns whether it is one person's file for this project."""
        project = self._loaded.project
        own = (layout(host).personal_file(project) for host in hosts_with("layout") if project)
        return any(file and path in (file, resolved(file)) for file in own)

    def readers(self, path: Path) -> list[str]:
        return [host for host in self._hosts if self._loaded.is_read_by(path, host)]

    def require_lasting(self, path: Path) -> None:
        """Raises if a line added to the file would be overwritten, or if creating the file would hide another."""
        if generated_in(text_or_nothing(path)).is_whole_file:
            message = f"{path} says that a tool generates it, so a line added there would be overwritten."
            raise Problem(_NO_PLACE, message, f"Add the rule to what it is generated from, {_AS_A_SKILL}")
        for host in hosts_with("layout"):
            for hidden in self._loaded.hidden_by(path, host):
                # A teammate may use any host, and AGENTS.md is the file that is meant for them all.
                if host in self._hosts or hidden.name == "AGENTS.md":
                    message = f"Creating {path} would stop {HOSTS[host]} from reading {hidden}."
                    raise Problem(_NO_PLACE, message, f"Make {path.name} a link to {hidden.name}, {_AS_A_SKILL}")

    def require_within_limits(self, path: Path, original: bytes, content: bytes, *, mends: bool = False) -> None:
        """Raises if the edit lies past what a host reads of the file, or pushes text that it reads now past that.

        Text that lies past the limit already may be mended, for the hosts that read on.
        """
        project = self._loaded.project
        for host in self._hosts:
            limit = layout(host).instruction_limit(project)
            if limit is None or len(content.rstrip()) <= limit or len(content) <= len(original):
                continue
            if resolved(path) in map(resolved, self._loaded.of(host, project)) and not (
                mends and content[:limit] == original[:limit]
            ):
                raise Problem(
                    _NO_PLACE,
                    f"{HOSTS[host]} reads only the first {limit:,} bytes of {path}, "
                    f"which would have {len(content):,} with this change.",
                    f"Shorten the file, raise `project_doc_max_bytes` in {HOSTS[host]}'s config.toml, {_AS_A_SKILL}",
                )


def no_file_is_read() -> Problem:
    message = "The host's settings exclude each instruction file in which this rule could go."
    return Problem(_NO_PLACE, message, f"Take the file out of `claudeMdExcludes`, {_AS_A_SKILL}")
