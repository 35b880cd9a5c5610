"""Proposes the person's own file."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.recommend import holds, support
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import SharedLessons, TeamFile
from self_evolve.recommend.propose import propose, rejection_key
from self_evolve.recommend.records import Draft, Reason, Recommendation
from self_evolve.skills.reading import read
from self_evolve.store.rows import only_one
from self_evolve.team import store
from self_evolve.team.deleted_lines import deleted_lines
from self_evolve.team.format import FOLDER, MOST_LESSONS, Entry, entries_in, file_with
from self_evolve.team.own import own_lessons
from self_evolve.team.own_file import Line, lines_for, merged
from self_evolve.team.person import Person
from self_evolve.team.store import Choice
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
    can_be_included: bool = True


class Sharing(Struct, frozen=True):
    recommendation: Recommendation | None
    """None if the file is up to date, or there is nothing to share."""
    shared: list[Entry]
    left_out: list[LeftOut]


def propose_sharing(run: Run, project: str, person: Person, drop: Collection[str], include: Collection[str]) -> Sharing:
    """`drop` and `include` are the starts of lessons' ids. Both choices are remembered, whatever is decided next."""
    library = Library(run.db, run.settings, project)
    assert library.root is not None
    path = library.project_file(str(FOLDER / f"{person.name}.json"))
    original, own = read(path), own_lessons(run, project, person.machine)
    in_file = _entries(original, str(path))
    shares = [one for one in recommendations.in_states(run.db) if one.target == str(path)]
    choices = store.choices_in(run.db, project)
    for name, share in deleted_lines(shares, path, library.root, in_file if original else None):
        if share not in (choice := choices.get(name, Choice(name))).deleted_from:
            choices[name] = replace(choice, shared="dropped", deleted_from=(*choice.deleted_from, share))
    lines = lines_for(own, in_file, choices, _edited(shares))
    choices |= {line.choice.id: line.choice for line in lines}
    known = {one.id: one for one in in_file} | {line.old.id: line.entry for line in lines if line.old}
    known |= {line.entry.id: line.entry for line in lines}
    for start in (*include, *drop):
        name = _find(start, known)
        choices[name] = replace(choices.get(name, Choice(name)), shared="dropped" if start in drop else "included")
    lines = [replace(line, choice=choices[line.choice.id]) for line in lines]
    left_out = [one for one in map(_left_out, lines) if one.reason]
    shared = [line for line in lines if not _left_out(line).reason][:_MOST_SHARED]
    entries = merged(in_file, lines, shared, person.machine)
    entries = [one for one in entries if one.id not in choices or choices[one.id].shared != "dropped"][:MOST_LESSONS]
    with run.storing():
        store.put_choices(run.db, project, choices.values())
        for pending in recommendations.pending_for(run.db, str(path)):
            if entries == in_file or pending.hand_edit:
                support.supersede(run.db, pending, "You have shared again since.")
    if entries == in_file:
        return Sharing(None, entries, left_out)
    edit = SharedLessons(TeamFile(), shared=tuple(one.id for one in entries))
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


def _find(start: str, known: Mapping[str, Entry]) -> str:
    found = {one for name, one in known.items() if start.strip() and name.startswith(start.strip().lower())}
    return only_one(list(found), "lesson", start, "self-evolve share").id


def _edited(shares: Sequence[Recommendation]) -> list[Entry]:
    """Returns the lines of the shares that the person has edited, the newest last."""
    found: list[Entry] = []
    for share in sorted(shares, key=lambda one: one.created):
        with suppress(Problem):
            found += entries_in(share.content)[0] if share.hand_edit == "held" else []
    return found


def _left_out(line: Line) -> LeftOut:
    """Its reason is "" for a lesson that is shared."""
    chosen = "dropped" if line.choice.shared == "dropped" else "a personal habit" if line.is_private_habit else ""
    never = line.why_never_shared
    return LeftOut(line.entry.id, line.entry.rule, never or chosen, can_be_included=not never)
