"""`install` and `uninstall` while the person edits the host's settings, and when they are killed."""

import os
import signal

import pytest

from self_evolve.hosts.common.plugin.edits_meanwhile import Syntax, with_edits
from self_evolve.hosts.common.plugin.protocol import plugins_folder
from tests.faults.killing import Killing, files_outside_state
from tests.support.host_drivers import write

JSON = '{\n  // my note\n  "theme":  "dark",\n  "beep": true\n}\n'
TOML = '# my note\ntheme  = "dark"\nbeep = true\n'
SETTINGS = {
    "claude": (".claude/settings.json", JSON),
    "copilot": (".copilot/settings.json", JSON),
    "codex": (".codex/config.toml", TOML),
    "opencode": (".config/opencode/opencode.json", JSON),
}
EDIT = 'sed -i s/dark/light/ "$file"'
DROP_COMMENTS = """sed -i '/my note/d' "$file" """
LIST_PLUGIN = """for one in "$file" "${file%/*}/tui.json"; do
  [ -e "$one" ] || printf '{\\n"$schema": "x"}' >"$one"
  grep -q plugin "$one" || sed -i "1s|{|{\\"plugin\\": [\\"$2\\"],|" "$one"
done"""


class Host:
    def __init__(self, name, home, programs):
        self.name, self._program = name, programs / name
        self.file, self.text = home / SETTINGS[name][0], SETTINGS[name][1]
        write(self.file, self.text)
        self.does()

    def does(self, *lines):
        """Sets what the stand-in for its installer does."""
        last = [LIST_PLUGIN] if self.name == "opencode" else []
        write(self._program, "\n".join(["#!/bin/sh", f"file='{self.file}'", *lines, *last, ""]))
        self._program.chmod(0o700)


@pytest.fixture(params=SETTINGS)
def host(request, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "programs"), prepend=os.pathsep)
    return Host(request.param, home, tmp_path / "programs")


only_copilot = pytest.mark.parametrize("host", ["copilot"], indirect=True)


def test_an_edit_during_install_or_uninstall_is_kept(cli, host):
    host.does(EDIT)
    assert cli("install", host.name)["hosts"][0]["registered"]
    host.does('sed -i "s/my note/my new note/" "$file"')
    cli("uninstall", host.name)
    note = "my note" if host.name == "opencode" else "my new note"  # Its plugin is removed with no installer.
    assert host.file.read_text() == host.text.replace("dark", "light").replace("my note", note)


def test_an_edit_is_kept_when_the_installer_fails(cli, host):
    host.does(DROP_COMMENTS, EDIT, "exit 1")
    assert cli.error("install", host.name)["code"] == "INSTALLER_FAILED"
    assert host.file.read_text().replace(" ", "") == host.text.replace("dark", "light").replace(" ", "")


@only_copilot
def test_an_edit_that_the_installer_writes_over_is_kept(cli, host):
    seen = f"""until grep -qs light '{plugins_folder()}'/*.backup; do sleep 0.02; done"""
    host.does("""read=$(sed '/my note/d' "$file")""", EDIT, seen, 'echo "$read" >"$file"')
    cli("install", host.name)
    host.does()
    cli("uninstall", host.name)
    assert host.file.read_text() == host.text.replace("dark", "light")


@only_copilot
def test_a_half_made_edit_stops_it_and_stays(cli, host):
    host.does(DROP_COMMENTS, """sed -i 's/"dark",/"light"/' "$file" """)
    assert cli.error("install", host.name)["code"] == "CONFIG_MALFORMED"
    host.file.write_text(host.file.read_text().replace('"light"', '"light",'))
    host.does()
    cli("install", host.name)
    cli("uninstall", host.name)
    assert host.file.read_text() == host.text.replace("dark", "light")


@pytest.mark.parametrize("then", ["install", "uninstall"])
def test_after_a_kill_the_next_run_restores_comments_and_link_and_keeps_an_edit(cli, host, home, then):
    host.file.rename(home / "dotfile")
    host.file.symlink_to(home / "dotfile")
    host.does(DROP_COMMENTS, "kill -9 $PPID", "exit")
    assert cli.run("install", host.name).returncode == -signal.SIGKILL
    assert "my note" not in host.file.read_text()
    host.file.write_text(host.file.read_text().replace("dark", "light"))
    host.does()
    assert cli(then, host.name)["hosts"][0]["registered"] == (then == "install")
    assert "my note" in host.file.read_text()
    cli("uninstall", host.name)
    assert (host.file.is_symlink(), host.file.read_text()) == (True, host.text.replace("dark", "light"))
    assert not list(plugins_folder().glob("*.backup"))


@only_copilot
def test_killed_at_any_step_the_next_run_finishes_it(cli, host, home):
    # The plugin's copy and the state are in place, so the steps are those around the settings.
    cli("install", host.name)
    cli("uninstall", host.name)
    host.does(DROP_COMMENTS)
    killing = Killing(cli, home, "install", host.name)
    finished = files_outside_state(cli, home)
    assert "my note" in host.file.read_text()
    for step in killing.at_each_step():
        cli("install", host.name)
        assert files_outside_state(cli, home) == finished, step


@pytest.mark.parametrize(
    ("now", "merged"),
    [
        ('{"b":{"d":3,"c":2},"a":1}', None),
        ("", None),
        ("{}", None),
        ('{"a": ', None),
        ('{"a":1,"b":{"c":5,"d":3}}', '{ // one\n"a": 1, "b": {"c": 5, /* two */ "d": 3}}'),
        ('{"b":{"c":2,"d":3}}', '{ // one\n "b": {"c": 2, /* two */ "d": 3}}'),
        ('{"a":1,"b":{"c":2,"d":3},"e":[]}', '{ "e": [], // one\n"a": 1, "b": {"c": 2, /* two */ "d": 3}}'),
        ('{ // one\n"a": 1, "b": {"c": 2, "d": 3}}', '{ // one\n"a": 1, "b": {"c": 2, "d": 3}}'),
        ('{"a":2} // new', '// one\n/* two */\n{"a":2} // new'),
    ],
)
def test_a_rewrite_is_taken_back_and_an_edit_is_not(now, merged):
    text = '{ // one\n"a": 1, "b": {"c": 2, /* two */ "d": 3}}'
    assert with_edits(Syntax(is_json=True, without_ours=dict), text, text, now) == (merged or text)
