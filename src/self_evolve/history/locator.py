"""Decides which project a part of a transcript belongs to, and which Off periods apply to it."""

import math
from collections import defaultdict
from functools import cache, partial

from self_evolve.control import lost_folders, off_periods, project_identity, projects
from self_evolve.control.off_periods import OffPeriods
from self_evolve.control.project_identity import Recorded
from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.history.exchanges import Locate
from self_evolve.hosts.common.history.events import Context
from self_evolve.hosts.common.history.protocol import Source


class Locator:
    """Finds the project of each context, and registers it if it is new. It looks at each folder once."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._owners: dict[str, Project] = {}
        self._on_branch: dict[str, set[str]] = defaultdict(set)
        self._named: dict[tuple[str, str, str], tuple[Project | None, bool]] = {}
        self._former = cache(partial(projects.former_folders, run.db))
        self._periods = cache(lambda project: run.off_periods_for(projects.get(run.db, project)))
        self._own_periods = cache(partial(off_periods.of_project, run.db))
        self._around = cache(partial(off_periods.around, run.db))

    def for_source(self, source: Source) -> Locate:
        return partial(self._locate, source.modified)

    def _locate(self, modified: float, context: Context) -> tuple[str, OffPeriods]:
        owner = self._owner(context).id
        former = self._former(context.folder)
        project = next((one.project for one in former if modified <= one.until), owner)
        # When a path changed hands is known only roughly, so what either side may have hidden stays hidden.
        others = [(owner, math.inf)] if project != owner else []
        others += [(one.project, one.until) for one in former if one.project != project]
        if context.remote:
            named, ran_elsewhere = self._by_remote(context, owner)
            if named and (ran_elsewhere or (former and named.id == owner)):
                project, others = named.id, []
            elif named and named.id != project:
                others.append((named.id, math.inf))
        # A clone inside an excluded folder is covered, wherever its project has its root.
        others += [(one, math.inf) for one in self._around(context.folder) - {owner, project}]
        if lost_folders.names_one_repository(context.branch):
            self._on_branch[context.branch].add(project)
        periods = self._periods(project)
        for other, until in others:
            periods = periods.joined(self._own_periods(other), until)
        return project, periods

    def _owner(self, context: Context) -> Project:
        """Returns the project that has the folder now, or that had it last if it is gone."""
        if context.folder not in self._owners:
            project = project_identity.registered(self._run.db, context.folder)
            if project is None:
                self._require_readable(context.folder)
                same = self._on_branch.get(context.branch, set())
                recorded = Recorded(context.remote, context.branch, context.commit, min(same) if len(same) == 1 else "")
                with self._run.storing():
                    project = project_identity.register(self._run.db, context.folder, recorded)
                self._former.cache_clear()
                self._around.cache_clear()
            self._owners[context.folder] = project
        return self._owners[context.folder]

    def _require_readable(self, folder: str) -> None:
        """Makes the transcript wait. A guess at its project would be stored for good, and might miss an exclusion."""
        if found := project_identity.obstacle(self._run.db, folder):
            path, problem = found
            self._run.unreadable[str(path.parent if path.name == ".git" else path)] = problem
            raise problem

    def _by_remote(self, context: Context, owner: str) -> tuple[Project | None, bool]:
        """Returns the project that has the recorded remote, and whether the session ran there and not in `owner`."""
        key, db = (context.folder, context.remote, context.commit), self._run.db
        if key not in self._named:
            recorded = Recorded(context.remote, commit=context.commit)
            named = project_identity.with_remote(db, context.remote)
            is_owner = named is not None and named.id == owner
            elsewhere = not is_owner and project_identity.ran_elsewhere(db, context.folder, named, recorded)
            if elsewhere and named is None:
                with self._run.storing():
                    named = project_identity.register_replaced(db, context.folder, context.remote)
            self._named[key] = named, elsewhere
        return self._named[key]
