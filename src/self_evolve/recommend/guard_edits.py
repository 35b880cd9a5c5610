"""The bytes of a change to a project's guard file."""

from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.guards.file import entries_in, with_guard, without_guard
from self_evolve.guards.places import FILE
from self_evolve.library.library import Library
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import AddGuard, Edit, RemoveGuard
from self_evolve.recommend.records import Draft
from self_evolve.skills.reading import read


def render_guard(edit: Edit, library: Library) -> Change:
    """Returns the change to the file. To accept a guard that it already has changes no byte."""
    assert isinstance(edit, AddGuard | RemoveGuard)
    path = library.project_file(FILE)
    original = read(path)
    if isinstance(edit, RemoveGuard):
        content = without_guard(original, edit.guard)
        return Change(str(path), original, content or b"", removes=content is None)
    if edit.is_received and edit.guard not in entries_in(original).guards.values():
        raise Problem("CANNOT_EDIT", f"The guard is no longer in {path}.", "self-evolve guard list --all")
    return Change(str(path), original, with_guard(original, edit.guard))


def with_edited_guard(draft: Draft, original: bytes | None, content: bytes) -> Draft:
    """Returns the draft for the person's own edit of its bytes, which may change this guard and no other."""
    added, before, after = draft.edit_of(AddGuard), entries_in(original), entries_in(content)
    assert added is not None
    for name in after.faults.keys() - before.faults.keys():
        raise Problem("CHECK_FAILED", f"`{name}` is no guard. {after.faults[name]}", "Edit it again.")
    others = {guard for guard in before.guards.values() if not guard.stops_the_same_as(added.guard)}
    own = set(after.guards.values()) - others
    if len(own) != 1 or not others <= set(after.guards.values()):
        raise Problem("CHECK_FAILED", "An edit may change this one guard, and no other.", "Edit it again.")
    guard = own.pop()
    return replace(draft, title=guard.title, edits=(AddGuard(added.place, guard),))
