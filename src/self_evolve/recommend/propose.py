"""Queues a change that is known by its exact bytes: a mechanical fix, an Undo, a retirement or a lost change."""

import hashlib
import time

from msgspec.structs import asdict, replace

from self_evolve.control import projects
from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.library.library import Library
from self_evolve.recommend import holds, removal
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change, exact_draft
from self_evolve.recommend.checks import check, require_passed
from self_evolve.recommend.records import Cause, Draft, Kind, Recommendation
from self_evolve.recommend.support import supersede
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.rows import new_id


def offer(db: Database, library: Library, *, kind: Kind, title: str, why: str, change: Change) -> Recommendation | None:
    """`library` is of the reach of the files that change."""
    with transaction(db):
        project = register(db, str(library.root)).id if library.reach == "project" else None
        return put_forward(db, library, project, exact_draft(kind, title, why, change), change)


def offer_retirement(run: Run, made: Recommendation, cause: Cause, why: str) -> Recommendation | None:
    """`made` is the change that created the skill. One that has gained other files is the person's by now."""
    library = Library(run.db, run.settings, made.project)
    skill = next((skill for skill in library.skills if str(skill.path) == made.target), None)
    if skill is None or not removal.stands_alone(skill):
        return None
    gone = removal.deletion(skill)
    change = Change(gone.path, gone.original, b"", gone.links, removes=True)
    with run.storing():
        ends = removal.changes_in(skill.path, recommendations.in_states(run.db, ["applied"]))
        draft = replace(exact_draft("retire", f"Retire the {skill.name} skill.", why, change), ends=ends, cause=cause)
        return put_forward(run.db, library, made.project, draft, change, automatic=run.automatic)


def put_forward(
    db: Database,
    library: Library,
    project: str | None,
    draft: Draft,
    change: Change,
    *,
    lesson: str = "",
    automatic: bool = False,
) -> Recommendation | None:
    """The one that is queued, new or not. None if the person has turned it down. The caller holds the transaction."""
    subject = repr((draft.kind, draft.ends or (change.target, change.content, change.links)))
    draft = replace(draft, mark=f"{project or 'global'}:{hashlib.sha256(subject.encode()).hexdigest()}")
    if holds.find(db, draft.mark):
        return None
    for path in change.paths:
        library.require_writable(path)
    require_passed(check(draft, change, library, projects.roots(db)), "Make this change by hand.")
    for earlier in recommendations.pending_for(db, change.target):
        if earlier.draft.mark == draft.mark and change.is_based_like(earlier):
            return earlier
        if earlier.draft.kind == draft.kind:
            supersede(db, earlier, "A newer recommendation for the same file has replaced it.")
    fields = {"draft": draft, "support": 0, "created": time.time(), "requested": True, **asdict(change)}
    queued = recommendations.revise(db, Recommendation(new_id(), lesson, project, "pending", **fields))
    activity.record(db, "offered", f"Recommendation {queued.id} was queued.", automatic=automatic)
    return queued
