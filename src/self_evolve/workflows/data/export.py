"""Writes stored data to a private file, for the person to look at or hand on."""

import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from self_evolve.control import projects
from self_evolve.control import settings as settings_store
from self_evolve.control.project_identity import known_project
from self_evolve.guards import store as guard_store
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import Lesson, counted_for, current_lessons
from self_evolve.prove.store import unfinished_results
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import diff
from self_evolve.recommend.items import item_of
from self_evolve.recommend.proofs import replays_in
from self_evolve.recommend.records import Recommendation
from self_evolve.store import activity
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import EXPORT_PREFIX, exports_folder, make_private, unwritable
from self_evolve.text.scrub import scrub
from self_evolve.text.times import iso
from self_evolve.workflows.inspect import as_evidence
from self_evolve.workflows.state import open_state

Scope = Literal["observations", "proposals", "global-recommendations", "project", "all"]

MOST_ITEMS = 2000
_LONGEST_DIFF = 20_000
_SECTIONS = {
    "observations": ["observations"],
    "proposals": ["recommendations", "replays"],
    "global-recommendations": ["global_lessons", "global_recommendations"],
    "project": ["observations", "lessons", "recommendations", "replays", "unfinished_calls"],
    "all": [
        *("observations", "lessons", "recommendations", "replays", "unfinished_calls"),
        *("global_lessons", "global_recommendations"),
    ],
}


class Exported(Struct, frozen=True):
    path: str
    scope: str
    items: int
    truncated: bool
    expires: str


def export(scope: Scope) -> Exported:
    # In one transaction, so that a purge cannot pass between the reading and the writing.
    with open_state() as db, transaction(db):
        project = known_project(db, str(Path.cwd()))
        sections = _sections(
            db, projects.every(db) if scope == "all" else counted_for(db, project.id) if project else [], scope
        )
        chosen = {name: sections[name][:MOST_ITEMS] for name in _SECTIONS[scope]}
        truncated = any(len(sections[name]) > MOST_ITEMS for name in chosen)
        document = {"scope": scope, "exported": iso(time.time()), "truncated": truncated, **chosen}
        try:
            folder = make_private(exports_folder())
            with tempfile.NamedTemporaryFile(
                dir=folder, prefix=f"{EXPORT_PREFIX}{scope}-", suffix=".json", delete=False
            ) as file:
                file.write(msgspec.json.format(msgspec.json.encode(document)))
        except OSError as error:
            raise unwritable(error) from error
        activity.record(db, "exported", f"Exported: {scope}.")
        expires = iso(int(time.time()) + settings_store.load(db).export_hours * 3600)
    return Exported(file.name, scope, sum(map(len, chosen.values())), truncated, expires)


def _sections(db: Database, parts: Collection[str], scope: Scope) -> dict[str, list[Any]]:
    lessons, drafted = current_lessons(db, settings_store.load(db)), recommendations.in_states(db)
    return {
        "observations": as_evidence(db, evidence.observations_in(db, parts, MOST_ITEMS + 1)),
        "lessons": [_lesson(one) for one in lessons if one.project in parts],
        "recommendations": [_recommendation(db, one) for one in drafted if one.project in parts],
        "replays": replays_in(db, parts),
        "unfinished_calls": unfinished_results(db, parts, with_global=scope == "all"),
        "global_lessons": [_lesson(one) for one in lessons if not one.project],
        "global_recommendations": [_recommendation(db, one) for one in drafted if not one.project],
    }


def _lesson(lesson: Lesson) -> dict[str, Any]:
    counts = {"observations": lesson.observations, "sessions": lesson.sessions, "projects": lesson.project_count}
    return {"id": lesson.id, "kind": lesson.kind, "title": lesson.title, **counts}


def _recommendation(db: Database, recommendation: Recommendation) -> dict[str, Any]:
    """Returns a recommendation for export.

    The diff is scrubbed, since it shows the person's own file. A global one loses its reason, which may name a project.
    """
    shown = {
        **msgspec.structs.asdict(item_of(recommendation)),
        "diff": scrub(diff(recommendation.change))[:_LONGEST_DIFF],
    }
    if guard := recommendation.draft.guard:
        counts = guard_store.counts_of(recommendation.project or "", guard)
        shown |= {"guard": guard, "backtest": guard_store.backtest_of(db, recommendation.id), "counts": counts}
    return shown if recommendation.project else {**shown, "reason": ""}
