"""What each host's `plugin` module provides, and the files that all plugins share.

Plugins are copied out of the package into `plugins_folder()`, which neither an upgrade nor `purge --all` touches.
Two scripts lie at its top, and they are all that a plugin needs to know:

    self-evolve ARGUMENT...   runs the product, wherever it is installed now; exits with 127 when it is gone
    hook HOST turn-end        records that HOST's plugin has fired and detaches `self-evolve work`; always exits with 0
    hook HOST before-tool     prints the host's denial if a guard stops the call on stdin; `after-tool` prints nothing
"""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import platformdirs
from msgspec import Struct

import self_evolve
from self_evolve.errors import Problem
from self_evolve.hosts.names import HOSTS
from self_evolve.store.folder import make_private, state_folder
from self_evolve.store.saving import replace_file, sweep_temporaries

SHIPPED = Path(__file__).with_name("plugin_files")
_INSTALLER_SECONDS = 180


class Registration(Struct, frozen=True):
    registered: bool
    trusted: bool
    """Whether it is registered, and the host will run it without a further step."""
    next_step: str | None = None
    """What the person has to do in the host before it is trusted."""
    predecessor: str | None = None
    """The config file in which opencode-self-evolve is registered."""


class Plugin(Protocol):
    """A host's `plugin` module. `project` is the root of a project-only registration, or None for the global one."""

    HAS_SIDEBAR: bool
    """Whether the plugin shows new recommendations in the host's own interface."""
    GUARD_NOTE: str
    """What a person should know before their first guard, or ""."""

    def config_files(self, project: Path | None) -> list[Path]:
        """Returns the host's files that `register` and `unregister` change, to show beforehand."""

    def register(self, project: Path | None) -> None:
        """Copies the plugin into `plugins_folder()` and registers it. Doing it again only refreshes the copy."""

    def unregister(self, project: Path | None) -> None:
        """Removes the registration, if there is one. The copy stays, because another registration may use it."""

    def status(self, project: Path | None) -> Registration:
        """Returns the registration as the files show it. Does not start the host."""

    def update_tool_hooks(self, projects: Sequence[Path]) -> None:
        """Sets up the hooks of `tool_hooks.wanted_events`, for the guards of these projects. Starts no host."""

    def update_skill(self, *, wanted: bool) -> None:
        """Puts the skill in the copies that the host loads, or takes it out. Starts no host."""


def plugins_folder() -> Path:
    return platformdirs.user_data_path("self-evolve") / "plugins"


def launcher_path() -> Path:
    return plugins_folder() / "self-evolve"


def hook_path() -> Path:
    return plugins_folder() / "hook"


def fired_path(host: str) -> Path:
    """Returns the empty file that the hook touches."""
    return plugins_folder() / f"{host}.fired"


def copy_plugin(shipped: Path, name: str, values: Mapping[str, str] | None = None) -> Path:
    """Copies a shipped folder to `plugins_folder() / name`, and the two scripts beside it. Returns the copy.

    Each `@KEY@` in a file becomes `values[KEY]`. `@PLUGINS@` becomes `plugins_folder()`, quoted for a shell.
    """
    make_private(plugins_folder())
    for script in (launcher_path(), hook_path()):
        copy_script(script)
    return copy_folder(shipped, name, values)


def copy_script(script: Path) -> None:
    sweep_temporaries(script)
    replace_file(script, filled(SHIPPED / script.name), mode=0o700)


def copy_folder(shipped: Path, name: str, values: Mapping[str, str] | None = None) -> Path:
    folder = plugins_folder()
    copies = {folder / name / path.relative_to(shipped): path for path in shipped.rglob("*") if path.is_file()}
    for copy, source in copies.items():
        replace_file(copy, filled(source, values))
    for path in list((folder / name).rglob("*")):
        if path.is_file() and path not in copies:
            path.unlink()
    return folder / name


def run_installer(host: str, *arguments: str, folder: Path | None = None) -> str:
    """Runs the host's own program in `folder`, or else in an empty one, and returns what it printed."""
    from self_evolve.models.failures import with_quote
    from self_evolve.models.process import run_child

    if not (program := shutil.which(host)):
        raise Problem("HOST_NOT_FOUND", f"There is no `{host}` on PATH.", f"Install {HOSTS[host]}, or add it to PATH.")
    with tempfile.TemporaryDirectory(prefix="self-evolve-install-", ignore_cleanup_errors=True) as empty:
        command = [str(Path(program).absolute()), *arguments]
        try:
            done = run_child(command, name=HOSTS[host], timeout=_INSTALLER_SECONDS, folder=folder or Path(empty))
            if not done.exit_code:
                return done.stdout
            # It may reprint the config file, keys and all.
            cause = with_quote("failed", done.stderr.strip() or done.stdout, prompt="")
        except Problem as problem:  # Its advice is about choosing a model.
            cause = f"did not finish. {problem.message.rstrip('.')}"
    message = f"`{shlex.join([host, *arguments])}` {cause}."
    raise Problem("INSTALLER_FAILED", message, "Put that right, then run the command again.", retryable=True)


def _places() -> dict[str, str]:
    package = Path(self_evolve.__file__).parents[1]
    places = {"PLUGINS": plugins_folder(), "PYTHON": sys.executable, "STATE": state_folder(), "PACKAGE": package}
    return {key: shlex.quote(str(place)) for key, place in places.items()}


def filled(source: Path, values: Mapping[str, str] | None = None) -> bytes:
    """Returns a shipped file's bytes, with each `@KEY@` filled in."""
    content = source.read_bytes()
    for key, value in (_places() | dict(values or {})).items():
        content = content.replace(f"@{key}@".encode(), os.fsencode(value))
    return content
