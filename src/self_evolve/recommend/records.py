"""The records `Reason`, `Draft` and `Recommendation`: why to change, what to change, and what was decided."""

from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.guards.rules import Guard
from self_evolve.learn.records import Author
from self_evolve.recommend.change import Change, FileChange
from self_evolve.recommend.edits import (
    AddGuard,
    DraftFile,
    Edit,
    ExactBytes,
    GuardFile,
    InstructionFile,
    Lines,
    MeasuredBytes,
    Place,
    PromoteDraft,
    RemoveGuard,
    SkillNamed,
    TeamFile,
    lines_of,
    replaced_by,
)
from self_evolve.recommend.proofs import Proof, Verdict

State = Literal["pending", "applying", "applied", "undoing", "undone", "rejected", "superseded"]
Form = Literal["skill", "instruction", "guard", "team"]
Kind = Literal["change", "repair", "fix", "reapply", "undo", "retire", "share"]
"""A `repair` is for a rule that is written down and does not work. A `fix` is one of the doctor's."""
Cause = Literal[
    "missing", "wrong", "not-loaded", "hidden", "every-task", "ignored", "overwritten", "unused", "unneeded"
]
IN_PLACE: tuple[State, ...] = ("applying", "applied", "undoing")


TimeSpan = tuple[float, float | None]
"""A start and an end. The end is None while it lasts."""
_Kind = TypeVar("_Kind", bound=Edit)


class Reason(Struct, frozen=True):
    """Why a change is proposed."""

    kind: Kind = "change"
    why: str = ""
    cause: Cause | None = None
    diagnosis: str = ""
    """The cause, in a sentence or two."""
    is_habit: bool = False
    """Set on a skill or guard that was made of a personal instruction, so that switching back keeps it personal."""
    people: int = 0
    """How many people report it, if it was queued because of the team's files."""
    checkout: str = ""
    """Where those files were read, if not in the main checkout."""
    is_asked_for: bool = False
    """The person has drafted it themselves, so it stays whatever those files come to say."""
    says_whole_rule: bool = False
    """Set on a guard whose message was a line or a skill, so that switching back adds nothing to it."""


class Draft(Struct, frozen=True):
    """What to change and why, apart from any file's bytes, so that it can be rendered on a file that has changed."""

    title: str
    author: Author
    edits: tuple[Edit, ...]
    """At least one, and all in the same place."""
    reason: Reason = Reason()
    critic: str = ""
    """Why the critic accepted it, or "" if it has had none."""
    ends: tuple[str, ...] = ()
    """The applied changes that it takes out, or takes the place of."""

    def edit_of(self, kind: type[_Kind]) -> _Kind | None:
        return next((edit for edit in self.edits if isinstance(edit, kind)), None)

    def because(self, **reason: Any) -> "Draft":
        """Returns a copy with those fields of its reason changed."""
        return replace(self, reason=replace(self.reason, **reason))

    @property
    def place(self) -> Place:
        return self.edits[0].place

    @property
    def form(self) -> Form:
        if isinstance(self.place, GuardFile):
            return "guard"
        if isinstance(self.place, TeamFile):
            return "team"
        return "skill" if isinstance(self.place, SkillNamed) else "instruction"

    @property
    def skill(self) -> str:
        """The name of its skill, or ""."""
        return self.place.name if isinstance(self.place, SkillNamed) else ""

    @property
    def is_personal(self) -> bool:
        return isinstance(self.place, InstructionFile) and self.place.personal

    @property
    def is_or_was_personal(self) -> bool:
        """Whether it is for the person's own file, or was before it changed form."""
        return self.is_personal or self.reason.is_habit

    @property
    def is_for_every_host(self) -> bool:
        return isinstance(self.place, InstructionFile) and self.place.every_host

    @property
    def lines(self) -> Lines:
        return tuple(line for edit in self.edits for line in lines_of(edit))

    @property
    def replaced(self) -> str:
        return next(filter(None, map(replaced_by, self.edits)), "")

    @property
    def file(self) -> DraftFile | None:
        promotion = self.edit_of(PromoteDraft)
        return promotion.file if promotion else None

    @property
    def guard(self) -> Guard | None:
        """The guard that it adds or removes."""
        return next((edit.guard for edit in self.edits if isinstance(edit, AddGuard | RemoveGuard)), None)

    @property
    def is_exact(self) -> bool:
        return self.edit_of(ExactBytes) is not None

    @property
    def is_measured(self) -> bool:
        return self.edit_of(MeasuredBytes) is not None


class Recommendation(Struct, frozen=True):
    """A draft, its exact bytes, and what was decided. Each field is a column of its table."""

    id: str
    lesson: str
    project: str | None
    """None for a global change."""
    state: State
    draft: Draft
    target: str | None
    """None while a new global skill waits for a creation root."""
    original: bytes | None
    content: bytes
    links: tuple[str, ...]
    """Links to the new skill's folder, for hosts that do not read the place where it goes."""
    support: int
    created: float
    requested: bool = False
    """The person asked for it, so it needs no ready lesson."""
    seen_once: bool = False
    made_folders: tuple[str, ...] = ()
    companions: tuple[FileChange, ...] = ()
    """Other files of the skill that change with the target."""
    verdict: Verdict = "untested"
    proofs: tuple[Proof, ...] = ()
    version: int = 0
    nonce: str = ""
    reason: str = ""
    snoozed_until: float = 0
    updated: float = 0
    removes: bool = False
    """Apply deletes the target and its links."""
    applied: float = 0
    cost: int = 0
    """What its lesson has cost the person."""
    rejection_key: str = ""
    """The name under which a rejection is remembered, for a mechanical change. Otherwise ""."""
    hand_edit: Literal["held", "lost"] | None = None
    """Whether the bytes hold an edit from the person's editor, or did until the file changed."""
    overwritten: tuple[TimeSpan, ...] = ()
    """The periods in which it was missing from its file, for a change that was applied again."""

    @property
    def change(self) -> Change:
        return Change(self.target, self.original, self.content, self.links, self.companions, self.removes)

    @property
    def files(self) -> tuple[FileChange, ...]:
        """Every file that it changes, with the target last."""
        content = None if self.removes else self.content
        return (*self.companions, FileChange(self.target or "", self.original, content, self.links))

    @property
    def written(self) -> list[str]:
        """The paths of the files that it writes and does not delete."""
        return [one.path for one in self.files if one.content is not None]

    @property
    def turned_down_as(self) -> str:
        """The name under which a rejection or an Undo of it is held."""
        return self.rejection_key or self.lesson
