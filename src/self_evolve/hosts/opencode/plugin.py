"""Registers the plugin package with OpenCode, which lists its server half and its TUI half in separate files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from self_evolve.errors import Problem
from self_evolve.hosts.common.plugin.config_file import ConfigFile, was_interrupted
from self_evolve.hosts.common.plugin.edits_meanwhile import Syntax, Values
from self_evolve.hosts.common.plugin.protocol import (
    Registration,
    copy_folder,
    copy_plugin,
    plugins_folder,
    run_installer,
)
from self_evolve.hosts.common.plugin.skill import write_skill
from self_evolve.hosts.common.plugin.tool_hooks import wanted_events
from self_evolve.hosts.opencode import plugin_list
from self_evolve.hosts.opencode.home import CONFIG_NAMES, config_folder, global_config_folders
from self_evolve.skills.reading import existing, matching, text_or_nothing
from self_evolve.text.formats import json_value

HAS_SIDEBAR = True
GUARD_NOTE = ""
PACKAGE = Path(__file__).with_name("package")
_COPY = "opencode"
_PREDECESSOR = "opencode-self-evolve"
_TUI_NAMES = ("tui.json", "tui.jsonc")
# OpenCode never writes a file on one line, so a file that is exactly this again is one that we made.
_NEW_FILES = {
    "opencode": '{ "$schema": "https://opencode.ai/config.json" }\n',
    "tui": '{ "$schema": "https://opencode.ai/tui.json" }\n',
}


def config_files(project: Path | None) -> list[Path]:
    return [(existing(*half) or half)[0] for half in _halves(project)]


def register(project: Path | None) -> None:
    spec = str(copy_plugin(PACKAGE, _COPY, {"COPIED": "yes"}))
    is_listed = all(any(spec in _entries(path) for path in half) for half in _halves(project))
    if is_listed and not any(map(was_interrupted, [*_paths(project), *_also_loaded(project)])):
        return
    own = _files(_paths(project))
    for file in (file for file in own if not file.is_blank):
        if not isinstance(file.parsed_by(json_value), dict):
            raise file.malformed("is malformed (it must be an object)")
    others = _files(_also_loaded(project))
    with ExitStack() as stack:
        for file in (*others, *own):
            stack.enter_context(file.watched())
        run_installer("opencode", "plugin", spec, *([] if project else ["--global"]), folder=project)
    # The installer checks the package and picks the files, but it also reformats them and adds `$schema`.
    for file in (*others, *own):
        if file in own and spec in _entries(file.path):
            file.write(_registered(file, spec))
        else:
            file.restore()
    if not status(project).trusted:
        message = f"OpenCode did not list the plugin in {config_files(project)[0].parent}."
        raise Problem("INSTALLER_FAILED", message, f'Add "{spec}" to "plugin" in opencode.json and tui.json there.')


def unregister(project: Path | None) -> None:
    for file in _files(filter(was_interrupted, _also_loaded(project))):
        file.restore()
    for file in _files(_paths(project)):
        if (rest := _without_ours(file.original)) != file.original:
            file.write_without(_NEW_FILES[file.path.stem], rest)
        elif was_interrupted(file.path):
            file.restore()


def status(project: Path | None) -> Registration:
    listed = [any(_ours() & {*_entries(path)} for path in half) for half in _halves(project)]
    mend = "self-evolve install opencode" + (" --project" if project else "")
    return Registration(
        registered=any(listed),
        trusted=all(listed),
        next_step=f"Only one half of the plugin is listed. Run: {mend}" if any(listed) != all(listed) else None,
        predecessor=_predecessor(project or Path.cwd()),
    )


def update_tool_hooks(projects: Sequence[Path]) -> None:
    """The plugin reads the wanted events itself. A copy from before there were guards is replaced."""
    copy = plugins_folder() / _COPY
    if wanted_events() and copy.is_dir() and not (copy / "guards.js").exists():
        copy_folder(PACKAGE, _COPY, {"COPIED": "yes"})


def update_skill(*, wanted: bool) -> None:
    write_skill(plugins_folder() / _COPY, wanted=wanted)


def _halves(project: Path | None) -> list[list[Path]]:
    folder = project / ".opencode" if project else config_folder()
    return [[folder / name for name in names] for names in (CONFIG_NAMES, _TUI_NAMES)]


def _paths(project: Path | None) -> list[Path]:
    return [path for half in _halves(project) for path in half]


def _also_loaded(project: Path | None) -> list[Path]:
    """Returns the other files that the installer loads on its way, which is enough to change them."""
    return [*_paths(None), *(project / name for name in CONFIG_NAMES)] if project else []


def _files(paths: Iterable[Path]) -> list[ConfigFile]:
    return [ConfigFile(path, Syntax(is_json=True, without_ours=_values_without_ours)) for path in paths]


def _values_without_ours(values: Values) -> Values:
    rest = {key: value for key, value in values.items() if key != "$schema"}
    if isinstance(rest.get("plugin"), list):
        rest["plugin"] = [entry for entry in rest["plugin"] if entry not in [*_ours()]]
    return {key: value for key, value in rest.items() if (key, value) != ("plugin", [])}


def _ours() -> set[str]:
    """Returns the specs of our plugin: the copy, and the package itself, which a person registers by hand."""
    return {spec for folder in (plugins_folder() / _COPY, PACKAGE) for spec in (str(folder), folder.as_uri())}


def _entries(path: Path) -> list[str]:
    return plugin_list.entries(text_or_nothing(path))


def _registered(file: ConfigFile, spec: str) -> str:
    return plugin_list.with_entry(_without_ours(file.text_or(_NEW_FILES[file.path.stem])), spec)


def _without_ours(text: str) -> str:
    for spec in _ours():
        text = plugin_list.without(text, spec)
    return text


def _predecessor(folder: Path) -> str | None:
    around = [place for parent in (folder, *folder.parents) for place in (parent, parent / ".opencode")]
    places = [*global_config_folders(), *around]
    files = [config_folder() / "config.json", *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")]))]
    files += [place / name for place in places for name in (*CONFIG_NAMES, *_TUI_NAMES)]
    found = [path for path in files if any(_PREDECESSOR in spec for spec in {*_entries(path)} - _ours())]
    # OpenCode also loads whatever lies in these folders.
    for place in (*global_config_folders(), folder / ".opencode"):
        found += [path for name in ("plugin", "plugins") for path in matching(place / name, f"{_PREDECESSOR}*")]
    return str(found[0]) if found else None
