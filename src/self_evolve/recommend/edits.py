"""The kinds of edit. An edit says what to do without naming a path or holding a file's bytes.

To add a kind: define it here, add it to `Edit`, and give it a case in `lines_of`, in `replaced_by`, and in
`_apply_edit` in `render.py`. Its tag and fields are stored.
"""

from msgspec import Struct

from self_evolve.guards.rules import Guard

Lines = tuple[str, ...]


class _Tagged(Struct, frozen=True, tag=True):
    pass


class SkillNamed(_Tagged, frozen=True):
    name: str


class InstructionFile(_Tagged, frozen=True):
    """The instruction file that the library chooses."""

    personal: bool = False
    """The person's own file, and not the team's."""
    every_host: bool = False
    """As many files as it takes to reach each host in use."""


class GuardFile(_Tagged, frozen=True):
    """The project's guard file."""


class TeamFile(_Tagged, frozen=True):
    """The file in which the person shares their lessons."""


Place = SkillNamed | InstructionFile | GuardFile | TeamFile


class DraftFile(Struct, frozen=True):
    """A draft's file in a ledger folder, as it was last read."""

    path: str
    hash: str
    text: str | None
    """None if it holds anything that may not be stored."""
    has_secret: bool
    generated: bool = False
    """self-evolve wrote it from evidence, and nobody has edited it."""


class NewSkill(_Tagged, frozen=True):
    """Creates a skill. If one of that name has been made meanwhile, the lines are added to it."""

    place: SkillNamed
    description: str
    lines: Lines
    numbered: bool = False


class AddLines(_Tagged, frozen=True):
    """Adds list items under a heading, or with none, where the file has its general rules."""

    place: Place
    lines: Lines
    heading: str | None = None
    numbered: bool = False


class ReplaceText(_Tagged, frozen=True):
    """Replaces a piece of text that occurs once."""

    place: Place
    old: str
    new: str


class ReplaceLines(_Tagged, frozen=True):
    """Replaces whole lines wherever they occur. A line that is paired with "" is removed."""

    place: InstructionFile
    old_and_new: tuple[tuple[str, str], ...]


class ExtendDescription(_Tagged, frozen=True):
    """Adds a sentence to a skill's description."""

    place: SkillNamed
    sentence: str


class PromoteDraft(_Tagged, frozen=True):
    """Makes a skill of a ledger's draft file, which decides the text."""

    place: SkillNamed
    file: DraftFile
    lines: Lines = ()
    """The rules that it was generated from, if it was."""


class ExactBytes(_Tagged, frozen=True):
    """Stands for the bytes in the recommendation. It cannot be rendered again, only merged: see `rebase.py`."""

    place: Place
    lines: Lines = ()
    """The rules that those bytes add."""
    replaced: str = ""
    """The text that the rules take the place of."""


class SharedLessons(ExactBytes, frozen=True):
    """Stands for the bytes of the person's team file."""

    shared: tuple[str, ...] = ()


class MeasuredBytes(_Tagged, frozen=True):
    """Stands for the result of a search, whose proof holds only for the bytes that were measured."""

    place: SkillNamed
    scope: str


class AddGuard(_Tagged, frozen=True):
    """Adds a guard. Applying it is also how the person accepts the guard, without which no hook enforces it."""

    place: GuardFile
    guard: Guard
    is_received: bool = False
    """The file has it already, so it is only accepted."""


class RemoveGuard(_Tagged, frozen=True):
    place: GuardFile
    guard: Guard


Edit = (
    NewSkill
    | AddLines
    | ReplaceText
    | ReplaceLines
    | ExtendDescription
    | PromoteDraft
    | ExactBytes
    | SharedLessons
    | MeasuredBytes
    | AddGuard
    | RemoveGuard
)


def lines_of(edit: Edit) -> Lines:
    """Returns the rules that the edit writes."""
    match edit:
        case NewSkill() | AddLines() | PromoteDraft() | ExactBytes():
            return edit.lines
        case ReplaceText():
            return (edit.new,)
        case ReplaceLines():
            return (edit.old_and_new[0][1],)
        case ExtendDescription() | MeasuredBytes() | AddGuard() | RemoveGuard():
            return ()


def replaced_by(edit: Edit) -> str:
    """Returns the text that the edit takes out, or the first such line. It decides which instruction file is edited."""
    match edit:
        case ReplaceText():
            return edit.old
        case ReplaceLines():
            return edit.old_and_new[0][0]
        case ExactBytes():
            return edit.replaced
        case (
            NewSkill()
            | AddLines()
            | ExtendDescription()
            | PromoteDraft()
            | MeasuredBytes()
            | AddGuard()
            | RemoveGuard()
        ):
            return ""
