"""A global skill is a target only while each host that can list its skills resolves it to the same file."""

import json
import os
import select
import socket
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history, layout
from self_evolve.library import host_lists
from self_evolve.library.catalog import skills_under
from self_evolve.library.host_lists import disagreements, unlisted_by_us
from self_evolve.skills.scan import Scan
from tests.support.host_drivers import write
from tests.support.processes import running_in

ROOTS = {"claude": ".claude", "codex": ".agents", "copilot": ".agents", "opencode": ".agents"}
BUILT_IN = {"claude": "simplify", "codex": "imagegen", "copilot": "github-pr-media", "opencode": "customize-opencode"}


def skill(folder, name, *, called=None, extra=""):
    path = folder / "skills" / name / "SKILL.md"
    write(path, f"---\nname: {called or name}\ndescription: Use for {name}.\n{extra}---\nDo it.\n")
    return path


def catalog(project=None):
    return skills_under(
        [root for host in HOSTS for reach in {None, project} for root in layout(host).skill_roots(reach)], [], Scan()
    )


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a Python script on PATH under a host's name, and returns a reader of how it was started."""
    programs = tmp_path / "stand-ins"
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)

    def install(host, script):
        starts = programs / f"{host}.jsonl"
        note = "json.dumps({'files': os.listdir(), 'internal': os.environ['SELF_EVOLVE_INTERNAL']})"
        opening = f"#!{sys.executable}\nimport json, os, time\nprint({note}, file=open({str(starts)!r}, 'a'))\n"
        write(starts, "")
        write(programs / host, opening + script)
        (programs / host).chmod(0o755)
        return lambda: [json.loads(line) for line in starts.read_text().splitlines()]

    return install


def prints(*skills):
    return f"print({json.dumps([{'name': name, 'location': str(path)} for name, path in skills])!r})"


@pytest.mark.parametrize("host", HOSTS)
def test_a_real_host_agrees_on_ordinary_skills_without_a_model_call_or_a_session(real_hosts, home, host):
    model, folder = real_hosts[host].model, home / ROOTS[host]
    skill(folder, "plain")
    skill(folder, "folder", called="another-name")
    skill(folder, "manual", extra="disable-model-invocation: true\n")
    skill(folder, "hidden", extra="user-invocable: false\n")
    skill(folder, "python-only", extra='paths: "*.py"\n')
    (folder / "skills/linked").symlink_to(skill(home / "dotfiles", "linked").parent)
    skills = catalog()

    assert len(skills) == 6
    assert disagreements(skills) == {}
    assert (host, BUILT_IN[host], f"It is built into {HOSTS[host]}.") in unlisted_by_us(skills)
    assert {reason for _, _, reason in unlisted_by_us(skills)} == {f"It is built into {HOSTS[host]}."}
    assert (model.requests, list(history(host).sources()), running_in(home)) == ([], [], [])


@pytest.mark.parametrize(
    ("host", "file", "setting"),
    [
        ("claude", ".claude/settings.json", '{"skillOverrides": {"off": "off"}}'),
        ("codex", ".codex/config.toml", '[[skills.config]]\npath = "PATH"\nenabled = false\n'),
        ("copilot", ".copilot/settings.json", '{"disabledSkills": ["off"]}'),
    ],
)
def test_a_skill_that_is_switched_off_in_a_real_host_is_a_disagreement(real_hosts, home, host, file, setting):
    real_hosts[host]
    skill(home / ROOTS[host], "kept")
    off = skill(home / ROOTS[host], "off", called='"off"')
    write(home / file, setting.replace("PATH", str(off)))

    assert disagreements(catalog()) == {off: f"It is disabled in {HOSTS[host]}."}


def test_a_skill_that_real_codex_refuses_to_load_is_a_disagreement(real_hosts, home):
    real_hosts["codex"]
    path = skill(home / ".agents", "marked")
    path.write_text(path.read_text(), encoding="utf-8-sig")

    assert disagreements(catalog()) == {path: "Codex does not list it."}


def test_a_skill_that_real_copilot_shadows_names_the_winner(real_hosts, home):
    real_hosts["copilot"]
    winner, loser = skill(home / ".copilot", "notes"), skill(home / ".agents", "notes")

    assert disagreements(catalog()) == {loser: f"Copilot CLI lists another skill of that name at {winner}."}


@pytest.mark.parametrize(
    ("host", "install", "name"),
    [("claude", "install", "kit:tidy"), ("codex", "add", "kit:tidy"), ("copilot", "install", "tidy")],
)
def test_a_real_hosts_plugin_skill_is_shown_with_its_reason(real_hosts, home, tmp_path, host, install, name):
    market = tmp_path / "market"
    offer = {"name": "market", "owner": {"name": "Someone"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    write(market / ".claude-plugin/marketplace.json", offer)
    write(market / "kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    skill(market / "kit", "tidy")
    plugin = ["--enable", "plugins", "plugin"] if host == "codex" else ["plugin"]
    real_hosts[host].run(home, *plugin, "marketplace", "add", str(market))
    real_hosts[host].run(home, *plugin, install, "kit@market")

    reason = f"It belongs to a plugin of {HOSTS[host]}, whose next update would overwrite it."
    assert (host, name, reason) in unlisted_by_us(catalog())


def test_real_claude_runs_no_hook_while_it_lists(real_hosts, home):
    real_hosts["claude"]
    hook = {"hooks": [{"type": "command", "command": f"touch {home / 'ran'}"}]}
    write(home / ".claude/settings.json", {"hooks": {"SessionStart": [hook], "SessionEnd": [hook]}})

    assert unlisted_by_us([])
    assert not (home / "ran").exists()


def test_real_claude_leaves_an_expired_login_alone_while_it_lists(real_hosts, home, monkeypatch):
    real_hosts["claude"]
    for variable in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"):
        monkeypatch.delenv(variable)
    login = {"accessToken": "a", "refreshToken": "r", "expiresAt": 1, "scopes": ["user:inference", "user:profile"]}
    write(home / ".claude/.credentials.json", {"claudeAiOauth": login})

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert ("claude", "simplify", "It is built into Claude Code.") in unlisted_by_us([])
        waiting_connections, _, _ = select.select([proxy], [], [], 0)

    assert waiting_connections == []


def test_real_opencode_downloads_nothing_and_its_earlier_downloads_are_shown(real_hosts, home, monkeypatch):
    served = home / "served"
    skill(served, "remote")
    write(served / "skills/index.json", {"skills": [{"name": "remote", "files": ["SKILL.md"]}]})
    skill(home / "extra", "configured")
    fetched = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            fetched.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sources = {"urls": [f"http://127.0.0.1:{server.server_port}/skills"], "paths": [str(home / "extra/skills")]}
        monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps({"skills": sources}))
        assert "remote" in real_hosts["opencode"].listed_skills(home)
        fetched.clear()
        skills = catalog()
        found = disagreements(skills), unlisted_by_us(skills)
        server.shutdown()

    assert ([skill.name for skill in skills], found[0], fetched) == (["configured"], {}, [])
    assert ("opencode", "remote", "It is a remote skill, which OpenCode downloads.") in found[1]


def test_hosts_that_are_not_installed_give_no_opinion(home):
    skill(home / ".agents", "notes")

    assert (disagreements(catalog()), unlisted_by_us(catalog())) == ({}, [])


@pytest.mark.parametrize(
    "script",
    [
        "time.sleep(600)",
        "print('Welcome!')",
        "os.write(1, bytes(range(256)))",
        "print('[{\"name\": 7}]')",
        "print('[' * 100_000)",
        "raise SystemExit('unknown command')",
    ],
)
def test_hosts_that_hang_fail_or_print_garbage_give_no_opinion(stand_in, home, monkeypatch, script):
    if "sleep" in script:
        monkeypatch.setattr(host_lists, "DEADLINE_SECONDS", 1)
    for host, folder in ROOTS.items():
        stand_in(host, script)
        skill(home / folder, f"for-{host}")

    assert (disagreements(catalog()), unlisted_by_us(catalog())) == ({}, [])
    assert running_in(home) == []


def test_a_broken_host_does_not_silence_another(stand_in, home):
    stand_in("codex", "print('garbage')")
    stand_in("opencode", prints())
    path = skill(home / ".agents", "notes")

    assert disagreements(catalog()) == {path: "OpenCode does not list it."}


def test_a_host_judges_only_the_global_skills_that_it_reads(stand_in, home, tmp_path):
    starts = stand_in("opencode", prints())
    skill(home / ".copilot", "copilots-own")
    skill(tmp_path / "shop/.agents", "projects-own")

    assert disagreements(catalog(tmp_path / "shop")) == {}
    assert starts() == []


def test_another_file_under_the_name_is_reported_both_ways_from_one_start_in_an_empty_folder(stand_in, home):
    ours, theirs = skill(home / ".agents", "notes"), skill(home / "elsewhere", "notes")
    starts = stand_in("opencode", prints(("notes", theirs)))

    assert disagreements(catalog()) == {ours: f"OpenCode lists another skill of that name at {theirs}."}
    assert unlisted_by_us(catalog()) == [
        ("opencode", "notes", "OpenCode loads it from outside the known skill folders.")
    ]
    assert starts() == [{"files": [], "internal": "1"}]


def test_a_skill_created_after_a_host_was_asked_is_not_judged_by_the_old_list(stand_in, home):
    first = skill(home / ".agents", "first")
    stand_in("opencode", prints(("first", first)))
    assert disagreements(catalog()) == {}

    stand_in("opencode", prints(("first", first), ("second", skill(home / ".agents", "second"))))

    assert disagreements(catalog()) == {}


def test_a_listed_name_cannot_draw_on_the_terminal(stand_in):
    stand_in("opencode", prints(("red\x1b[31m\nline", "<built-in>")))

    assert unlisted_by_us([]) == [("opencode", "red line", "It is built into OpenCode.")]
