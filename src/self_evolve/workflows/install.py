"""Registers the plugins with the hosts, and takes them out again."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from self_evolve.control import boundary
from self_evolve.control import settings as settings_store
from self_evolve.errors import Problem
from self_evolve.hosts.common.plugin.protocol import fired_path, plugins_folder
from self_evolve.hosts.models import remember_provider
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with, plugin, require_part
from self_evolve.store import activity
from self_evolve.store.database import transaction
from self_evolve.text.sentences import listed
from self_evolve.text.times import ago, iso
from self_evolve.workflows.guard_hooks import hook_projects, switch_hooks
from self_evolve.workflows.preferences import current_settings
from self_evolve.workflows.state import open_state, require_person
from self_evolve.workflows.switches import turn_off


class PluginState(Struct, frozen=True):
    host: str
    registered: bool
    trusted: bool
    fired: bool
    last_fired: str | None
    scope: str | None
    """Where it is registered: `global` or `project`."""
    next_step: str | None

    @property
    def in_words(self) -> str:
        if not self.registered:
            return "not registered"
        fired = f"last fired {ago(self.last_fired)}" if self.last_fired else "has not fired yet"
        where = " for this project" if self.scope == "project" else ""
        return f"registered{where}, {'trusted' if self.trusted else 'not trusted'}, {fired}"


class Plan(Struct, frozen=True):
    changes: dict[str, list[str]]
    """For each host, the files of its own that will change."""
    project: str | None
    plugins_folder: str
    off_because: str | None = None
    """Why automatic work will start Off."""

    @property
    def can_use_notice(self) -> bool:
        """Whether any of the hosts has no sidebar, and so needs a line at session start to tell of news."""
        return not all(plugin(host).HAS_SIDEBAR for host in self.changes)


def plugin_state(host: str) -> PluginState:
    """Returns the plugin's state for a session in the working directory."""
    scope, found = "global", plugin(host).status(None)
    if not found.registered:
        scope, found = "project", plugin(host).status(_project_root())
    fired = iso(fired_path(host).stat().st_mtime) if fired_path(host).exists() else None
    step = found.next_step if found.registered else f"self-evolve install {host}" if shutil.which(host) else None
    return PluginState(
        host, found.registered, found.trusted, bool(fired), fired, scope if found.registered else None, step
    )


def plan_install(hosts: Sequence[str], *, project_only: bool) -> Plan:
    require_person("install the plugins")
    present = [host for host in hosts_with("plugin") if shutil.which(host)]
    if missing := [host for host in _checked(hosts) if host not in present] or (
        [] if present else list(hosts_with("plugin"))
    ):
        message = f"Not found on PATH: {', '.join(missing)}."
        raise Problem(
            "HOST_NOT_FOUND", message, "Install the host, or add it to PATH.", consequence="Nothing was changed."
        )
    is_first = current_settings().boundary is None
    return _plan(hosts or present, _scope(project_only=project_only), _why_off() if is_first else None)


def plan_uninstall(hosts: Sequence[str], *, project_only: bool) -> Plan:
    """Returns what `uninstall` would change. It needs no state, so it works after `purge --all` too."""
    project = _scope(project_only=project_only)
    known = [host for host in hosts_with("plugin") if shutil.which(host) or plugin(host).status(project).registered]
    return _plan(_checked(hosts) or known, project)


def install(plan: Plan, *, notice: bool | None, ledger: bool, skill: bool | None = None) -> list[PluginState]:
    require_person("install the plugins")
    # Both come before any hook can start a worker.
    if plan.off_because:
        turn_off()
    with open_state() as db, transaction(db):
        if (settings := settings_store.load(db)).boundary is None:
            settings_store.change(db, boundary=boundary.starting_now(settings))
            activity.record(db, "set-up", "The plugins were set up. Automatic work reads nothing older.")
        if notice is not None:
            settings_store.change(db, session_notice=notice)
        if skill is not None:
            settings_store.change(db, plugin_skill=skill)
    remember_provider(current_settings().model_spec)
    if ledger:
        from self_evolve.workflows.ledger import opt_in

        opt_in(Path.cwd())

    def register(host: str, project: Path | None) -> None:
        try:
            plugin(host).register(project)
        finally:  # The hosts share a copy, which has been reset even if this one's installer failed.
            with open_state() as db:
                for other in hosts_with("plugin"):
                    plugin(other).update_skill(wanted=settings_store.load(db).plugin_skill is not False)
                switch_hooks(hook_projects(db))

    return _for_each_host(plan, register)


def uninstall(plan: Plan) -> list[PluginState]:
    def unregister(host: str, project: Path | None) -> None:
        plugin(host).unregister(project)
        if project:
            with suppress(Problem), open_state(create=False) as db:
                switch_hooks(hook_projects(db))
        if not plugin(host).status(None).registered:
            fired_path(host).unlink(missing_ok=True)

    return _for_each_host(plan, unregister)


def _for_each_host(plan: Plan, act: Callable[[str, Path | None], None]) -> list[PluginState]:
    """Acts on each host, and reports the failures together, so that one host does not hold up the others."""
    problems: dict[str, Problem] = {}
    for host in plan.changes:
        try:
            act(host, Path(plan.project) if plan.project else None)
        except (Problem, OSError) as error:
            problems[host] = Problem.of(error)
    if problems:
        first = next(iter(problems.values()))
        done = [HOSTS[host] for host in plan.changes if host not in problems]
        said = [f"{HOSTS[host]}: {problem.message}" for host, problem in problems.items()]
        said += [f"It worked for {listed(done)}."] if done else []
        raise Problem(first.code, "\n".join(said), first.suggestion, retryable=first.retryable)
    return [plugin_state(host) for host in plan.changes]


def _plan(hosts: Sequence[str], project: Path | None, off_because: str | None = None) -> Plan:
    changes = {host: [str(path) for path in plugin(host).config_files(project)] for host in hosts}
    return Plan(changes, str(project) if project else None, str(plugins_folder()), off_because)


def _checked(hosts: Sequence[str]) -> Sequence[str]:
    for host in hosts:
        if host not in HOSTS:
            raise Problem(
                "INVALID_FLAG", f"`{host}` is not a host.", f"Name any of: {', '.join(hosts_with('plugin'))}."
            )
        require_part(host, "plugin")
    return hosts


def _project_root() -> Path:
    """Returns the top of this worktree, which is where a host looks for a project's settings."""
    here, home = Path.cwd(), Path.home().resolve()
    return next((top for top in (here, *here.parents) if top != home and (top / ".git").exists()), here)


def _scope(*, project_only: bool) -> Path | None:
    if project_only and _project_root() == Path.home().resolve():
        message = "Your home folder is not a project."
        raise Problem(
            "INVALID_FLAG", message, "Run it in a project, or leave out --project.", consequence="Nothing was changed."
        )
    return _project_root() if project_only else None


def _why_off() -> str | None:
    """Returns why automatic work has to start Off. It checks every host, since the worker reads every history."""
    for host in hosts_with("plugin"):
        if where := plugin(host).status(None).predecessor or plugin(host).status(_project_root()).predecessor:
            return (
                f"opencode-self-evolve is registered in {where}. Whether you turned it Off or excluded projects there "
                "is unknown to self-evolve, so automatic recommendations start Off. Run `self-evolve exclude` in each "
                "project that must not be read, then `self-evolve on`."
            )
    return None
