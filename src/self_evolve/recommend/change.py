"""The exact bytes that Apply writes, with their diff and their cost in tokens."""

from pathlib import Path

from msgspec import Struct

from self_evolve.skills.differences import unified_hunks
from self_evolve.skills.document import parse
from self_evolve.text.tokens import tokens

LEARNED = "learned-"


class FileChange(Struct, frozen=True):
    """One file's bytes before and after a change."""

    path: str
    original: bytes | None
    content: bytes | None
    """None deletes the file."""
    links: tuple[str, ...] = ()
    """They are created with the change, or removed if the file is deleted."""

    @property
    def linked(self) -> Path:
        """What the links lead to: a skill's folder, or an instruction file itself."""
        path = Path(self.path)
        return path.parent if path.name.upper() == "SKILL.MD" else path


class Change(Struct, frozen=True):
    """The bytes of a target file before and after, with the links and other files that change with it."""

    target: str | None
    original: bytes | None
    content: bytes
    links: tuple[str, ...] = ()
    companions: tuple[FileChange, ...] = ()
    removes: bool = False

    @property
    def paths(self) -> list[str]:
        """The real file, the other files, then the links to their folders."""
        others = [one.path for one in self.companions]
        links = [link for one in self.companions for link in one.links]
        return [*filter(None, [self.target]), *others, *self.links, *links]

    def is_based_like(self, other: "Change") -> bool:
        """Whether both change the same paths, starting from the same bytes."""
        return all(
            getattr(self, name) == getattr(other, name) for name in ("target", "original", "links", "companions")
        )


def text_of(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def diff(change: Change) -> str:
    name = change.target or "SKILL.md"
    before, after = (text_of(data).replace("\r\n", "\n").split("\n") for data in (change.original, change.content))
    old_name = "/dev/null" if change.original is None else name
    new_name = "/dev/null" if change.removes else name
    hunks = list(unified_hunks(_without_last_empty(before), _without_last_empty(after)))
    lines = [f"--- {old_name}", f"+++ {new_name}", *hunks] if hunks else []
    others = (diff(_as_change(one)) for one in change.companions)
    return "".join(f"{line}\n" for line in lines) + "".join(others)


def added_text(change: Change) -> str:
    """Returns the text that the change adds. Of a line that changed, only the new words count."""
    lines = [line for line in diff(change).split("\n") if not line.startswith(("--- /", "+++ /", "+++ SKILL.md"))]
    removed = {word for line in lines if line.startswith("-") for word in line[1:].split()}
    added = (line[1:].split() for line in lines if line.startswith("+"))
    return "\n".join(" ".join(word for word in words if word not in removed) for words in added)


def token_cost(change: Change, *, is_instruction: bool) -> dict[str, int]:
    """Returns the tokens that the change adds to every session, and those that it adds once loaded."""
    changes = [change, *map(_as_change, change.companions)]
    growth = sum(len(one.content) - len(one.original or b"") for one in changes)
    skills = [one for one in changes if Path(one.target or "SKILL.md").name.upper() == "SKILL.MD"]
    always = sum(
        _name_and_description_size(one.content) - _name_and_description_size(one.original or b"") for one in skills
    )
    if is_instruction:
        always += sum(len(one.content) - len(one.original or b"") for one in changes if one not in skills)
    return {"every_session": tokens(always), "when_loaded": max(0, tokens(growth - always))}


def _name_and_description_size(skill: bytes) -> int:
    document = parse(skill)
    return len(f"{document.name}{document.description}".encode())


def _as_change(file: FileChange) -> Change:
    return Change(file.path, file.original, file.content or b"", removes=file.content is None)


def _without_last_empty(lines: list[str]) -> list[str]:
    return lines if lines[-1] else lines[:-1]
