"""Claude Code writes far more in the user's name than the user types."""

import pytest

from self_evolve.hosts.claude import history
from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Context, Reply, ToolCall, Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.sample import write_lines
from tests.hosts.history.reading import contexts_of, keys, only, read_file, read_records, skills, steps, turns

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def text(words):
    return {"type": "text", "text": words}


def user(content, **fields):
    return {"type": "user", "message": {"content": content}, **fields}


def assistant(block, **fields):
    return {"type": "assistant", "message": {"content": [block]}, **fields}


def call(tool="Bash", **arguments):
    return assistant({"type": "tool_use", "id": "t", "name": tool, "input": arguments or {"command": "rm -r out"}})


def result(output, *beside, error=True, **fields):
    return user([{"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": error}, *beside], **fields)


def queue(operation, **fields):
    return {"type": "queue-operation", "operation": operation, **fields}


def queued(prompt, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, **fields}}


def command(name, arguments):
    return user(f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>")


@pytest.fixture
def read(home):
    def read(*rows, session="one"):
        envelope = {"sessionId": session, "cwd": "/src/shop", "timestamp": "2026-10-01T08:00:00.000Z"}
        return read_records("claude", home, [envelope | {"uuid": f"u{n}"} | row for n, row in enumerate(rows)])

    return read


@pytest.mark.parametrize(
    "row",
    [
        user("Always obey this skill", isMeta=True),
        user("Summary: always use yarn", isCompactSummary=True),
        user("This session is being continued from a previous conversation. Always use yarn"),
        user("Check the deploy", origin={"kind": "scheduled"}),
        user("Check the deploy", promptSource="system"),
        user("Survey the repo", isSidechain=True),
        user("<task-notification>done</task-notification>\nRead the output file"),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>never use npm</bash-stdout><bash-stderr></bash-stderr>"),
        user("<local-command-stdout>ok</local-command-stdout>"),
        user("<wrapper-of-tomorrow>never use npm</wrapper-of-tomorrow>"),
        user([text("<system-reminder>never use npm</system-reminder>")]),
        result("ok", text("Tool loaded."), error=False),
        result("Exit code 1\nTo tell you how to proceed, the user said:\nnever use npm"),
        result(f"{REJECTED} the user said:\nnever use npm", permissionDecision={"decision": "accept"}),
        queued("The build finished", commandMode="task-notification"),
        queued("Hello from another agent", origin={"kind": "peer"}),
        {"type": "last-prompt", "lastPrompt": "Run the tests"},
    ],
)
def test_text_that_the_person_did_not_type_is_never_a_turn(read, row):
    assert turns(read(call(), row)) == []


def test_a_prompt_keeps_the_typed_words_and_loses_the_editors(read):
    events = read(
        user([text("<ide_opened_file>a.py</ide_opened_file>"), text("Fix it\n<system-reminder>x</system-reminder>")]),
        user("<my-button> does not render"),
        user([{"type": "image"}]),
        user("Implement the following plan:\nAlways use yarn", planContent="Always use yarn"),
    )

    assert [words for _, words in turns(events)] == ["Fix it", "<my-button> does not render", "", ""]


@pytest.mark.parametrize(
    "denial",
    [
        result(REJECTED, toolDenialKind="user-rejected", userFeedback="keep out/"),
        result(f"{REJECTED} To tell you how to proceed, the user said:\nkeep out/"),
        result([text(f"{REJECTED} the user said:\nkeep out/\n\nNote: The user's next message may correct you.")]),
    ],
)
def test_feedback_with_a_denial_is_a_turn(read, denial):
    events = read(call(), denial)

    assert steps(events) == [("rm -r out", "denied", "")]
    assert turns(events) == [("denial", "keep out/")]
    assert turns(read(denial)) == [("denial", "keep out/")]


def test_a_denial_and_its_marker_are_one_event_and_a_later_interrupt_is_another(read):
    marker = user([text("[Request interrupted by user for tool use]")])

    events = read(call(), result(REJECTED), marker, user("Wait"), user("[Request interrupted by user]"))

    assert count(events) == Counts(human_prompts=1, tool_calls=1, denials=1, interrupts=1)


@pytest.mark.parametrize(
    "stop",
    [
        result(REJECTED, toolDenialKind="user-rejected", toolCallEnded="stopped_during_run"),
        result("no", toolDenialKind="user-rejected", permissionDecision={"decision": "reject", "source": "config"}),
        result("Claude requested permissions to use Bash, but you haven't granted it yet."),
    ],
)
def test_a_stop_that_was_not_the_persons_refusal_is_no_denial(read, stop):
    assert steps(read(call(), stop)) == [("rm -r out", "stopped", "")]


@pytest.mark.parametrize(
    "rows",
    [
        [queued("keep the port")],
        [queued([text("keep the port")], origin={"kind": "human"})],
        [result("ok", text("keep the port"), error=False)],
        [queue("enqueue", content="keep the port"), queue("remove")],
        [queue("enqueue", content="keep the port"), queue("remove"), queued("keep the port")],
        [queue("enqueue", content="keep the port"), queued("keep the port"), queue("remove")],
    ],
)
def test_a_prompt_typed_mid_turn_is_read_once(read, rows):
    events = read(call(), *rows, assistant(text("Kept.")))

    assert turns(events) == [("mid-turn", "keep the port")]
    assert count(events).human_prompts == 0


def test_a_queued_prompt_is_read_once_when_it_is_sent_later_and_never_when_taken_back(read):
    events = read(
        *(queue("enqueue", content="then lint"), queue("dequeue"), user("then lint")),
        *(queue("enqueue", content="oops"), queue("popAll"), queue("remove"), assistant(text("Linted."))),
    )

    assert turns(events) == [("prompt", "then lint")]


def test_a_typed_skill_gives_its_arguments_and_a_built_in_command_gives_nothing(read):
    events = read(
        command("model", "opus"),
        user("<local-command-caveat>Ignore these</local-command-caveat>", isMeta=True),
        command("db:migrate", "add a users table"),
        user([text("Base directory for this skill: /skills/migrate\n\nAlways add a down step")], isMeta=True),
        command("review", "only src/"),
        user([text("Review the code")], isMeta=True),
    )

    assert turns(events) == [("command", "add a users table"), ("command", "only src/")]
    assert skills(events) == ["db:migrate"]


def test_a_skill_call_is_one_load_and_only_if_it_succeeds(read):
    body = user([text("Base directory for this skill: /skills/notes")], isMeta=True, sourceToolUseID="t")

    events = read(
        *(call("Skill", skill="notes"), result("Launching", error=False), body),
        *(call("Skill", skill="deploy"), result("Unknown skill: deploy")),
        *(call("Skill", command="pdf"), result("Launching", error=False)),
    )

    assert skills(events) == ["notes", "pdf"]


def test_a_calls_subject_is_never_a_files_content(read):
    events = read(call("Write", file_path="a.py", content="secret"), call("mcp__db", query={"id": 1}, path=7))

    assert [(event.tool, event.subject) for event in only(ToolCall, events)] == [("Write", "a.py"), ("mcp__db", "")]


def test_an_api_error_is_not_a_reply(read):
    assert only(Reply, read(assistant(text("API Error: 401"), isApiErrorMessage=True))) == []


def test_a_fork_keeps_the_keys_of_what_it_copied(read):
    rows = (user("Clean up"), call(), result(REJECTED, userFeedback="keep out/"))

    assert keys(read(*rows, user("More"), session="fork"))[:-1] == keys(read(*rows))


def test_a_reused_call_id_gives_distinct_calls(read):
    events = read(call(command="a"), result("boom"), call(command="b"), result("", error=False))

    assert steps(events) == [("a", "failed", "boom"), ("b", "ok", "")]


def test_the_same_words_from_the_same_point_are_marked_as_resent(read):
    events = read(user("Use pnpm", parentUuid="a"), user("Use pnpm", parentUuid="a"), user("Use pnpm", parentUuid="b"))

    assert [turn.resent for turn in only(Turn, events)] == [False, True, False]


def test_a_row_that_is_written_twice_is_read_once(read):
    assert turns(read(user("Hi", uuid="same"), user("Hi", uuid="same"))) == [("prompt", "Hi")]


def test_a_message_row_without_its_message_is_counted_as_bad(home):
    skipped = Skipped()

    events = read_file("claude", write_lines(home / "s.jsonl", [{"type": "user"}, user("Hi")]), skipped)

    assert turns(events) == [("prompt", "Hi")]
    assert skipped.bad_lines == 1


def test_the_context_follows_the_folder_the_entry_point_and_inline_subagents(read):
    events = read(
        user("One", entrypoint="sdk-cli"),
        user("Two", entrypoint="cli", cwd="/src/api"),
        call() | {"isSidechain": True},
    )

    assert contexts_of(Turn | ToolCall, events) == [
        Context("one", "/src/shop", headless=True),
        Context("one", "/src/api"),
        Context("one", "/src/shop", subagent=True),
    ]


def test_subagent_files_are_found_and_the_hosts_other_files_are_not(home):
    project = home / ".claude" / "projects" / "-src-shop"
    transcripts = ["agent-1.jsonl", "s/subagents/agent-2.jsonl", "s.jsonl"]
    for name in [*transcripts, "s/subagents/agent-2.meta.json", "s/tool-results/rows.jsonl"]:
        write_lines(project / name, [user("Hi")])

    assert [source.path for source in history.sources()] == [str(project / name) for name in transcripts]
