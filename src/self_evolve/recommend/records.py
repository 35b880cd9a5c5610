"""A recommendation: what to change and why, the exact bytes, and what was decided."""

from typing import Literal

from msgspec import Struct

from self_evolve.learn.records import Author
from self_evolve.recommend.proofs import Proof, Verdict

State = Literal["pending", "applying", "applied", "undoing", "undone", "rejected", "superseded"]
Form = Literal["skill", "instruction"]
Kind = Literal["change", "repair", "fix", "reapply", "undo", "retire"]
"""A `repair` is for a rule that is written down and does not work. A `fix` is one of the doctor's."""
Cause = Literal[
    "missing", "wrong", "not-loaded", "hidden", "every-task", "ignored", "overwritten", "unused", "unneeded"
]
IN_PLACE: tuple[State, ...] = ("applying", "applied", "undoing")


class DraftFile(Struct, frozen=True):
    """A draft's file in a ledger folder, as it was last read."""

    path: str
    hash: str
    text: str | None
    """None if it holds anything that may not be stored."""
    has_secret: bool
    generated: bool = False
    """self-evolve wrote it from evidence, and nobody has edited it."""


class Draft(Struct, frozen=True):
    """What to say, apart from any file's bytes, so that it can be laid on a file that has changed since."""

    title: str
    form: Form
    name: str
    """The skill to edit, or to create if there is none of that name."""
    description: str
    """Used only for a new skill."""
    lines: tuple[str, ...]
    author: Author
    why: str = ""
    heading: str | None = None
    replaces: str = ""
    """Text of the skill that the lines take the place of."""
    triggers: str = ""
    """A sentence to add to an existing skill's description."""
    ordered: bool = False
    existing: bool = False
    """It was written for a skill that exists, and makes no sense as a new one."""
    critic: str = ""
    """Why the critic accepted it, or "" if it has had none."""
    scope: str = ""
    """Set for the result of a search, which has no lesson and holds only for the exact bytes that were measured."""
    file: DraftFile | None = None
    kind: Kind = "change"
    exact: bool = False
    """Its bytes are all there is to it, so it is withdrawn when a file changes."""
    cause: Cause | None = None
    diagnosis: str = ""
    ends: tuple[str, ...] = ()
    """The applied changes that it takes out, or takes the place of."""
    mark: str = ""
    """For one that no lesson brings back: the name under which a rejection is remembered."""
    absent: tuple[float, ...] = ()
    """For one that is made again: by turns, when it was overwritten and when it was put back."""
    edit: Literal["held", "lost"] | None = None
    """Whether the bytes hold an edit from the person's editor, or did until the file changed."""
    personal: bool = False
    """It is one person's habit, so as an instruction it goes in their own file and not in the team's."""
    mended_lines: tuple[tuple[str, str], ...] = ()
    """Whole lines of an instruction file, each with its mended form. `replaces` and `lines` hold the first pair."""


class FileChange(Struct, frozen=True):
    path: str
    original: bytes | None
    content: bytes | None
    """None deletes the file."""
    links: tuple[str, ...] = ()
    """To its folder. They come with the change, or go with it if the file is deleted."""


class Recommendation(Struct, frozen=True):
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

    @property
    def files(self) -> tuple[FileChange, ...]:
        """The target comes last."""
        content = None if self.removes else self.content
        return (*self.companions, FileChange(self.target or "", self.original, content, self.links))

    @property
    def written(self) -> list[str]:
        return [one.path for one in self.files if one.content is not None]

    @property
    def turned_down_as(self) -> str:
        return self.draft.mark or self.lesson
