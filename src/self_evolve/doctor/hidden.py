"""Why a host does not show a skill to its model, for the diagnosis of a lesson that came back."""

from pathlib import Path

from msgspec import Struct

from self_evolve.doctor.repairs import Repairs
from self_evolve.hosts.common.view.protocol import Entry, Loss
from self_evolve.hosts.registry import hosts_with, viewer
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change
from self_evolve.skills.scan import SkillFile


class Hidden(Struct, frozen=True):
    code: str
    """One of `hosts.common.view.protocol.Code`."""
    message: str
    next_step: str
    repair: Change | None


def why_hidden(path: Path, host: str, library: Library) -> Hidden | None:
    """Returns why the host hides the skill at this real path, or None if it shows it as usual or that is unknown."""
    views = library.host_views()
    entries = views.entries.get(path)
    if not entries or host not in hosts_with("view"):
        return None
    file = next(iter(entries.values())).file
    if host in entries:
        loss = next((loss for loss in entries[host].losses if _hides(loss, entries[host])), None)
    else:
        loss = views.not_read(file, host)
    if loss is None:
        return None
    repairs = Repairs(views, library)
    repair = repairs.of(file, [host]) if file.is_own else None
    change = (
        repair.change if repair and _fixes(repair.change, loss, file, host) and not repairs.obstacle(file) else None
    )
    return Hidden(loss.code, loss.sentence(host), loss.remedy, change)


def shows_names_only(host: str, library: Library) -> bool:
    return host in hosts_with("view") and library.host_views().of(host).names_only


def _hides(loss: Loss, entry: Entry) -> bool:
    """Returns whether the loss keeps the model from choosing the skill. A description cut at its end does not."""
    if loss.code == "DUPLICATE_NAME":
        return bool(loss.rival and loss.rival.data != entry.file.data)
    if loss.code in ("NO_DESCRIPTION", "DESCRIPTION_CUT"):
        return False
    return not entry.listed if loss.code == "DESCRIPTION_TOO_LONG" else True


def _fixes(change: Change, loss: Loss, file: SkillFile, host: str) -> bool:
    before, after = viewer(host).read(file), viewer(host).read(file.with_data(change.content))
    return bool(change.links) or (loss in before.losses and all(left.code != loss.code for left in after.losses))
