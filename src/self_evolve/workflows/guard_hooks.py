"""Keeps what the hook reads, and the hosts' hook lists, in step with the guards that the person has accepted."""

from pathlib import Path
from typing import Any

import msgspec

from self_evolve.control import off_periods, projects
from self_evolve.control import settings as settings_store
from self_evolve.guards.places import accepted_path
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import AddGuard
from self_evolve.store.database import Database, transaction
from self_evolve.store.folder import state_folder
from self_evolve.store.moved_paths import bytes_of
from self_evolve.store.saving import replace_file


def refresh_hook_copy(db: Database) -> None:
    """Rewrites the hook's copy of the accepted guards if it is out of date. Every command that opens the state does.

    Under Emergency Stop it is empty, which reaches sessions that are running. Their hooks stay, for when it is lifted.
    """
    path = Path(accepted_path(str(state_folder())))
    if _copy(db)[0] == bytes_of(path):
        return
    with transaction(db):  # So that of two processes, the one that has seen the later state writes last.
        content, events = _copy(db)
        switch_hooks(events)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            replace_file(path, content)


def restore_hooks(db: Database) -> None:
    """Gives a plugin that has just been copied the hooks that the guards need."""
    switch_hooks(_copy(db)[1])


def switch_hooks(events: list[str]) -> None:
    from self_evolve.hosts.common.plugin.protocol import hook_path
    from self_evolve.hosts.common.plugin.tool_hooks import set_wanted_events
    from self_evolve.hosts.registry import hosts_with, plugin

    if hook_path().exists():
        set_wanted_events(events)
        for host in hosts_with("plugin"):
            plugin(host).update_tool_hooks()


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


def _copy(db: Database) -> tuple[bytes | None, list[str]]:
    """Returns the copy's bytes, or None if there is no guard, and the events for which a hook is needed."""
    if not (listed := hook_projects(db)):
        return None, []
    has_needs = any("needs" in guard["table"] for project in listed for guard in project["guards"])
    events = ["before-tool", *(["after-tool"] if has_needs else [])]
    # The events are in it so that a change of them alone, as under Emergency Stop, is noticed.
    copy = {"events": events, "projects": [] if settings_store.load(db).emergency_stop else listed}
    return msgspec.json.encode(copy), events
