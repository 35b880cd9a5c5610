"""`reinitialize`: starts again after `purge --all` or damage, without reading what was never to be read."""

import time
from contextlib import closing
from itertools import count

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.store import activity, off_copy
from self_evolve.store.database import in_memory, read_only_address, transaction
from self_evolve.store.folder import (
    damage_note_path,
    database_files,
    delete_data_files,
    lock,
    off_copy_path,
    state_folder,
    tombstone_path,
)
from self_evolve.store.off_copy import OffCopy
from self_evolve.workflows.data.damage import find_damage
from self_evolve.workflows.state import open_state, require_person

_PAST_HIDDEN = "so no command reads history from before now."
_EXCLUDE_AGAIN = "Automatic work is Off: run `self-evolve exclude` in each project to leave out, then `self-evolve on`."


class Reinitialized(Struct, frozen=True):
    set_aside: list[str]
    note: str
    """What became of the Off periods and exclusions, or "" if there were none."""


def reinitialize(*, forget_off_periods: bool = False) -> Reinitialized:
    """Starts again with the defaults. Damaged files are set aside."""
    require_person("reinitialize")
    is_purged, set_aside = tombstone_path().exists(), []
    if not is_purged and not damage_note_path().exists() and not find_damage():
        message = "The state is neither purged nor damaged, so it was left as it is."
        raise Problem(
            "NOT_NEEDED", message, "To start again, first: self-evolve purge --all --confirm PURGE ALL SELF-EVOLVE"
        )
    with lock("creator"):
        kept, note = _after_purge() if is_purged else _after_damage()
        if forget_off_periods:
            kept, note = OffCopy([]), "Earlier Off periods and exclusions are forgotten."
        if is_purged:
            delete_data_files()
        # First, so that whichever command makes the new database starts from it.
        off_copy.save(kept)
        if is_purged:
            tombstone_path().unlink()
        else:
            set_aside = _set_aside()
    with open_state() as db, transaction(db):
        settings_store.change(db, boundary=time.time())
        activity.record(db, "reinitialized", f"The state was started afresh, with the defaults. {note}".strip())
    return Reinitialized(set_aside, note)


def tombstone_text() -> bytes:
    """Returns the one word that a purge keeps of the Off periods and exclusions: no time, and no project."""
    if tombstone_path().exists():
        return tombstone_path().read_bytes()
    kept = _recovered() if database_files() or off_copy_path().exists() else OffCopy([])
    if kept is None or any(project and ended is None for project, _, ended in kept.periods):
        return b"excluded"
    return b"off" if kept.periods else b""


def _after_purge() -> tuple[OffCopy, str]:
    word, now = tombstone_path().read_bytes(), time.time()
    if not word:
        return OffCopy([]), ""
    note = f"The purge deleted the Off periods and exclusions, {_PAST_HIDDEN}"
    if word == b"off":
        return OffCopy([(None, 0, now)]), note
    return OffCopy([(None, 0, None)]), f"{note} {_EXCLUDE_AGAIN}"


def _after_damage() -> tuple[OffCopy, str]:
    if (kept := _recovered()) is None:
        note = f"Any Off periods and exclusions were lost in the damage, {_PAST_HIDDEN} {_EXCLUDE_AGAIN}"
        return OffCopy([(None, 0, None)]), note
    return kept, "The Off periods and exclusions are kept." if kept.periods else ""


def _recovered() -> OffCopy | None:
    """Returns the periods of the copy and of the database, which a crash can leave ahead of it. None if both fail."""
    whole = [one for one in (off_copy.load(), off_copy.salvage(read_only_address())) if one and _can_restore(one)]
    return whole[0].joined(whole[-1]) if whole else None


def _can_restore(copy: OffCopy) -> bool:
    with closing(in_memory()) as db:
        return off_copy.restore(db, copy)


def _set_aside() -> list[str]:
    """Renames the database's files, never over ones that were set aside before."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    prefixes = (f"damaged-{stamp}{f'.{number}' if number else ''}-" for number in count())
    prefix = next(one for one in prefixes if not any(state_folder().glob(f"{one}*")))
    moved = [str(path.rename(path.with_name(prefix + path.name))) for path in database_files()]
    damage_note_path().unlink(missing_ok=True)
    return moved
