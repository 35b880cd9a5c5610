"""A call that a hook, a rule or a plugin refused is blocked, and one that ran and failed is not."""

import json

import pytest

from self_evolve.hosts.common.history.counts import count
from self_evolve.hosts.common.history.events import ToolResult
from tests.hosts.history import test_claude_history as claude
from tests.hosts.history import test_codex_history as codex
from tests.hosts.history.reading import only, read_home, read_records
from tests.hosts.history.test_real_host_history import HEADLESS
from tests.support.host_drivers import write
from tests.support.wire_formats import ToolCall

BLOCKED, FAILED, DENIED = ("stopped", True), ("failed", False), ("denied", False)
HOOK = """case "$(cat)" in
*by-exit*) echo 'Use pnpm.' >&2; exit 2;;
*by-json*) echo '%s';;
esac
"""
DENY = {"permissionDecision": "deny", "permissionDecisionReason": "Use pnpm."}
PLUGIN = """export const Gate = async () => ({"tool.execute.before": async (input, output) => {
  if (/by-(exit|json)/.test(JSON.stringify(output.args))) throw new Error("Use pnpm.")
}})"""


def endings(events):
    return [(result.outcome, result.blocked) for result in only(ToolResult, events)]


def add_to(path, **settings):
    write(path, json.loads(path.read_text()) | settings)


def forbid(host, home):
    """Sets up a hook or a plugin, and a rule against `rmdir`. Returns the flags that they need."""
    answer = DENY if host == "copilot" else {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENY}}
    write(home / "hook.sh", HOOK % json.dumps(answer))
    command = f"sh {home / 'hook.sh'}"
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    if host == "claude":
        add_to(home / ".claude/settings.json", hooks=hooks, permissions={"deny": ["Bash(rmdir:*)"]})
        return ["--permission-mode", "default"]
    if host == "codex":
        write(home / ".codex/hooks.json", {"hooks": hooks})
        write(home / ".codex/rules/default.rules", 'prefix_rule(pattern=["rmdir"], decision="forbidden")')
        return ["--dangerously-bypass-hook-trust"]
    if host == "copilot":
        gate = {"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": command}]}}
        write(home / ".copilot/hooks/gate.json", gate)
        return ["--deny-tool", "shell(rmdir)"]
    write(home / ".config/opencode/plugins/gate.js", PLUGIN)
    add_to(home / ".config/opencode/opencode.json", permission={"bash": {"*": "allow", "rmdir *": "deny"}})
    return []


@pytest.mark.parametrize("host", HEADLESS)
def test_a_real_hosts_hook_and_rule_block_a_call(real_hosts, home, host):
    agent = real_hosts[host]
    commands = ["echo by-exit", "echo by-json", "rmdir out", "ls nowhere"]
    agent.model.reply_with(*map(agent.shell, commands), "Done.")

    agent.run(home, *HEADLESS[host], *forbid(host, home), stdin="Go on.")

    events = read_home(host)
    assert endings(events) == [BLOCKED, BLOCKED, BLOCKED, FAILED]
    assert (count(events).failed_tool_calls, count(events).denials) == (4, 0)


def test_opencodes_own_errors_are_not_taken_for_a_plugins(real_hosts, home):
    agent = real_hosts["opencode"]
    forbid("opencode", home)
    agent.model.reply_with(
        ToolCall("write", {"filePath": str(home / "by-exit"), "content": "x"}),
        ToolCall("read", {"filePath": str(home / "nowhere")}),
        ToolCall("read", {"filePath": str(home / "hook.sh"), "offset": 99}),
        ToolCall("write", {"filePath": str(home / "hook.sh/inside"), "content": "x"}),
        ToolCall("edit", {"filePath": str(home / "hook.sh"), "oldString": "absent", "newString": "x"}),
        ToolCall("edit", {"filePath": str(home / "nowhere"), "oldString": "absent", "newString": "x"}),
        ToolCall("bash", {"description": "No command"}),
        ToolCall("bash", {"command": "ls", "description": "List", "workdir": str(home / "nowhere")}),
        ToolCall("skill", {"name": "unknown"}),
        "Done.",
    )

    agent.run(home, "run", stdin="Go on.")

    assert endings(read_home("opencode")) == [BLOCKED, *[FAILED] * 8]


@pytest.mark.parametrize(
    ("version", "tool", "output", "ending"),
    [
        ("2.1.81", "Bash", "PreToolUse:Bash hook error: [./hook.sh]: Use pnpm.", BLOCKED),
        ("2.1.81", "Read", "Hook PreToolUse:Read denied this tool", BLOCKED),
        ("1.0.108", "Bash", "Bash operation blocked by hook:\n- [./hook.sh]: Use pnpm.", BLOCKED),
        ("2.1.81", "Bash", "Use pnpm.", BLOCKED),
        ("2.1.81", "Write", "That file is generated.", BLOCKED),
        (
            "2.1.81",
            "Read",
            "<tool_use_error>File is in a directory that is denied by your permission settings.",
            BLOCKED,
        ),
        ("2.0.28", "Bash", "cat in '/srv/a' was blocked. For security, Claude Code may only concatenate", BLOCKED),
        ("2.0.28", "Bash", "Permission to use Bash with command cd a\nrm b has been denied.", BLOCKED),
        ("2.1.81", "Bash", claude.REJECTED, DENIED),
        ("2.1.81", "Bash", "Exit code 1\nPreToolUse:Bash hook error: printed by a test", FAILED),
        ("2.1.81", "Bash", "Command timed out after 2m 0s", FAILED),
        ("2.1.81", "Write", "EACCES: permission denied, open '/srv/a'", FAILED),
        ("2.1.81", "Edit", "File has been unexpectedly modified. Read it again.", FAILED),
        ("2.1.81", "mcp__issues__get", "No such issue.", FAILED),
        ("2.0.28", "Bash", "make: no rule", FAILED),
    ],
)
def test_older_claude_code_shows_a_block_only_in_the_text(home, version, tool, output, ending):
    rows = [claude.call(tool), claude.result(output, version=version)]

    assert endings(read_records("claude", home, rows)) == [ending]


def test_a_call_that_claude_code_allowed_is_not_blocked_whatever_it_prints(home):
    rows = [claude.call(), claude.result("Blocked by hook", permissionDecision={"decision": "accept"})]

    assert endings(read_records("claude", home, rows)) == [FAILED]


def rejected(reason):
    return f'exec_command failed: CreateProcess {{ message: "Rejected(\\"{reason}\\")" }}'


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        ("Command blocked by PreToolUse hook: Use pnpm. Command: npm i", BLOCKED),
        ("Tool call blocked by PreToolUse hook: Not that server.", BLOCKED),
        ("Script completed\nWall time 0.0 seconds\nOutput:\nCommand blocked by PreToolUse hook: Use pnpm", BLOCKED),
        (rejected("A hook's reason."), BLOCKED),
        (rejected("rejected by user"), DENIED),
        (rejected("rejected by user").replace("failed", f"failed for `echo {'long ' * 60}`"), DENIED),
        ("Exit code: 1\nOutput:\nCommand blocked by PreToolUse hook: printed by a test", FAILED),
        ('exec_command failed: CreateProcess { message: "No such file or directory" }', FAILED),
    ],
)
def test_codex_shows_a_block_only_in_the_text(home, output, ending):
    assert endings(read_records("codex", home, [codex.meta(), codex.call(), codex.output(output)])) == [ending]


@pytest.mark.parametrize(("reason", "ending"), [("Not that file.", BLOCKED), ("patch rejected by user", DENIED)])
def test_codex_calls_a_patch_declined_whether_a_hook_or_the_person_refused_it(home, reason, ending):
    records = [
        codex.meta(),
        codex.script("await tools.apply_patch(patch)"),
        codex.item("FileChange", status="declined", stderr=reason),
        codex.output(f"Script failed\nWall time 0.0 seconds\nOutput:\nScript error:\n{reason}"),
    ]

    assert endings(read_records("codex", home, records)) == [ending]
