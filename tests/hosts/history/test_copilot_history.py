"""Copilot CLI mixes subagents, skill bodies and the person's own commands into one file."""

import pytest

from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Context, SkillLoad, ToolCall, Turn
from tests.hosts.history.reading import contexts_of, keys, read_records, skills, steps, turns

HEADLESS = "You are a coding agent. You are running in non-interactive mode."


def line(kind, **data):
    return {"type": kind, "data": data}


def prompt(content, **data):
    return line("user.message", content=content, transformedContent=f"{content} Always use yarn", **data)


START = line("tool.execution_start", toolCallId="c", toolName="bash", arguments={"command": "make"})


def complete(**data):
    return line("tool.execution_complete", toolCallId="c", **data)


def refused(message):
    return complete(success=False, error={"code": "denied", "message": message})


def permission(kind, **result):
    return line("permission.completed", toolCallId="c", result={"kind": kind, **result})


@pytest.fixture
def read(home):
    def read(*lines, session="one"):
        lines = (line("session.start", sessionId=session, context={"cwd": "/src/shop"}), *lines)
        dated = [{"id": f"e{n}", "timestamp": f"2026-10-01T08:{n:02}:00.000Z"} | each for n, each in enumerate(lines)]
        return read_records("copilot", home, dated)

    return read


def test_only_what_the_person_typed_is_a_turn(read):
    events = read(
        prompt("/usr/bin/make fails"),
        prompt("Always add a down step", source="skill-migrate"),
        prompt("Go on", isAutopilotContinuation=True),
        prompt("List the files") | {"agentId": "a"},
        prompt("Keep the port", delivery="steering"),
    )

    assert turns(events) == [("prompt", "/usr/bin/make fails"), ("mid-turn", "Keep the port")]


@pytest.mark.parametrize(
    "completion",
    [
        complete(success=True, shellExecution={"exitCode": 2}, result={"content": "no rule"}),
        complete(success=True, result={"content": "no rule\n<exited with exit code 2>"}),
        complete(success=False, error={"code": "failure", "message": "no rule"}),
    ],
)
def test_a_command_that_exits_badly_is_a_failure_even_when_called_a_success(read, completion):
    assert steps(read(START, completion)) == [("make", "failed", "no rule")]


@pytest.mark.parametrize("recorded", [[permission("denied-interactively-by-user", feedback="Use just")], []])
def test_a_refusal_with_feedback_is_one_denial_and_one_turn(read, recorded):
    rejection = refused("The user rejected this tool call. User feedback: Use just")

    events = read(START, *recorded, rejection, line("abort", reason="user_abort"))

    assert turns(events) == [("denial", "Use just")]
    assert count(events) == Counts(tool_calls=1, denials=1)


@pytest.mark.parametrize("recorded", [[permission("denied-by-rules")], []])
def test_a_rules_refusal_is_not_the_persons(read, recorded):
    assert steps(read(START, *recorded, refused("Denied by a rule"))) == [("make", "stopped", "")]


def test_an_abort_is_an_interrupt_and_the_persons_own_command_is_no_call(read):
    events = read(line("abort", reason="user_initiated"), line("tool.user_requested"), complete(success=False))

    assert count(events) == Counts(interrupts=1)


def test_a_typed_skill_follows_its_turn_and_a_repeated_load_counts(read):
    events = read(
        line("skill.invoked", name="migrate", trigger="user-invoked"),
        prompt("/migrate add a users table"),
        line("skill.invoked_ref", name="notes", trigger="agent-invoked"),
    )

    assert [type(event) for event in events] == [Context, Turn, SkillLoad, SkillLoad]
    assert turns(events) == [("command", "add a users table")]
    assert skills(events) == ["migrate", "notes"]


def test_the_context_follows_subagents_and_a_change_of_folder(read):
    moved = line("session.context_changed", cwd="/src/api", repository="team/api", repositoryHost="example.com")

    assert contexts_of(Turn | ToolCall, read(prompt("Hi"), START | {"agentId": "a"}, moved, prompt("Hi"))) == [
        Context("one", "/src/shop"),
        Context("one", "/src/shop", subagent=True),
        Context("one", "/src/api", remote="https://example.com/team/api"),
    ]


def test_each_run_of_a_resumed_session_is_headless_or_not_by_its_own_system_prompt(read):
    headless, interactive = line("system.message", content=HEADLESS), line("system.message", content="Be brief.")
    resume = line("session.resume")

    events = read(headless, prompt("A"), resume, prompt("B"), interactive, resume, prompt("C"), headless)

    assert [context.headless for context in contexts_of(Turn, events)] == [True, False, True]


def test_a_fork_keeps_the_keys_of_what_it_copied(read):
    assert keys(read(prompt("Build"), START, prompt("More"), session="fork"))[:2] == keys(read(prompt("Build"), START))
