"""Makes the report's one summary."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta

from msgspec.structs import asdict

from self_evolve.control import off_periods, projects
from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.hosts.registry import hosts_with
from self_evolve.library.library import Library
from self_evolve.outcome.guards import guard_outcomes
from self_evolve.outcome.summary import Alarm, Outcome, outcomes_in
from self_evolve.outcome.tracked import tracked_changes
from self_evolve.recommend.guards import accepted_guards
from self_evolve.report.activity import Activity, Cell, cell_of, day_of
from self_evolve.report.costs import ProjectFriction, Recurring, TokenCounter, recurring, rework
from self_evolve.report.records import Overhead, Report, Row, Tally
from self_evolve.text.tokens import tokens

_MOST_COSTLY, _MOST_PROJECTS, _MOST_EMPTY_WEEKS = 15, 5, 520


def collect(run: Run) -> Report:
    """`run` must have a copy of the state, since the projects and lessons that are met are written to it."""
    activity = Activity(run)
    known, excluded = projects.every(run.db), off_periods.excluded_projects(run.db)
    included = {name: known[name] for name in activity.exchanges if name not in excluded}
    candidates, reworked, unjudged = list[Recurring](), 0.0, 0
    for done, project in enumerate(included.values()):
        run.progress("Looking for what repeats", done, len(included))
        friction = ProjectFriction(run, project, activity.exchanges[project.id])
        candidates += friction.candidates()
        for exchange in friction.corrections:
            activity.cells[cell_of(exchange)].corrections += 1
        reworked += sum(span.end - span.start for span in map(rework, friction.corrections))
        unjudged += friction.unjudged
    costliest = sorted(recurring(candidates), key=lambda one: (-one.seconds, -len(one.spans), one.title))
    times = [exchange.at for name in included for exchange in activity.exchanges[name]]
    busiest = sorted(included.values(), key=lambda one: -len(activity.exchanges[one.id]))[:_MOST_PROJECTS]
    rows = _Rows(activity, {name for name in known if name not in excluded})
    [total] = rows.by(lambda _: "") or [Row()]
    return Report(
        **{name: getattr(total, name) for name in Tally.__struct_fields__},
        first=day_of(min(times)).isoformat() if times else None,
        last=day_of(max(times)).isoformat() if times else None,
        rework_seconds=round(reworked),
        unread_by_model=unjudged,
        weeks=_with_empty_weeks(rows.by(lambda cell: cell[0])),
        hosts=rows.by(lambda cell: cell[1]),
        projects=rows.by(lambda cell: known[cell[2]].root),
        costliest=[*map(TokenCounter(activity).costly, costliest[:_MOST_COSTLY])],
        overhead=[one for project in busiest for one in _overhead(run, project, activity)],
        changes=_changes(run, excluded),
        unreadable=activity.unreadable,
    )


def _changes(run: Run, excluded: set[str]) -> list[Outcome]:
    """Returns the outcomes of the rules, skills and guards in place, the latest first."""
    tracked = [one for one in tracked_changes(run.db) if one.latest.project not in excluded]
    hidden = {change.id for change, _ in accepted_guards(run.db) if change.project in excluded}
    guards = (one for one in guard_outcomes(run.db) if one.id not in hidden)
    return sorted([*outcomes_in(run.db, tracked, Alarm()), *guards], key=lambda one: one.applied_at, reverse=True)


class _Rows:
    def __init__(self, activity: Activity, included: set[str]) -> None:
        self._cells = {cell: tally for cell, tally in activity.cells.items() if cell[2] in included}
        exchanges = (one for name in included & activity.exchanges.keys() for one in activity.exchanges[name])
        self._sessions = {(cell_of(one), one.session) for one in exchanges}

    def by(self, name_of: Callable[[Cell], str]) -> list[Row]:
        """Returns the sums, the busiest first. A session counts in each row in which it has a turn."""
        rows: dict[str, Row] = defaultdict(Row)
        for cell, tally in self._cells.items():
            sums = {field: getattr(rows[name_of(cell)], field) + count for field, count in asdict(tally).items()}
            rows[name_of(cell)] = Row(**sums, name=name_of(cell))
        for name, _, _ in {(name_of(cell), cell[1], session) for cell, session in self._sessions}:
            rows[name].sessions += 1
        return sorted(
            (one for one in rows.values() if one.turns or one.tool_calls), key=lambda one: (-one.turns, one.name)
        )


def _with_empty_weeks(weeks: list[Row]) -> list[Row]:
    """Returns the weeks in order, with those in between. A gap of years is a wrong clock's, and is not filled."""
    by_name: Mapping[str, Row] = {one.name: one for one in weeks}
    days = sorted(map(date.fromisoformat, by_name))
    span = (days[-1] - days[0]).days // 7 if days else 0
    between = (days[0] + timedelta(weeks=number) for number in range(span if span < _MOST_EMPTY_WEEKS else 0))
    return [by_name.get(day.isoformat()) or Row(name=day.isoformat()) for day in sorted({*days, *between})]


def _overhead(run: Run, project: Project, activity: Activity) -> Iterator[Overhead]:
    library = Library(run.db, run.settings, project.id)
    if library.root is None or library.unreadable or not library.root.is_dir():
        return
    anywhere = set().union(*activity.skills_loaded.values())
    used = {one.host for one in activity.exchanges[project.id]}
    for host in (host for host in hosts_with("view") if host in used):
        listed = [entry for entry in library.host_views().of(host).entries if entry.listed]
        own = [entry for entry in listed if entry.file.is_own]
        loaded = {"project": activity.skills_loaded[project.id], "global": anywhere}
        idle = [one.name for one in own if loaded[one.file.reach].isdisjoint({one.name, one.file.path.parent.name})]
        size = sum(len(text.encode()) for text in library.loaded.texts([host]).values())
        listing = sum(len(f"- {entry.name}: {entry.description}\n") for entry in listed)
        yield Overhead(project.root, host, tokens(size), tokens(listing), len(listed), idle)
