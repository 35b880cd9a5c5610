"""Proposes the person's own file."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.recommend import holds
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import SharedLessons, TeamFile
from self_evolve.recommend.propose import propose, rejection_key
from self_evolve.recommend.records import Draft, Reason, Recommendation
from self_evolve.skills.reading import read
from self_evolve.store.rows import only_one
from self_evolve.team.format import FOLDER, MOST_LESSONS, Entry, entries_in, file_with
from self_evolve.team.own import own_lessons
from self_evolve.team.person import Person
from self_evolve.text.sentences import counted

_MOST_SHARED = 100
_WHY = (
    "Everyone who can read the repository will see each rule, how often and in which months it came up, and what "
    "became of it. To leave a lesson out, delete its line. Commit the file yourself; deleting it withdraws it."
)


class LeftOut(Struct, frozen=True):
    id: str
    rule: str
    reason: str


class Sharing(Struct, frozen=True):
    recommendation: Recommendation | None
    """None if the file is up to date, or there is nothing to share."""
    shared: list[Entry]
    left_out: list[LeftOut]


def propose_sharing(run: Run, project: str, person: Person, drop: Collection[str], include: Collection[str]) -> Sharing:
    """`drop` and `include` are the starts of lessons' ids. Both choices are remembered."""
    library = Library(run.db, run.settings, project)
    path = library.project_file(str(FOLDER / f"{person.name}.json"))
    original, own = read(path), own_lessons(run, project, person.machine)
    in_file = _entries(original, str(path))
    known = list({one.id: one for one in (*in_file, *(one.entry for one in own))}.values())
    to_drop, to_include = ({_find(start, known) for start in starts} for starts in (drop, include))
    chosen, dropped = _earlier_choices(run, str(path), in_file if original else None)
    chosen, dropped = chosen | to_include | {one.id for one in in_file}, (dropped - to_include) | to_drop
    reasons = {one.entry.id: "a personal habit" for one in own if one.is_habit and one.entry.id not in chosen}
    reasons |= dict.fromkeys(dropped, "dropped")
    fresh = [one.entry for one in own if one.entry.id not in reasons][:_MOST_SHARED]
    entries = _merged([one for one in in_file if one.id not in dropped], fresh, person.machine)[:MOST_LESSONS]
    left_out = [LeftOut(one.entry.id, one.entry.rule, reasons[one.entry.id]) for one in own if one.entry.id in reasons]
    if entries == in_file:
        return Sharing(None, entries, left_out)
    edit = SharedLessons(TeamFile(), shared=tuple(one.id for one in entries), dropped=tuple(sorted(dropped)))
    draft = Draft(f"Share {counted(len(entries), 'lesson')} with your team.", "offline", (edit,), Reason("share", _WHY))
    content = file_with(entries)
    change = Change(str(path), original, content.replace(b"\n", b"\r\n") if b"\r\n" in (original or b"") else content)
    with run.storing():
        holds.lift(run.db, rejection_key(draft, change, project))  # Asking again outweighs an earlier no.
        return Sharing(propose(run, draft, change, library, project=project), entries, left_out)


def _entries(data: bytes | None, path: str) -> list[Entry]:
    try:
        return entries_in(data)[0] if data else []
    except Problem as problem:
        message = f"Your file {path} cannot be updated. {problem.message}"
        raise Problem(problem.code, message, "Mend it, or delete it and share again.") from None


def _find(start: str, known: Sequence[Entry]) -> str:
    found = [one for one in known if start.strip() and one.id.startswith(start.strip().lower())]
    return only_one(found, "lesson", start, "self-evolve share").id


def _earlier_choices(run: Run, path: str, in_file: Sequence[Entry] | None) -> tuple[set[str], set[str]]:
    """Returns the lessons that were offered last time and kept, and those that were dropped, by a flag or by hand."""
    earlier = [one for one in recommendations.in_states(run.db, ["pending", "applied"]) if one.target == path]
    last = max(earlier, key=lambda one: one.created, default=None)
    if last is None or (edit := last.draft.edit_of(SharedLessons)) is None:
        return set(), set()
    left = in_file if last.state == "applied" and in_file is not None else _entries(last.content, path)
    kept = {one.id for one in left}
    return kept, {*edit.dropped, *edit.shared} - kept


def _merged(in_file: Sequence[Entry], fresh: Sequence[Entry], machine: str) -> list[Entry]:
    """Returns the new entries in the old order, with those of the person's other machines.

    An applied lesson stays when its evidence has expired, which is what happens to one that has worked.
    """
    by_id = {one.id: one for one in fresh}
    kept = [one for one in in_file if one.id in by_id or one.machine != machine or one.status == "applied"]
    updated = [by_id.pop(one.id, one) for one in kept]
    return [*updated, *by_id.values()]
