"""Codex records most things twice, and many failures only as text."""

import json

import pytest
import zstandard

from self_evolve.errors import Problem
from self_evolve.hosts.codex import sample
from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Context, Reply, ToolCall, Turn
from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from tests.hosts.history.reading import keys, only, read_home, read_records, skills, steps, turns


def meta(thread="one", **fields):
    return {"type": "session_meta", "payload": {"id": thread, "cwd": "/src/shop", "source": "cli", **fields}}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def response(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return event("item_completed", item={"type": kind, "id": "item", **fields})


def said(text):
    return response("message", role="user", content=[{"type": "input_text", "text": text}])


def prompt(text):
    return item("UserMessage", content=[{"type": "text", "text": text}])


def old_prompt(text):
    return event("user_message", message=text)


def call(name="exec_command", id_="c", **arguments):
    return response("function_call", name=name, call_id=id_, arguments=json.dumps(arguments or {"cmd": "make"}))


def script(source):
    return response("custom_tool_call", name="exec", call_id="c", input=source)


def output(text, id_="c"):
    return response("function_call_output", call_id=id_, output=text)


def ran(command, **fields):
    return item("CommandExecution", command=["/bin/bash", "-lc", command], **fields)


@pytest.fixture
def read(home):
    def read(*lines, first=None, at="2026-10-01T08:00:00.000Z"):
        lines = (first or meta(), *lines)
        return read_records("codex", home, [{"timestamp": at, "ordinal": n} | line for n, line in enumerate(lines)])

    return read


@pytest.mark.parametrize("typed", [[prompt], [old_prompt], [old_prompt, prompt]])
def test_a_prompt_is_read_once_and_injected_text_never(read, typed):
    events = read(
        said("# AGENTS.md instructions\nAlways use yarn"),
        said("Use pnpm"),
        *(record("Use pnpm") for record in typed),
        {"type": "compacted", "payload": {"message": "", "replacement_history": [said("Use pnpm")["payload"]]}},
    )

    assert turns(events) == [("prompt", "Use pnpm")]


def test_a_prompt_loses_the_context_that_an_editor_adds(read):
    wrapped = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n"

    assert turns(read(old_prompt(wrapped))) == [("prompt", "Fix it")]


def test_a_second_prompt_within_a_task_was_typed_mid_turn(read):
    events = read(event("task_started"), prompt("Serve"), prompt("On 3000"), event("task_complete"), prompt("Stop"))

    assert turns(events) == [("prompt", "Serve"), ("mid-turn", "On 3000"), ("prompt", "Stop")]
    assert count(events).human_prompts == 3


def test_a_rollout_from_before_the_envelope_is_read(home):
    lines = [
        {"id": "early", "timestamp": "2025-08-01T08:00:00.000Z", "instructions": None},
        {"record_type": "state"},
        said("<environment_context>\n<cwd>/src/shop</cwd>\n</environment_context>")["payload"],
        said("Build")["payload"],
        call("shell", command=["bash", "-lc", "make"])["payload"],
        output('{"output": "no rule", "metadata": {"exit_code": 2}}')["payload"],
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It fails."}]},
    ]

    events = read_records("codex", home, lines)

    assert events[0] == Context("early", "/src/shop")
    assert turns(events) == [("prompt", "Build")]
    assert steps(events) == [("make", "failed", "no rule")]
    assert events[-1] == Reply("It fails.")


@pytest.mark.parametrize(
    ("printed", "outcome", "error"),
    [
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\nno rule", "failed", "no rule"),
        ("Chunk ID: a1\nProcess exited with code 1\nOutput:\nno rule", "failed", "no rule"),
        ("Chunk ID: a1\nProcess exited with code 0\nOutput:\nExit code: 1", "ok", ""),
        ('{"output": "no rule", "metadata": {"exit_code": 2}}', "failed", "no rule"),
        ("failed to parse function arguments", "failed", "failed to parse function arguments"),
        ("exec command rejected by user", "denied", ""),
        ("patch rejected: read-only sandbox; rejected by user approval settings", "stopped", ""),
        ("aborted by user after 2.0s", "stopped", ""),
        ("Plan updated", "ok", ""),
    ],
)
def test_an_outcome_is_read_from_the_output_where_nothing_else_records_it(read, printed, outcome, error):
    assert steps(read(call(), output(printed))) == [("make", outcome, error)]


def test_an_end_event_marks_a_failure_that_the_output_does_not(read):
    end = event("mcp_tool_call_end", call_id="c", result={"Ok": {"isError": True}})

    assert steps(read(call("search", query="cats"), end, output("No index"))) == [("cats", "failed", "No index")]


def test_a_script_is_the_command_that_it_runs_and_fails_with_it(read):
    events = read(
        script('const r = await tools.exec_command({cmd: "echo \\"hi\\" | make"}); text(r.output)'),
        ran("sleep 99", status="completed", exit_code=0),
        ran('echo "hi" | make', status="failed", exit_code=2, aggregated_output="no rule"),
        output([{"type": "input_text", "text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}]),
        script('await tools.apply_patch("*** Begin Patch\\n*** Update File: a.py\\n+secret")'),
        output("Script failed\nOutput:\nScript error:\nno such lines"),
    )

    assert [event.tool for event in only(ToolCall, events)] == ["shell", "apply_patch"]
    assert steps(events) == [('echo "hi" | make', "failed", "no rule"), ("a.py", "failed", "no such lines")]


@pytest.mark.parametrize("late", [[], [event("exec_command_end", call_id="c", exit_code=2, aggregated_output="oom")]])
def test_a_slow_command_fails_once_when_it_ends_and_is_no_success_before(read, late):
    started = [call(), output("Chunk ID: a1\nProcess running with session ID 7\nOutput:\n")]
    ended = output("Chunk ID: a2\nProcess exited with code 2\nOutput:\noom", "poll")

    assert steps(read(*started)) == []
    assert steps(read(*started, call("write_stdin", "poll", session_id=7), *late, ended)) == [
        ("make", "failed", "oom"),
        ("", "ok", ""),
    ]


def test_a_refusal_is_one_denial_and_a_later_abort_is_an_interrupt(read):
    aborted = event("turn_aborted", reason="interrupted")

    events = read(
        *(script("tools.exec_command({cmd: 'rm -r out'})"), ran("rm -r out", status="declined")),
        *(output("aborted by user after 9s"), aborted, prompt("Keep out/"), aborted),
        ran("ls nowhere", source="user_shell", status="failed", exit_code=2),
    )

    assert count(events) == Counts(human_prompts=1, tool_calls=1, denials=1, interrupts=1)


@pytest.mark.parametrize(
    ("command", "loaded"),
    [
        ("cat /skills/notes/SKILL.md", ["notes"]),
        ("pwd && sed -n '1,200p' \"/my skills/notes/SKILL.md\" 2>/dev/null | head", ["notes"]),
        ("cd skills/notes; cat SKILL.md", ["notes"]),
        ("cat a/SKILL.md b/SKILL.md", ["a", "b"]),
        (r"Get-Content C:\skills\notes\SKILL.md", ["notes"]),
        ("rg -n 'cat|sed' /skills/notes/SKILL.md", []),
        ("sed -i s/a/b/ /skills/notes/SKILL.md", []),
        ("cat > /skills/notes/SKILL.md <<EOF\nhi\nEOF", []),
        ("cat skills/*/SKILL.md", []),
    ],
)
def test_printing_a_skill_file_loads_it_and_searching_or_editing_does_not(read, command, loaded):
    assert skills(read(call(cmd=command), output("Exit code: 0\nOutput:\n"))) == loaded


def test_a_skill_counts_once_a_prompt_and_not_when_the_read_fails(read):
    reading, ok = call(cmd="cat /skills/notes/SKILL.md"), output("Exit code: 0\nOutput:\n")

    events = read(
        *(prompt("$notes please"), said("<skill>\n<name>notes</name>\nAlways group by type</skill>"), reading, ok),
        *(prompt("Again"), reading, ok, reading, ok),
        *(prompt("Once more"), reading, output("Exit code: 1\nOutput:\nNo such file")),
    )

    assert skills(events) == ["notes", "notes"]


def test_a_subagent_gives_no_turns_and_none_of_its_parents_history(read):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "one"}}}
    first = meta("child", source=source, subagent_history_start_ordinal=3)

    events = read(meta(), call(cmd="parent's"), old_prompt("Survey the repo"), call(cmd="ls"), first=first)

    assert events[0] == Context("one", "/src/shop", subagent=True)
    assert [event.subject for event in events[1:]] == ["ls"]


def test_our_own_runs_are_not_history(read):
    assert read(prompt("Always use yarn"), call(), first=meta(thread_source="self_evolve")) == []


def test_the_context_has_the_remote_and_follows_the_folder(read):
    moved = {"type": "turn_context", "payload": {"cwd": "/src/api"}}
    git = {"repository_url": "https://example.com/shop.git", "branch": "cart", "commit_hash": "abc"}

    events = read(prompt("Hi"), moved, prompt("And here"), first=meta(git=git))

    assert [event for event in events if isinstance(event, Context)] == [
        Context("one", "/src/shop", remote="https://example.com/shop.git", branch="cart", commit="abc"),
        Context("one", "/src/api"),
    ]


def test_a_fork_that_copies_history_under_new_times_keeps_its_keys(read):
    copied = [old_prompt("Build"), call()]
    fork = meta("fork", forked_from_id="one")

    forked = read(meta(), *copied, old_prompt("Build"), first=fork, at="2026-10-02T08:00:00.000Z")

    assert keys(forked)[:2] == keys(read(*copied))
    assert len(set(keys(forked))) == 3
    assert forked[0].session == "fork"


def test_migrating_a_rollout_to_the_newer_dialect_keeps_its_keys(read):
    migrated = read(prompt("Build"), call(), first=meta(history_mode="paginated"))

    assert keys(migrated) == keys(read(old_prompt("Build"), call()))


def test_threads_that_share_words_and_call_ids_have_distinct_keys(read):
    fork = meta("fork", forked_from_id="one", history_mode="paginated")

    assert not set(keys(read(prompt("Build"), call()))) & set(keys(read(prompt("Build"), call(), first=fork)))


def test_a_prompt_sent_again_after_a_rollback_is_marked_as_resent(read):
    again = old_prompt("Use pnpm")

    events = read(again, event("thread_rolled_back", num_turns=1), again, again)

    assert [turn.resent for turn in only(Turn, events)] == [False, True, False]


def test_archiving_and_compressing_a_rollout_changes_no_event(home):
    path = sample.write(home, Conversation("one", "/src/shop", 1_790_000_000, (Round("Build", (Step("make"),)),)))
    before, content = read_home("codex"), path.read_bytes()
    archived = home / ".codex" / "archived_sessions" / f"{path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(content[:300]) + zstandard.compress(content[300:]))
    path.unlink()

    assert read_home("codex") == before

    archived.write_bytes(archived.read_bytes()[:4] + b"\xff" * 50)
    with pytest.raises(Problem, match="could not be decompressed"):
        read_home("codex")
