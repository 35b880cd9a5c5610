"""Puts the mechanical repairs in the inbox, for `doctor --fix`."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import register
from self_evolve.control.run import Run, ends_the_run
from self_evolve.doctor.audit.results import Repair, Result
from self_evolve.doctor.checks.places import hosts_missing
from self_evolve.doctor.findings import Finding
from self_evolve.doctor.repairs import Repairs
from self_evolve.errors import Problem
from self_evolve.library.host_views import HostViews
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.edits import ExactBytes, InstructionFile
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.propose import exact_draft, propose
from self_evolve.recommend.records import Draft, Reason
from self_evolve.skills.roots import folders_in_reach
from self_evolve.skills.scan import SkillFile
from self_evolve.store.database import Database, transaction
from self_evolve.text.excerpts import cleaned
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


def queue_instruction_repairs(db: Database, results: Sequence[Result]) -> Iterator[Item | Unfixed]:
    """Yields a recommendation for each repair, or why there is none. Several findings may share a repair."""
    settings, libraries = settings_store.load(db), dict[Path | None, Library]()
    repairs = {(one.repair.title, one.finding.path): one for one in reversed(results) if one.repair}
    for found in reversed(repairs.values()):
        assert found.repair is not None
        folder = found.repair.folder
        if folder not in libraries:
            libraries[folder] = Library.around(db, settings, folder) if folder else Library(db, settings, None)
        try:
            yield _queue_for_instructions(db, libraries[folder], found.finding, found.repair)
        except Problem as problem:
            if ends_the_run(problem):
                raise
            yield Unfixed(found.finding.path, f"{problem.cause} {problem.suggestion}")


def _queue_for_instructions(db: Database, library: Library, finding: Finding, repair: Repair) -> Item | Unfixed:
    if (
        library.root
        and repair.folder
        and (folders_in_reach(resolved(repair.folder)) or [library.root])[-1] != library.root
    ):
        return Unfixed(finding.path, f"Changes are made in the main worktree. Run this in {library.root}.")
    change = repair.change(library)
    for pending in recommendations.pending_for(db, change.target):
        if pending.lesson and (pending.original, pending.content) == (change.original, change.content):
            return item_of(pending)  # `learn` has drafted the same, with its evidence.
    why = f"{Path(finding.path).name}, line {finding.line}: {finding.message}"
    edit = ExactBytes(InstructionFile(), repair.lines, repair.replaced)
    draft = Draft(cleaned(repair.title), "offline", (edit,), Reason("fix", cleaned(why)))
    return _proposed(db, library, draft, change, finding.path)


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
    return _proposed(db, library, exact_draft(title, Reason("fix", why), repair.change), repair.change, path)


def _proposed(db: Database, library: Library, draft: Draft, change: Change, path: str) -> Item | Unfixed:
    with transaction(db):
        project = register(db, str(library.root)).id if library.reach == "project" else None
    queued = propose(Run(db), draft, change, library, project=project)
    return item_of(queued) if queued else Unfixed(path, "You have turned this repair down before.")
