"""Scrubs what is stored again, after the scrubber has learned more kinds of secret.

A change that is in place keeps its edits and bytes, which Undo needs, until it is undone.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from self_evolve.control import settings as settings_store
from self_evolve.ledger.draft_files import mark_drafts_for_deletion
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import PromoteDraft
from self_evolve.recommend.records import IN_PLACE, Recommendation
from self_evolve.recommend.support import supersede
from self_evolve.store import activity
from self_evolve.store.database import Database, damaged
from self_evolve.store.rows import as_json, save
from self_evolve.text.scrub import SECRET, scrub, secrets_in
from self_evolve.text.secrets.find import find_secrets
from self_evolve.text.secrets.values import Look, look_of

_Rewrite = Callable[[str], str]

_TEXT_COLUMNS = {
    "observations": ("excerpt", "error", "commands"),
    "lessons": ("title", "subject"),
    "global_lessons": ("title",),
    "holds": ("reason",),
    "regression_cases": ("request", "expected"),
    "replays": ("request", "happened", "before", "after"),
    "unfinished_calls": ("result",),
    "activity": ("message",),
    "backtests": ("examples",),
}
_JSON_COLUMNS = ("commands", "expected", "before", "after", "result", "examples")
_PIECE = re.compile(r"[^\W_]{6,}")
_WITHDRAWN = "It held a secret, which has been removed. `self-evolve learn` drafts its lesson again."


class _Scrubber:
    """Replaces secrets, and the pieces of them that were copied to where nothing marks them, as into a skill's name."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.scrubbed = cache(scrub)
        secrets = {secret for text in set(texts) if self.scrubbed(text) != text for secret in secrets_in(text)}
        pieces = {piece for secret in secrets for piece in _PIECE.findall(secret)}
        self.pieces = {piece.lower() for piece in pieces if look_of(piece) >= Look.NUMBERED}

    def __call__(self, text: str) -> str:
        return self._without_pieces(self.scrubbed(text), self.pieces)

    def beside(self, file: str) -> _Rewrite:
        """Returns a rewrite for a change to that file, which leaves the secrets that the file itself holds."""
        pieces = self.pieces - set(_PIECE.findall(file.lower())) if self.pieces else self.pieces
        own = cache(lambda: secrets_in(file))

        def rewrite(text: str) -> str:
            kept, copied = [], 0
            for start, end in find_secrets(text):
                if text[start:end] not in own():
                    kept += [text[copied:start], SECRET]
                    copied = end
            return self._without_pieces("".join(kept) + text[copied:], pieces)

        return rewrite

    def _without_pieces(self, text: str, pieces: Collection[str]) -> str:
        return _PIECE.sub(lambda found: SECRET if found[0].lower() in pieces else found[0], text) if pieces else text


def rescrub(db: Database) -> None:
    """Rewrites the stored text. The caller holds the transaction, and finishes the erasure that it may owe."""
    cells, stored = list(_cells(db)), recommendations.in_states(db)
    words = [*(value for *_, value in cells), *(msgspec.to_builtins(one.draft) for one in stored)]
    scrubber, before = _Scrubber(_strings(words)), db.total_changes
    for table, column, row, value in cells:
        if (scrubbed := _rewritten(value, scrubber)) != value:
            scrubbed = as_json(scrubbed) if column in _JSON_COLUMNS else scrubbed
            db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (scrubbed, row))
    # Undoing a change brings back those whose place it took.
    needed = {name for one in stored if one.state in IN_PLACE for name in (one.id, *one.draft.ends)}
    waiting = []
    for one in stored:
        scrubbed = _scrubbed(one, scrubber)
        if scrubbed != one and one.id in needed:
            draft = replace(scrubbed.draft, edits=one.draft.edits)
            labelled = replace(one, draft=draft, reason=scrubbed.reason, proofs=scrubbed.proofs)
            waiting += [(one.id, one.version)] if labelled != scrubbed else []
            if labelled != one:
                save(db, "recommendations", labelled)
        elif scrubbed != one:
            _store(db, one, scrubbed)
    if db.total_changes != before:
        activity.record(db, "rescrubbed", "Secrets that an earlier release had stored were removed.")
        settings_store.close_generation(db)
        settings_store.change(db, erasure_owed=True)
    settings_store.change(db, rescrub_after=waiting)


def _cells(db: Database) -> Iterator[tuple[str, str, int, Any]]:
    for table, columns in _TEXT_COLUMNS.items():
        for column in columns:
            for row, text in db.execute(f"SELECT rowid, {column} FROM {table} WHERE {column} NOT IN ('', '[]')"):
                try:
                    yield table, column, row, msgspec.json.decode(text) if column in _JSON_COLUMNS else text
                except msgspec.DecodeError as error:
                    raise damaged(f"a row of {table} is malformed: {error}") from error


def _scrubbed(one: Recommendation, scrubber: _Scrubber) -> Recommendation:
    """Returns it without the secrets that it adds to its files, or has in its own words."""
    rewrite = scrubber.beside("\n".join(_text(file.original or b"") for file in one.files))

    def record(value: Any, kind: Any, change: _Rewrite = rewrite) -> Any:
        return msgspec.convert(_rewritten(msgspec.to_builtins(value), change), kind)

    def data(content: bytes) -> bytes:
        return rewrite(_text(content)).encode(errors="surrogateescape")

    in_its_words = scrubber.beside("")
    draft = record(one.draft, type(one.draft))
    draft = replace(
        draft, title=in_its_words(draft.title), reason=record(draft.reason, type(draft.reason), in_its_words)
    )
    if (promotion := draft.edit_of(PromoteDraft)) and one.draft.file and promotion.file != one.draft.file:
        # Undo must not put a scrubbed text back in the place of the file.
        draft = replace(draft, edits=(replace(promotion, file=replace(one.draft.file, text=None, has_secret=True)),))
    # Only the name of a new skill comes from what was typed.
    path = rewrite if one.original is None and draft.skill != one.draft.skill else str
    return replace(
        one,
        draft=draft,
        content=data(one.content),
        companions=tuple(replace(file, content=file.content and data(file.content)) for file in one.companions),
        target=one.target and path(one.target),
        links=tuple(map(path, one.links)),
        made_folders=tuple(map(path, one.made_folders)),
        reason=in_its_words(one.reason),
        proofs=tuple(record(proof, type(proof), in_its_words) for proof in one.proofs),
    )


def _store(db: Database, old: Recommendation, new: Recommendation) -> None:
    """Stores it, and withdraws a pending one whose bytes changed, which would write a placeholder into the file."""
    is_spoiled = (new.change, new.draft.edits) != (old.change, old.draft.edits)
    # Someone's own draft file stays in the inbox, where review says that it holds a secret.
    is_own_file = old.draft.file is not None and not old.draft.file.generated
    if is_spoiled:
        mark_drafts_for_deletion(db, [old])
    if old.state == "pending" and is_spoiled and not is_own_file:
        supersede(db, new, _WITHDRAWN)
    elif old.state == "pending":
        recommendations.revise(db, new)
    else:
        save(db, "recommendations", new)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _rewritten(value: Any, rewrite: _Rewrite) -> Any:
    """Rewrites each string in a decoded JSON value."""
    if isinstance(value, dict):
        return {name: _rewritten(item, rewrite) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value
