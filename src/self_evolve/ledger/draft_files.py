"""Keeps one recommendation in step with its file in a ledger's drafts folder. The file decides what it says."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from msgspec.structs import asdict, replace

from self_evolve.control import off_periods
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.ledger import drafts, folder
from self_evolve.ledger import store as ledgers
from self_evolve.ledger.store import DraftMark
from self_evolve.library.library import Library
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import (
    DraftFile,
    PromoteDraft,
    SkillNamed,
)
from self_evolve.recommend.records import IN_PLACE, Draft, Recommendation
from self_evolve.recommend.render import PROMOTED_SKILLS_FOLDER, promotion
from self_evolve.recommend.support import supersede
from self_evolve.skills.document import parse
from self_evolve.skills.reading import digest
from self_evolve.store.database import Database, transaction
from self_evolve.text.excerpts import cleaned
from self_evolve.text.scrub import has_secret, scrub
from self_evolve.text.sentences import listed, one_line


def read_draft(path: Path, data: bytes) -> tuple[Draft, bytes]:
    """Returns the draft that a file holds, and the skill that it would become.

    Both are scrubbed, since they are stored.
    """
    text, name = drafts.text_in(path, data), drafts.skill_name(path.parent.name)
    safe = scrub(text)
    content = drafts.promoted_bytes(safe, name)
    description = cleaned(parse(content).description)
    file = DraftFile(str(path), digest(data), text if safe == text else None, has_secret(text))
    return Draft(one_line(description, 200) or name, "agent", (PromoteDraft(SkillNamed(name), file),)), content


def attach(
    db: Database, recommendation: Recommendation, draft: Draft, content: bytes, library: Library
) -> Recommendation:
    """Stores the recommendation with that draft file as its source. The caller holds the transaction."""
    change = promotion(draft.skill, content, library)
    return mark_draft_file(db, recommendations.revise(db, recommendation, draft=draft, **asdict(change)))


def mark_draft_file(db: Database, stored: Recommendation) -> Recommendation:
    """Notes which recommendation a draft file belongs to. The caller holds the transaction."""
    file = stored.draft.file
    assert file is not None
    assert stored.project is not None
    ledgers.put_draft_mark(
        db, DraftMark(file.path, stored.project, stored.lesson, stored.id, file.hash, file.generated)
    )
    return stored


def sync_with_file(db: Database, recommendation: Recommendation, library: Library) -> Recommendation:
    """Returns the recommendation, updated if its draft file was edited, or withdrawn if that was moved or deleted."""
    file = recommendation.draft.file
    if file is None or library.root is None or library.unreadable or not library.root.is_dir():
        return recommendation
    path = Path(file.path)
    data, live = folder.read(path), promoted_skill(path, library)
    if digest(data) == file.hash and not live:
        return recommendation
    with transaction(db):
        current = recommendations.find(db, recommendation.id)
        if current.version != recommendation.version:
            return current
        if live:
            return supersede(db, current, f"It was promoted by hand, to {live}.")
        if data is None:
            return supersede(db, current, "Its draft file was deleted or moved away.")
        draft, content = read_draft(path, data)
        return attach(db, replace(current, hand_edit=None), replace(draft, author="person"), content, library)


def promoted_skill(path: Path, library: Library) -> Path | None:
    """Returns the skill that the draft at `path` has become.

    Its place decides, since `status: draft` may remain in it.
    """
    slug = path.parent.name
    names = (drafts.skill_name(slug), f"learned-{slug}")
    by_hand = (path.parents[4] / PROMOTED_SKILLS_FOLDER / name / "SKILL.md" for name in names)
    known = (skill.path for skill in library.skills if skill.name in names or skill.path.parent.name in names)
    return next(filter(os.path.lexists, by_hand), None) or next(known, None)


def lessons_already_drafted(db: Database) -> set[str]:
    """Returns the lessons that have had their one draft file.

    A lesson whose generated draft was withdrawn and never edited may have it back, so it is left out.
    """
    marks = ledgers.draft_marks(db).values()
    withdrawn = {one.id: one for one in recommendations.in_states(db, ["superseded"])} if marks else {}
    return {
        mark.lesson
        for mark in marks
        if not (mark.recommendation in withdrawn and is_as_generated(withdrawn[mark.recommendation].draft.file))
    }


def is_as_generated(file: DraftFile | None) -> bool:
    """Whether self-evolve wrote the file, and it is still unedited."""
    with suppress(Problem):
        return file is not None and file.generated and digest(folder.read(Path(file.path))) == file.hash
    return False


def notes(recommendation: Recommendation) -> list[str]:
    """Returns what review says about the recommendation's draft file."""
    if (file := recommendation.draft.file) is None:
        return []
    found = [f"You can edit the draft in {file.path}."]
    if file.text is None and not file.has_secret:
        found.append("E-mail addresses in the draft are replaced. To keep them, move its folder by hand.")
    if others := drafts.other_files(Path(file.path)):
        found.append(f"Only SKILL.md is promoted. To take {listed(others)} along, move the folder by hand.")
    return found


def remove_after_apply(applied: Recommendation) -> None:
    """Deletes the draft file of an applied recommendation, unless Undo could not put its whole folder back."""
    file = applied.draft.file
    if applied.state == "applied" and file and file.text is not None and not drafts.other_files(Path(file.path)):
        drafts.discard(Path(file.path), file.hash)


def restore_after_undo(undone: Recommendation) -> None:
    file = undone.draft.file
    if undone.state == "undone" and file and file.text is not None:
        drafts.put_back(Path(file.path), file.text.encode())


def mark_drafts_for_deletion(db: Database, purged: Iterable[Recommendation]) -> None:
    """Marks the generated draft files of purged recommendations for deletion, since they repeat the evidence.

    One that anyone else wrote or edited stays.
    """
    owed = [
        (file.path, file.hash, one.state in ("pending", "superseded"))
        for one in purged
        if one.state not in IN_PLACE and (file := one.draft.file) and file.generated and file.text is not None
    ]
    settings_store.change(db, drafts_owed=[*settings_store.load(db).drafts_owed, *owed])


def delete_marked_drafts(db: Database) -> None:
    """Deletes the marked draft files. Call it after the purge's commit, so that a purge that fails leaves them too."""
    with transaction(db):
        for path, expected, may_return in settings_store.load(db).drafts_owed:
            if drafts.discard(Path(path), expected) and may_return:
                ledgers.forget_draft(db, path)
        settings_store.change(db, drafts_owed=())


def sync_all_with_files(db: Database) -> None:
    """Syncs each pending recommendation with its draft file, except in an excluded project."""
    settings, excluded = settings_store.load(db), off_periods.excluded_projects(db)
    library_of = cache(partial(Library, db, settings))
    for pending in recommendations.in_states(db, ["pending"]):
        if pending.draft.file and pending.project not in excluded:
            with suppress(Problem):  # Review shows it as an obstacle.
                sync_with_file(db, pending, library_of(pending.project))
