"""What a host tells its model about skills, worked out from the files without starting the host."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.hosts.common.view.search import SkillSearch
from self_evolve.hosts.names import HOSTS
from self_evolve.skills.frontmatter import split_block
from self_evolve.skills.scan import SkillFile
from self_evolve.skills.validity import MAX_DESCRIPTION

Code = Literal[
    "REJECTED",
    "FRONTMATTER_IGNORED",
    "NO_DESCRIPTION",
    "DESCRIPTION_CUT",
    "DESCRIPTION_TOO_LONG",
    "SHADOWED",
    "DUPLICATE_NAME",
    "OVER_BUDGET",
    "DISABLED",
    "NOT_READ",
]


class Loss(Struct, frozen=True):
    """Why the model gets less of a skill than its file offers."""

    code: Code
    reason: str
    """The rest of a sentence that starts with the host's name."""
    next_step: str = ""
    rival: SkillFile | None = None
    """The namesake of which the reason speaks."""

    def sentence(self, host: str) -> str:
        namesake = f"{self.rival.path} has the same name. " if self.rival else ""
        return f"{namesake}{HOSTS[host]} {self.reason}."

    @property
    def remedy(self) -> str:
        usual = {
            "DESCRIPTION_TOO_LONG": f"Shorten it to {MAX_DESCRIPTION:,} characters, and move the detail into the body.",
            "NO_DESCRIPTION": "Add a `description` that says when to use it.",
        }
        return self.next_step or usual[self.code]


class Entry(Struct, frozen=True):
    file: SkillFile
    name: str
    description: str = ""
    """The description as the model gets it."""
    listed: bool = True
    losses: tuple[Loss, ...] = ()

    @property
    def can_load(self) -> bool:
        """Whether the host can load it, if only at the person's request."""
        return self.listed or self.losses[-1].code in ("DISABLED", "OVER_BUDGET")

    def losing(self, loss: Loss, description: str) -> "Entry":
        return replace(self, description=description, losses=(*self.losses, loss))

    def unlisted(self, loss: Loss) -> "Entry":
        """Returns the entry as one that is not listed. If it is not listed already, the first reason stays."""
        return replace(self.losing(loss, ""), listed=False) if self.listed else self


class View(Struct, frozen=True):
    entries: list[Entry]
    size: int
    """The characters of the whole list, with the host's built-in skills."""
    names_only: bool = False
    used: frozenset[str] = frozenset()
    """The names that the host's own records show it to have loaded, at any time."""


class Viewer(Protocol):
    LISTS_NAMESAKES: bool
    """Whether two skills of one name both stay in its list, even where they are copies."""

    def home(self) -> Path:
        """Returns the folder whose presence shows that the host has been used here."""

    def read(self, file: SkillFile) -> Entry:
        """Returns what the host makes of this file's text, wherever it lies and whatever else is installed."""

    def view(self, search: SkillSearch) -> View:
        """Returns an entry for every file under the host's roots and plugins, once each."""

    def commands_on_load(self, file: SkillFile) -> list[str]:
        """Returns what the host runs when the skill is used, without the model having chosen to."""


def manual_fix(file: SkillFile) -> str:
    """Returns what to do about a file whose frontmatter a host cannot use."""
    if file.unreadable:
        return "Put a readable text file in its place."
    if "\0" in file.text or file.text.encode() != file.data:
        return "Save it as UTF-8."
    if "\r" in file.text and "\n" not in file.text:
        return "Its lines end in a bare carriage return. Save it with Unix or Windows line ends."
    if split_block(file.text)[0] is None:
        return "Start the file with a `name` and a `description`, between two lines of ---."
    return "Correct the frontmatter."


def rejected(file: SkillFile, why: str, next_step: str = "") -> Entry:
    return Entry(file, file.path.parent.name).unlisted(
        Loss("REJECTED", f"skips it: {why}", next_step or manual_fix(file))
    )


def switched_off(entry: Entry, by: str) -> Entry:
    step = f"If the model should load it by itself, remove {by}."
    return entry.unlisted(Loss("DISABLED", f"keeps it from the model because of {by}", step))


def out_of_reach(entry: Entry, where: str) -> Entry:
    step = f"Move it to a folder of its own, straight under {entry.file.root}."
    return entry.unlisted(Loss("NOT_READ", f"does not look {where}", step))


def once_each(entries: Iterable[Entry]) -> list[Entry]:
    """Returns one entry for each real file, in the place of the first link to it that the host loads."""
    chosen: dict[Path, Entry] = {}
    for entry in entries:
        earlier = chosen.get(entry.file.real)
        if earlier is None or (entry.listed and not earlier.listed):
            chosen.pop(entry.file.real, None)
            chosen[entry.file.real] = entry
    return list(chosen.values())


def first_of_each_name(entries: Iterable[Entry]) -> list[Entry]:
    winners: dict[str, SkillFile] = {}
    settled = []
    for entry in entries:
        winner = winners.setdefault(entry.name, entry.file) if entry.listed else entry.file
        if winner is entry.file:
            settled.append(entry)
        else:
            loss = Loss("SHADOWED", "loads only that one", "Rename or remove one of the two.", winner)
            settled.append(entry.unlisted(loss))
    return settled


def with_namesakes_marked(entries: list[Entry], consequence: str) -> list[Entry]:
    """Adds a loss to each entry that shares its name with another, for a host that has no order of precedence."""
    by_name: dict[str, list[SkillFile]] = defaultdict(list)
    for entry in entries:
        if entry.listed:
            by_name[entry.name].append(entry.file)

    def marked(entry: Entry) -> Entry:
        rival = next((file for file in by_name[entry.name] if file is not entry.file), None)
        if not rival or not entry.listed:
            return entry
        step = "Rename or remove one, or make one folder a link to the other."
        return entry.losing(Loss("DUPLICATE_NAME", consequence, step, rival), entry.description)

    return [marked(entry) for entry in entries]
