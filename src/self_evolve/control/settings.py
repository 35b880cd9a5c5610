"""The person's stored choices, and the generation that lets one process cancel another's work."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from self_evolve.control.clock import Clock
from self_evolve.control.stop_variable import stopped_by_variable
from self_evolve.control.values import CLOCK_RANGE
from self_evolve.errors import Problem
from self_evolve.store.database import Database, damaged, transaction
from self_evolve.store.rows import as_json

Amount = Annotated[int, Meta(ge=0)]
PERMISSIONS = ("observations", "excerpts", "cross-repo")
KEY_ADVICE = (
    "Let a command read its key from a variable, and put an endpoint's in SELF_EVOLVE_API_KEY. "
    "Or put the whole model in SELF_EVOLVE_MODEL, which is not stored."
)


class Settings(Struct, frozen=True):
    automatic: bool = True
    revoked: tuple[str, ...] = ()
    emergency_stop: bool = False
    generation: int = 0
    boundary: float | None = None
    """The oldest time that automatic work reads. None until its first run."""
    evidence_from: float = 0
    """The end of the last Off period. Older evidence does not count towards an automatic recommendation."""
    reread_before: float = 0
    """The time before which turns were read under an earlier release's rules. A `learn` reads those again."""
    erasure_owed: bool = False
    """Whether exports, or the database's free pages and log, may still hold a copy of deleted data."""
    drafts_owed: tuple[tuple[str, str, bool], ...] = ()
    """Generated draft files that are part of that erasure: path, hash, and whether it may be drafted again."""
    unfinished_decision: str | None = None
    """The recommendation that is being applied or undone, until all that follows from it has been done."""
    undo_hashes: dict[str, tuple[tuple[str, str], ...]] = {}
    """For each recommendation that is being undone, the hash of each of its files before and after the Undo."""
    breaker_open: bool = False
    clock: Clock | None = None
    """The clock as a command last noted it."""
    model: str | None = None
    agreed_model: str | None = None
    """The fingerprint of the last model that the person agreed to send excerpts to."""
    error_lines: Literal["sent", "unasked", "refused"] = "sent"
    """Whether a model may see a failure's error line. `unasked` for a person who agreed before any was sent."""
    model_is_keyless: bool = False
    """Whether the model is known to hold no key. False for one that the first release stored, until it is checked."""
    scrubber_version: int = 1
    """The version of the scrubber that the stored text has been through."""
    rescrub_after: tuple[tuple[str, int], ...] = ()
    """The id and version of each change that keeps a secret for Undo. It is scrubbed once it has been undone."""
    creation_root: str | None = None
    allowlist: tuple[str, ...] = ()
    count_headless: bool = False
    session_notice: bool | None = None
    """Whether a session starts with a line about new recommendations. None until the person has said."""
    plugin_skill: bool | None = None
    """Whether the plugins bring their skill. None until the person has said, and they then do."""
    calls_per_hour: Amount = 6
    drafts_per_day: Amount = 24
    quiet_hours: Annotated[str, Meta(pattern=f"^({CLOCK_RANGE})?$")] = ""
    evidence_days: Amount = 30
    lesson_days: Amount = 30
    decision_days: Amount = 90
    export_hours: Amount = 24

    @property
    def model_spec(self) -> str | None:
        return os.environ.get("SELF_EVOLVE_MODEL", "").strip() or self.model

    def has_agreed_to(self, spec: str | None) -> bool:
        return self.agreed_model == fingerprint(spec)

    @property
    def stopped_by_variable(self) -> bool:
        return stopped_by_variable()


def fingerprint(spec: str | None) -> str:
    """Returns a hash to store in place of the spec, which may hold a key if it comes from the environment."""
    return hashlib.sha256(os.fsencode(spec or "")).hexdigest()


def load(db: Database) -> Settings:
    try:
        stored = {name: msgspec.json.decode(value) for name, value in db.execute("SELECT name, value FROM settings")}
        return msgspec.convert(stored, Settings)
    except (msgspec.DecodeError, TypeError, UnicodeDecodeError) as error:
        raise damaged(f"a setting is malformed: {error}") from error


def change(db: Database, **values: Any) -> None:
    if "model" in values:
        from self_evolve.text.scrub import holds_key

        if holds_key(values["model"] or ""):
            raise Problem(
                "INVALID_FLAG",
                "That model holds a key, and no key is stored.",
                KEY_ADVICE,
                consequence="Nothing was changed.",
            )
        values["model_is_keyless"] = True
    rows = [(name, as_json(value)) for name, value in values.items()]
    db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)


def close_generation(db: Database) -> None:
    """Starts a new generation, so that work which began earlier stores nothing more."""
    change(db, generation=load(db).generation + 1)


@contextmanager
def transaction_in(db: Database, generation: int) -> Iterator[None]:
    with transaction(db):
        if load(db).generation != generation:
            raise Problem(
                "SUPERSEDED",
                "A privacy setting changed while this was running, so the unfinished part was not stored.",
                "Run the command again.",
                retryable=True,
            )
        yield
