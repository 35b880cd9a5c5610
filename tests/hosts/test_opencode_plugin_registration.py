"""Registering the plugin with OpenCode, and taking it out again."""

import json

import pytest

from self_evolve.hosts.common.plugin import json_text
from self_evolve.hosts.opencode import plugin, plugin_list
from tests.support.host_drivers import write
from tests.support.plugins import plugin_health
from tests.support.product import snapshot

SPEC = "/home/zoë/my plugins/opencode"
CONFIGS = [
    "{}",
    '{"plugin":[]}',
    '{\n  "plugin": [\n  ],\n}\n',
    '\ufeff{\r\n\t"model": "a/b"\r\n}\r\n',
    '{ // "plugin": ["no"]\n  "agent": {"plugin": ["nested"]} /* } */\n}',
    '{"$schema": "https://example.org/x", "plugin": [ // mine\n  "one", ["two", {"a": [1]}],\n]}',
    '{"plugin": [\n  // none yet\n]}',
]


def configs(*folders):
    """OpenCode drops a .gitignore and its own packages into these folders whenever it starts."""
    names = ("opencode", "tui")
    return {path: held for folder in folders for path, held in snapshot(folder).items() if path.stem in names}


def listed(text):
    return json_text.parsed(text).get("plugin", [])


@pytest.mark.parametrize("text", CONFIGS)
def test_adding_and_removing_the_entry_keeps_every_other_byte(text):
    added = plugin_list.with_entry(text, SPEC)
    assert listed(added) == [SPEC, *listed(text)]
    assert plugin_list.with_entry(added, SPEC) == added
    assert plugin_list.without(added, SPEC) == text


@pytest.mark.parametrize(
    ("edited", "left"),
    [
        ('{"plugin": ["one", "ours"]}', '{"plugin": ["one"]}'),
        ('{"plugin": ["one", // why\n"ours"]}', '{"plugin": ["one" // why\n]}'),
        ('{"plugin": [["ours", {}], "two"]}', '{"plugin": [ "two"]}'),
        ('{"model": "a/b", "plugin": ["ours"]}', '{"model": "a/b"}'),
    ],
)
def test_the_entry_is_removed_wherever_the_person_has_moved_it(edited, left):
    assert plugin_list.without(edited, "ours") == left


@pytest.mark.parametrize("project_only", [False, True])
def test_installing_and_uninstalling_twice_leaves_the_config_as_it_was(cli, real_hosts, home, project, project_only):
    global_folder = real_hosts["opencode"].home / ".config/opencode"
    folder = project / ".opencode" if project_only else global_folder
    flags = ["--project"] if project_only else []
    mine = '{\n\t// mine\n\t"plugin":   ["./mine.js",],  "share":"disabled"\n}'
    write(home / "dotfiles/opencode.json", mine)
    folder.mkdir(exist_ok=True)
    (folder / "opencode.json").unlink(missing_ok=True)
    (folder / "opencode.json").symlink_to(home / "dotfiles/opencode.json")
    before = configs(folder, global_folder)

    for _ in range(2):
        cli("install", "opencode", *flags, cwd=project)
    [copy] = listed((folder / "tui.json").read_text())
    assert (folder / "opencode.json").read_text() == mine.replace("[", f"[{json.dumps(copy)},")
    assert plugin_health(cli, "opencode", cwd=project)["trusted"]
    assert plugin_health(cli, "opencode", cwd=home)["registered"] != project_only

    for _ in range(2):
        cli("uninstall", "opencode", *flags, cwd=project)
    assert configs(folder, global_folder) == before
    assert (folder / "opencode.json").read_text() == mine


def test_a_malformed_config_is_reported_and_nothing_is_half_registered(cli, real_hosts, home):
    folder = real_hosts["opencode"].home / ".config/opencode"
    write(folder / "tui.json", '{"theme": ')
    before = configs(folder)
    assert "tui.json" in cli.error("install", "opencode")["message"]
    assert configs(folder) == before


@pytest.mark.parametrize("entry", ["opencode-self-evolve@0.4.0", ["file:///opt/opencode-self-evolve/index.js", {}]])
def test_a_registered_opencode_self_evolve_is_found(home, entry):
    config = home / ".config/opencode/opencode.jsonc"
    write(config, '// "plugin": ["opencode-self-evolve"]\n{"plugin": ["another"]}')
    assert plugin.status(None).predecessor is None
    write(config, {"plugin": [entry]})
    assert plugin.status(None).predecessor == str(config)
