"""Puts the mechanical repairs in the inbox, for `doctor --fix`."""

from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.doctor.checks.places import hosts_missing
from self_evolve.doctor.findings import Finding
from self_evolve.doctor.repairs import Repairs
from self_evolve.errors import Problem
from self_evolve.library.host_views import HostViews
from self_evolve.library.library import Library
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.propose import exact_draft, propose
from self_evolve.recommend.records import Reason
from self_evolve.skills.scan import SkillFile
from self_evolve.store.database import Database, transaction
from self_evolve.text.sentences import listed


class Unfixed(Struct, frozen=True):
    path: str
    reason: str


def queue_repairs(db: Database, views: HostViews, findings: Sequence[Finding]) -> Iterator[Item | Unfixed]:
    """Yields a recommendation for each file with a fixable finding, or why it has none, in the order of harm."""
    settings, files = settings_store.load(db), {str(file.real): file for file in views.files}
    everywhere = Library(db, settings, None)
    around = cache(lambda folder: Library.around(db, settings, folder))
    repairs_in = cache(lambda library: Repairs(views, library))
    reasons: dict[str, list[Finding]] = {}
    for finding in findings:
        for path in (finding.related or [finding.path]) if finding.fixable else ():
            reasons.setdefault(path, []).append(finding)
    for path, found in reasons.items():
        file = files[path]
        library = around(file.root) if file.reach == "project" else everywhere
        try:
            yield _queue(db, views, repairs_in(library), library, file, found)
        except Problem as problem:
            if problem.code not in ("UNSAFE_PATH", "CHECK_FAILED"):
                raise
            yield Unfixed(path, f"{problem.cause} {problem.suggestion}")


def _queue(
    db: Database, views: HostViews, repairs: Repairs, library: Library, file: SkillFile, found: Sequence[Finding]
) -> Item | Unfixed:
    path, to_link = str(file.real), any(finding.code == "NOT_READ" for finding in found)
    if library.root and not file.root.resolve().is_relative_to(library.root) and not file.path.is_symlink():
        return Unfixed(path, f"Changes are made in the main worktree. Run this in {library.root}.")
    if obstacle := repairs.obstacle(file):
        return Unfixed(path, obstacle)
    repair = repairs.of(file, hosts_missing(views, file) if to_link else ())
    if repair is None:
        return Unfixed(path, "The place for its link is taken, or is not one that self-evolve may write to.")
    title = f"Fix the {file.path.parent.name} skill: {listed(repair.steps)}."
    why = " ".join(one.message if one.path == path else f"No host of yours reads {one.path}." for one in found)
    with transaction(db):
        project = register(db, str(library.root)).id if library.reach == "project" else None
    draft = exact_draft(title, Reason("fix", why), repair.change)
    queued = propose(Run(db), draft, repair.change, library, project=project)
    return item_of(queued) if queued else Unfixed(path, "You have turned this repair down before.")
