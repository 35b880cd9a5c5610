"""OpenCode keeps the same messages in a live database, in exports, and in the files of older releases."""

import json
import sqlite3
from contextlib import closing

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Context, Reply, ToolCall, Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.sample import Conversation, Round, Step, write_lines
from self_evolve.hosts.opencode import database, history, sample, usage
from tests.hosts.history.reading import contexts_of, only, read_file, read_home, skills, steps, turns

STARTED_MS = 1_790_000_000_000
CONVERSATION = Conversation("ses_one", "/src/shop", STARTED_MS / 1000, (Round("Build", (Step("make", "no rule"),)),))
REJECTED = "The user rejected permission to use this specific tool call"
HEADLESS = [{"permission": "question", "pattern": "*", "action": "deny"}]


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name="bash", status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": {"command": "make"}, **state}}


def user(*parts, **info):
    return {"role": "user", **info}, parts


def assistant(*parts, **info):
    return {"role": "assistant", **info}, parts


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements]


@pytest.fixture
def stored(home):
    return sample.write(home, CONVERSATION)


@pytest.fixture
def read(home):
    def read(*messages, **session):
        exported = [
            {
                "info": {"id": f"msg_{n}", "time": {"created": STARTED_MS + n}} | info,
                "parts": [{"id": f"prt_{n}_{m}"} | part for m, part in enumerate(parts)],
            }
            for n, (info, parts) in enumerate(messages)
        ]
        info = {"id": "ses_one", "directory": "/src/shop", "time": {"created": STARTED_MS}} | session
        (home / "export.json").write_text(json.dumps({"info": info, "messages": exported}, indent=2))
        return read_file("opencode", home / "export.json")

    return read


def test_only_what_the_person_typed_is_a_turn(read):
    events = read(
        user(text("Read @a.py"), text("Always use yarn", synthetic=True), {"type": "file"}),
        user(text("A plugin's notice", ignored=True)),
        user({"type": "compaction", "overflow": True}),
        assistant(text("The user wants yarn"), summary=True),
        user(text("Read @a.py")),
        user(text("The following tool was executed by the user", synthetic=True)),
        assistant(tool()),
    )

    assert turns(events) == [("prompt", "Read @a.py")]
    assert only(Reply | ToolCall, events) == []


def test_a_typed_skill_gives_its_arguments_and_never_its_body(read):
    expansion = "Always add a down step.\n\nBase directory for this skill: /skills/migrate\nPaths are relative."

    events = read(
        user(text(f"{expansion}\n\nadd a users table")),
        user(text(expansion)),
        assistant(tool("skill", input={"name": "notes"}), tool("skill", "error", input={"name": "deploy"})),
    )

    assert turns(events) == [("command", "add a users table"), ("command", "")]
    assert skills(events) == ["migrate", "migrate", "notes"]


@pytest.mark.parametrize(
    ("part", "outcome", "error"),
    [
        (tool(metadata={"exit": 2}, output="no rule"), "failed", "no rule"),
        (tool(status="error", error="bad arguments"), "failed", "bad arguments"),
        (tool("invalid", output="no such tool"), "failed", "no such tool"),
        (tool(metadata={"exit": None}), "stopped", ""),
        (tool(status="error", error="Tool execution aborted"), "stopped", ""),
        (tool(metadata={}), "ok", ""),
    ],
)
def test_a_tools_outcome_is_more_than_its_status(read, part, outcome, error):
    assert [step[1:] for step in steps(read(assistant(part)))] == [(outcome, error)]


def test_a_running_tool_has_no_result_and_an_abort_is_an_interrupt(read):
    events = read(assistant(tool(status="running"), error={"name": "MessageAbortedError"}))

    assert steps(events) == []
    assert count(events) == Counts(tool_calls=1, interrupts=1)


def test_a_refusal_is_the_persons_only_outside_a_headless_run(read):
    refusal = assistant(tool(status="error", error=f"{REJECTED} with the following feedback: Use just"))

    assert steps(read(refusal)) == [("make", "denied", "")]
    assert turns(read(refusal)) == [("denial", "Use just")]
    assert steps(read(refusal, permission=HEADLESS)) == [("make", "stopped", "")]


def test_a_headless_prompt_loses_the_quotes_that_the_host_added(read):
    assert turns(read(user(text('"Say \\"hi\\""')), permission=HEADLESS)) == [("prompt", 'Say "hi"')]


def test_a_forks_copies_and_undone_messages_are_left_out(read):
    events = read(
        *(user(text("Copied")), user(text("New")), user(text("Undone"))),
        time={"created": STARTED_MS + 1},
        revert={"messageID": "msg_2"},
    )

    assert turns(events) == [("prompt", "New")]


def test_a_subagent_gives_no_turns_and_belongs_to_the_run_that_started_it(home, stored):
    sample.write(home, Conversation("ses_root", "/src/shop", 1, (), headless=True))
    execute(stored, "UPDATE session SET parent_id = 'ses_root' WHERE id = 'ses_one'")

    events = read_home("opencode")

    assert only(Turn, events) == []
    assert contexts_of(ToolCall, events) == [Context("ses_root", "/src/shop", headless=True, subagent=True)]


def test_an_export_and_the_older_files_give_the_same_events_as_the_database(home, stored):
    expected = read_home("opencode")
    messages, parts = execute(stored, "SELECT id, data FROM message", "SELECT id, message_id, data FROM part")
    info = {"id": "ses_one", "directory": "/src/shop", "time": {"created": STARTED_MS}}
    storage = stored.parent / "storage"
    write_lines(storage / "session" / "project" / "ses_one.json", [info])
    exported = {id_: {"info": json.loads(data) | {"id": id_}, "parts": []} for id_, data in messages}
    for id_, message in exported.items():
        write_lines(storage / "message" / "ses_one" / f"{id_}.json", [message["info"]])
    for id_, message_id, data in parts:
        exported[message_id]["parts"].append(json.loads(data) | {"id": id_})
        write_lines(storage / "part" / message_id / f"{id_}.json", [json.loads(data)])
    export = write_lines(home / "export.json", [{"info": info, "messages": list(exported.values())}])
    stored.unlink()

    assert read_file("opencode", export) == read_home("opencode") == expected
    (before,) = history.sources()
    write_lines(storage / "message" / "ses_one" / "msg_new.json", [{"role": "user"}])
    assert [source.stamp for source in history.sources()] != [before.stamp]


def test_a_forks_copies_have_no_tokens_and_no_parts(home, stored):
    answers = [
        {"role": "assistant", "time": {"created": STARTED_MS + late}, "tokens": {"output": 7}} for late in (-1000, 1000)
    ]
    rows = (f"('msg_{n}', 'ses_one', 0, 0, '{json.dumps(one)}')" for n, one in enumerate(answers))
    columns = "id, session_id, time_created, time_updated, data"
    execute(stored, "DELETE FROM message", f"INSERT INTO message ({columns}) VALUES {', '.join(rows)}")
    info = {"id": "ses_one", "directory": "/src/shop", "time": {"created": STARTED_MS}}
    export = write_lines(home / "export.json", [{"info": info, "messages": [{"info": one} for one in answers]}])
    (source,), (exported,) = history.sources(), history.sources_in(export)

    assert list(usage.spent(source)) == list(usage.spent(exported)) == [(STARTED_MS / 1000 + 1, 7)]
    assert [message.id for message, _ in database.undecoded_parts(source)] == ["msg_1"]


@pytest.mark.parametrize("reading", [database.messages, database.undecoded_parts])
def test_a_huge_row_is_never_loaded(stored, monkeypatch, reading):
    monkeypatch.setattr(database, "MAX_LINE_BYTES", 5000)
    execute(stored, "UPDATE message SET data = json_set(data, '$.padding', hex(zeroblob(5000)))")
    (source,) = history.sources()

    with pytest.raises(Problem, match="has a record of over"):
        list(reading(source))


def test_a_part_that_changes_in_place_changes_the_stamp(stored):
    (before,) = history.sources()
    execute(stored, "UPDATE part SET time_updated = time_updated + 1")

    assert [source.stamp for source in history.sources()] != [before.stamp]


def test_a_damaged_or_unknown_part_is_counted_and_the_rest_is_read(stored):
    execute(
        stored,
        "UPDATE part SET data = '{' WHERE data LIKE '%bash%'",
        """UPDATE part SET data = '{"type": "hologram"}' WHERE data LIKE '%Done%'""",
    )
    skipped = Skipped()

    assert turns(read_file("opencode", stored, skipped)) == [("prompt", "Build")]
    assert (skipped.bad_lines, skipped.unknown_records) == (1, {"hologram": 1})


def test_reading_a_closed_database_leaves_its_folder_untouched(stored):
    execute(stored, "PRAGMA journal_mode = WAL")
    before = stored.read_bytes()

    assert turns(read_home("opencode")) == [("prompt", "Build")]
    assert {path: path.read_bytes() for path in stored.parent.iterdir()} == {stored: before}


def test_what_a_running_host_has_committed_is_read(stored):
    with closing(sqlite3.connect(stored, isolation_level=None)) as host:
        host.execute("PRAGMA journal_mode = WAL")
        host.execute("UPDATE part SET data = replace(data, 'Build', 'Committed')")
        host.execute("BEGIN IMMEDIATE")
        host.execute("DELETE FROM part")

        assert turns(read_home("opencode")) == [("prompt", "Committed")]


def test_a_locked_database_is_a_problem_worth_retrying(stored, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0)
    (source,) = history.sources()
    with closing(sqlite3.connect(stored, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")

        (found,) = history.sources()
        with pytest.raises(Problem, match="is locked"):
            list(history.read(source, Skipped()))

    assert (found.problem.code, found.problem.retryable) == ("HISTORY_LOCKED", True)


def test_a_damaged_database_is_reported_and_another_channels_is_still_read(stored):
    stored.with_name("opencode-beta.db").write_bytes(b"not a database" * 100)

    damaged, session = history.sources()

    assert (damaged.problem.code, session.part) == ("HISTORY_UNREADABLE", "ses_one")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE part RENAME COLUMN data TO body", "lacks part.data"),
        ("UPDATE session SET version = '1.18.2'", "OpenCode 1.18.2"),
        ("UPDATE session SET version = '1.9.40'", "OpenCode 1.9.40"),
    ],
)
def test_an_unknown_layout_or_an_old_release_is_refused(stored, change, cause):
    execute(stored, change)

    (found,) = history.sources()

    assert found.problem.code == "UNSUPPORTED_HOST"
    assert cause in found.problem.message


@pytest.mark.parametrize("version", ["1.18.3", "1.19.5", "2.0.0", "local", "0.0.0-dev-202610"])
def test_a_newer_release_is_read_along_with_the_sessions_of_older_ones(home, stored, version):
    sample.write(home, Conversation("ses_old", "/src/shop", 1, (Round("Old"),)))
    execute(
        stored,
        "ALTER TABLE session ADD COLUMN novelty",
        f"UPDATE session SET version = CASE id WHEN 'ses_old' THEN '1.4.3' ELSE '{version}' END",
    )

    assert turns(read_home("opencode")) == [("prompt", "Old"), ("prompt", "Build")]
