"""Says why there was little history to learn from."""

from msgspec import Struct

from self_evolve.control import off_periods, projects
from self_evolve.history.store.turns import Coverage
from self_evolve.store.database import Database
from self_evolve.text.sentences import counted, listed

ENOUGH_TURNS = 200
COUNT_HEADLESS = "self-evolve headless on"


class ShortHistory(Struct, frozen=True):
    reasons: list[str] = []
    """Plain sentences. Empty if history is not short, or nothing is known to have made it so."""
    next_step: str | None = None
    """A command that would make more of it count."""


def why_history_is_short(covered: Coverage, since: float, *, headless_counted: bool) -> ShortHistory:
    from self_evolve.hosts.retention import deletion_notes

    left_out = 0 if headless_counted else covered.headless_turns
    if covered.turns - left_out >= ENOUGH_TURNS:
        return ShortHistory()
    reasons = deletion_notes(since)
    if left_out:
        share = "All" if left_out == covered.turns else f"{left_out:,}"
        reasons.append(
            f"{share} of the turns are from headless runs, which do not count: a script usually writes their prompts."
            f" If a person typed them, as in a chat front end, `{COUNT_HEADLESS}` counts them."
        )
    return ShortHistory(reasons, COUNT_HEADLESS if 0 < left_out == covered.turns else None)


def left_out_by_exclusions(db: Database) -> ShortHistory:
    """Says that folders which are gone are not read because of an exclusion, if that is so."""
    excluded, every = off_periods.excluded_projects(db), projects.every(db)
    own = {one for one in excluded if off_periods.has_begun(db, one)}
    gone = [one for one in (excluded & projects.unidentified(db)) - own if every[one].root]
    roots = sorted(every[one].root for one in own if every[one].root)
    if not (gone and roots):
        return ShortHistory()
    return ShortHistory(
        [
            f"Skipped the sessions of {counted(len(gone), 'folder')} that self-evolve cannot find: a folder that is "
            "gone may have been part of an excluded project."
        ],
        f"To read those from before the exclusion, run `self-evolve include` in {listed(roots)}, then learn again.",
    )
