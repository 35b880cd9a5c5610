"""The steps that follow an Apply or an Undo. Each can be repeated, so the next command finishes them after a crash."""

from self_evolve.apply import writer
from self_evolve.control import settings as settings_store
from self_evolve.ledger import draft_files
from self_evolve.prove.cases.from_history import keep_regression_cases
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.refresh import refresh_pending
from self_evolve.store.database import Database, transaction


def finish_decision(db: Database) -> None:
    """Settles interrupted writes, and finishes the last Apply or Undo. The caller holds the writer lock."""
    writer.settle_interrupted(db)
    if (unfinished := settings_store.load(db).unfinished_decision) is None:
        return
    for decided in recommendations.with_ids(db, [unfinished]):
        draft_files.remove_after_apply(decided)
        draft_files.restore_after_undo(decided)
        if decided.state == "applied" and not decided.draft.guard:
            keep_regression_cases(db, decided)
    draft_files.sync_all_with_files(db)
    refresh_pending(db)
    with transaction(db):
        settings_store.change(db, unfinished_decision=None)
