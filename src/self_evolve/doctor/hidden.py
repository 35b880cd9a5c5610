"""Why a host does not show a skill to its model, for the diagnosis of a lesson that came back."""

from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.repairs import Repairs
from self_evolve.doctor.survey import Survey
from self_evolve.hosts.common.view.protocol import Entry, Loss
from self_evolve.hosts.common.view.shelf import Shelf, SkillFile
from self_evolve.hosts.registry import viewer
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change


class Hidden(Struct, frozen=True):
    code: str
    """One of `hosts.view.Code`."""
    message: str
    next_step: str
    repair: Change | None


def why_hidden(path: Path, host: str, library: Library) -> Hidden | None:
    """None where the model gets the skill at this real path as the host usually shows one, or no host knows of it."""
    survey = _survey(library)
    entries = survey.entries.get(path)
    if not entries:
        return None
    file = next(iter(entries.values())).file
    if host in entries:
        loss = next((loss for loss in entries[host].losses if _hides(loss, entries[host])), None)
    else:
        loss = survey.not_read(file, host)
    if loss is None:
        return None
    repairs = Repairs(survey, library)
    repair = repairs.of(file, [host]) if file.is_own else None
    change = (
        repair.change if repair and _cures(repair.change, loss, file, host) and not repairs.obstacle(file) else None
    )
    return Hidden(loss.code, loss.sentence(host), loss.remedy, change)


def shows_names_only(host: str, library: Library) -> bool:
    return _survey(library).views[host].names_only


@lru_cache(maxsize=2)
def _survey(library: Library) -> Survey:
    """It lasts as long as the library's own picture of the files."""
    return Survey(Shelf([library.root] if library.root and not library.is_home else []))


def _hides(loss: Loss, entry: Entry) -> bool:
    """A description that is merely cut at its end still routes."""
    if loss.code == "DUPLICATE_NAME":
        return bool(loss.rival and loss.rival.data != entry.file.data)
    if loss.code in ("NO_DESCRIPTION", "DESCRIPTION_CUT"):
        return False
    return not entry.listed if loss.code == "DESCRIPTION_TOO_LONG" else True


def _cures(change: Change, loss: Loss, file: SkillFile, host: str) -> bool:
    before, after = viewer(host).read(file), viewer(host).read(file.holding(change.content))
    return bool(change.links) or (loss in before.losses and all(left.code != loss.code for left in after.losses))
