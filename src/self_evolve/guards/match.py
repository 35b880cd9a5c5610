"""Decides whether a guard stops a call. The hook, `guard test` and the backtest all ask here. It reads nothing."""

from self_evolve.guards.arguments import Arguments, has_word, has_words
from self_evolve.guards.shell_line import Command, Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Pattern:
    """What a guard stops: a command, given as its words, or the paths that fit a glob."""

    def __init__(self, command: list[str], unless: list[str], needs: list[str], path: str) -> None:
        self.command, self.unless, self.needs, self.path = command, unless, needs, path

    def stops(self, line: Line, paths: list[str], has_passed: "Callable[[], bool]") -> str:
        """Returns the command or the path that it stops, or "".

        `paths` are those of an edit, from the top of the project. `has_passed` says whether the needed command had
        succeeded before this call, and since the last edit.
        """
        if self.path:
            return next((path for path in paths if fits(path, self.path)), "")
        for at, command in enumerate(line.commands):
            if not has_words(command, self.command) or any(has_word(command, word) for word in self.unless):
                continue
            if self.needs:
                since_edit = _after_last_edit(line.commands[:at])
                if any(one in command.after and self._is_needed(one) for one in since_edit):
                    continue
                if len(since_edit) == at and has_passed():
                    continue
            return " ".join(f'"{word}"' if " " in word else word for word in command.words)
        return ""

    def is_about(self, line: Line) -> bool:
        """Whether the line runs the guarded command with a condition attached, be that met or not."""
        return bool(self.unless or self.needs) and any(has_words(command, self.command) for command in line.commands)

    def is_met_by(self, line: Line) -> bool:
        """Whether the line's success shows that the needed command has succeeded, with no edit after it."""
        return bool(self.needs) and any(
            self._is_needed(one) and one in line.proven for one in _after_last_edit(line.commands)
        )

    def _is_needed(self, command: Command) -> bool:
        """Whether it is the needed command. A project's script is the same with `run` before its name and without."""
        program, *rest = self.needs
        other = rest[1:] if rest[:1] == ["run"] else ["run", *rest]
        return has_words(command, self.needs) or (bool(rest and other) and has_words(command, [program, *other]))


def edits_files(line: Line) -> bool:
    return any(map(_is_an_edit, line.commands))


def _is_an_edit(command: Command) -> bool:
    if command.program in ("sed", "gsed", "perl"):
        return any(
            option.startswith(("-i", "-pi", "-0pi", "--in-place")) for option in Arguments(command.words).options
        )
    is_applied = has_words(command, ["git", "apply"]) and not has_word(command, "--check")
    return is_applied or command.program == "apply_patch" or has_words(command, ["patch"])


def _after_last_edit(commands: list[Command]) -> list[Command]:
    return commands[max((at + 1 for at, command in enumerate(commands) if _is_an_edit(command)), default=0) :]


def fits(path: str, glob: str) -> bool:
    """Whether the path, or a folder above it, fits the glob. As in .gitignore, a bare name fits at any depth."""
    parts = glob.strip("/").split("/")
    names = path.split("/")
    reached = set(range(len(names))) if "/" not in glob.rstrip("/") else {0}
    for part in parts:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names)))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _name_fits(names[at], part)}
    return bool(reached)


def _name_fits(name: str, part: str) -> bool:
    if "*" not in part and "?" not in part:
        return name == part
    reached = {0}
    for char in part:
        if char == "*" and reached:
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(name) and char in ("?", name[at])}
    return len(name) in reached
