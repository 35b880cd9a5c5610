"""Keeps what the hook reads, and the hosts' hook lists, in step with the guards that the person has accepted."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from self_evolve.control import off_periods, projects
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.guards.places import accepted_path
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import AddGuard
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import state_folder
from self_evolve.store.moved_paths import bytes_of
from self_evolve.store.saving import replace_file


def refresh_hook_copy(db: Database) -> None:
    """Rewrites the hook's copy of the accepted guards if it is out of date. Every command that opens the state does.

    Emergency Stop is noted in it, and so reaches sessions that are running. Their hooks stay, for when it ends.
    """
    path = Path(accepted_path(str(state_folder())))
    if _copy(db) == bytes_of(path):
        return
    with transaction(db):  # So that of two processes, the one that has seen the later state writes last.
        with suppress(Problem):  # One host's malformed file must not hold up Emergency Stop. `install` reports it.
            switch_hooks(hook_projects(db))
        if (content := _copy(db)) is None:
            path.unlink(missing_ok=True)
        else:
            replace_file(path, content)


def switch_hooks(guarded: Sequence[dict[str, Any]]) -> None:
    """Gives each installed plugin the hooks that these projects' guards need. Raises once every host has been tried."""
    from self_evolve.hosts.common.plugin.protocol import hook_path
    from self_evolve.hosts.common.plugin.tool_hooks import AFTER, BEFORE, set_wanted_events
    from self_evolve.hosts.registry import hosts_with, plugin

    if not hook_path().exists():
        return
    has_needs = any("needs" in guard["table"] for project in guarded for guard in project["guards"])
    set_wanted_events([BEFORE, AFTER] if has_needs else [BEFORE] if guarded else [])
    problems = []
    for host in hosts_with("plugin"):
        try:
            plugin(host).update_tool_hooks([Path(project["root"]) for project in guarded])
        except (Problem, OSError) as error:
            problems.append(Problem.of(error))
    if problems:
        raise problems[0]


def hook_projects(db: Database) -> list[dict[str, Any]]:
    """Returns each project that has accepted guards, as `guards/in_force.py` takes them."""
    listed: dict[str, dict[str, Any]] = {}
    for one in recommendations.with_guards(db, "applied"):
        if (project := one.project) and (added := one.draft.edit_of(AddGuard)):
            if project not in listed:
                root = projects.get(db, project).root
                is_counted = settings_store.load(db).automatic and project not in off_periods.excluded_projects(db)
                folders = sorted({root, *projects.folders_of(db, project)})
                listed[project] = {"id": project, "root": root, "folders": folders, "counted": is_counted, "guards": []}
            guard = added.guard
            listed[project]["guards"].append({"key": guard.key, "table": guard.table, "pattern": vars(guard.pattern)})
    return [*listed.values()]


def _copy(db: Database) -> bytes | None:
    """Returns the copy's bytes, or None if there is no guard."""
    listed = hook_projects(db)
    return (
        msgspec.json.encode({"lifted": settings_store.load(db).emergency_stop, "projects": listed}) if listed else None
    )
