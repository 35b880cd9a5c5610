import subprocess
import sys

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.models import logged_in_hosts, open_model
from tests.support.host_drivers import DRIVERS, write


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script on PATH under a host's name."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    def install(name, script="exit 1"):
        write(tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install


def problem_from(spec):
    with pytest.raises(Problem) as raised:
        open_model(spec).complete("Hello", tier="cheap", timeout=60)
    return raised.value


def test_offline_is_no_model():
    assert open_model("offline") is None


@pytest.mark.parametrize(
    ("spec", "destination"),
    [
        ("claude", "the provider that your Claude Code is set up with (Anthropic, unless you changed it)"),
        ("opencode:ollama/qwen:7b", "ollama/qwen:7b at the provider that your OpenCode is set up with"),
        ("command:llm -m small", "your command `llm -m small`"),
        ("command:API_KEY=hunter2hunter2 llm", "your command `API_KEY=[secret] llm`"),
        ("http://127.0.0.1:9/v1?key=hunter2#small", "small at http://127.0.0.1:9"),
    ],
)
def test_a_model_says_where_excerpts_go(spec, destination):
    assert open_model(spec).destination == destination


@pytest.mark.parametrize(
    "spec",
    [
        *("", "hunter2", "offline:x", "claude:", "codex:--flag", "command: ", "ftp://127.0.0.1", "http://"),
        *("http://127.0.0.1:hunter2", "http://me:hunter2@127.0.0.1", "http://[::1"),
    ],
)
def test_a_bad_spec_is_refused_without_being_quoted(spec):
    with pytest.raises(Problem) as raised:
        open_model(spec)

    assert raised.value.code == "INVALID_FLAG"
    assert "hunter2" not in raised.value.message
    assert "command:CMD" in raised.value.suggestion


def test_opening_an_endpoint_does_not_load_its_client():
    program = (
        "from self_evolve.hosts.models import *; import sys; open_model('http://127.0.0.1:9'); print(*sys.modules)"
    )
    assert "httpx2" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()


@pytest.mark.parametrize("name", DRIVERS)
def test_a_host_that_is_not_installed_is_named(name):
    problem = problem_from(name)

    assert problem.code == "AGENT_NOT_FOUND"
    assert f"no `{name}` on PATH" in problem.message


@pytest.mark.parametrize(
    ("name", "path", "content"),
    [
        ("claude", ".claude/.credentials.json", {}),
        ("claude", ".claude.json", {"oauthAccount": {}}),
        ("claude", ".claude/settings.json", {"apiKeyHelper": "true"}),
        ("codex", ".codex/auth.json", {}),
        ("codex", ".codex/config.toml", 'model_provider = "ollama"'),
        ("copilot", ".copilot/config.json", {"lastLoggedInUser": {"login": "me"}}),
        ("opencode", ".local/share/opencode/auth.json", {"acme": {"type": "api"}}),
    ],
)
def test_a_host_is_offered_only_when_installed_and_logged_in(home, install, name, path, content):
    write(home / path, content)
    assert logged_in_hosts() == []

    for host in DRIVERS:
        install(host)
    assert logged_in_hosts() == [name]


@pytest.mark.parametrize("name", DRIVERS)
def test_a_host_gets_the_prompt_on_stdin_in_an_empty_folder_that_is_then_deleted(home, install, name):
    listings = "case $1 in mcp) echo '[]'; exit;; debug) echo '{}'; exit;; esac"
    install(name, f'{listings}\ncat >~/stdin; echo "$@" >~/arguments; env >~/env; ls -A >~/files; pwd >~/folder')

    assert "ended without an answer" in problem_from(name).message
    assert (home / "stdin").read_text().endswith("\nHello")
    assert "Hello" not in (home / "arguments").read_text() + (home / "env").read_text()
    assert "SELF_EVOLVE_INTERNAL=1" in (home / "env").read_text().splitlines()
    assert (home / "files").read_text() == ""
    assert not (home / (home / "folder").read_text().strip()).exists()


def test_copilot_keeps_its_login_and_model_but_no_plugin_or_memory_review(home, install):
    write(home / ".copilot/config.json", '// managed\n{"login": "https://me", "installedPlugins": [{}], // x\n}')
    write(home / ".copilot/settings.json", {"model": "mine"})
    install("copilot", 'cd "$COPILOT_HOME"; { cat config.json settings.json; echo $OMP_MEMORY_MODE; } >~/seen')

    problem_from("copilot")

    assert (home / "seen").read_text() == '{"login": "https://me"}{"model": "mine", "disableAllHooks": true}off\n'
