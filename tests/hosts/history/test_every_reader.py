"""What holds for all four hosts' history."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs

from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Context, Reply, ToolResult, Turn
from self_evolve.hosts.common.history.protocol import Skipped, Source, Unreadable
from self_evolve.hosts.common.history.sample import Conversation, Round, Step, write_lines
from self_evolve.hosts.registry import history, sample_writer
from tests.hosts.history.reading import HOSTS, contexts_of, keys, only, read_file, read_home, skills, steps, turns

every_host = pytest.mark.parametrize("host", HOSTS)
line_hosts = pytest.mark.parametrize("host", ["claude", "codex", "copilot"])

STARTED = 1_790_000_000
ROUNDS = (
    Round("Run the tests", (Step("npm test", "Missing script: test"),), reply="They fail."),
    Round("Nein, nimm pnpm 🙂", (Step("pnpm test"),), skill="testing"),
    Round("continue"),
    Round("continue"),
)
CONVERSATION = Conversation("first", "/src/shop", STARTED, ROUNDS)


def write(host, home, **changes):
    return sample_writer(host).write(home, structs.replace(CONVERSATION, **changes))


@every_host
def test_a_conversation_reads_the_same_from_every_host(host, home):
    write(host, home)

    events = read_home(host)

    assert events[0] == Context("first", "/src/shop")
    assert [(turn.at - STARTED, turn.text) for turn in only(Turn, events)] == [
        (0, "Run the tests"),
        (60, "Nein, nimm pnpm 🙂"),
        (120, "continue"),
        (180, "continue"),
    ]
    assert turns(events)[1][0] == "prompt"
    assert not any(turn.resent for turn in only(Turn, events))
    assert [reply.text for reply in only(Reply, events)] == ["They fail.", "Done.", "Done.", "Done."]
    failed, *_, fixed = steps(events)
    assert failed[:2] == ("npm test", "failed")
    assert failed[2].endswith("Missing script: test")
    assert fixed == ("pnpm test", "ok", "")
    assert skills(events) == ["testing"]
    assert count(events) == Counts(human_prompts=4, tool_calls=3, failed_tool_calls=1, skill_invocations=1)


@every_host
def test_every_turn_of_a_scripted_run_is_marked_headless(host, home):
    write(host, home, headless=True)

    assert [context.headless for context in contexts_of(Turn, read_home(host))] == [True] * 4


@every_host
def test_an_append_changes_the_stamp_and_keeps_earlier_events(host, home):
    write(host, home, rounds=ROUNDS[:2])
    (before,), earlier = history(host).sources(), read_home(host)
    assert list(history(host).sources()) == [before]

    write(host, home)

    (after,) = history(host).sources()
    assert after.stamp != before.stamp
    assert read_home(host)[: len(earlier)] == earlier


def test_the_same_words_in_another_session_or_host_are_another_event(home):
    for host in HOSTS:
        write(host, home)
        write(host, home, session="second")

    all_keys = [key for host in HOSTS for key in keys(read_home(host))]

    assert len(set(all_keys)) == len(all_keys) == 4 * 2 * 7


@every_host
def test_a_file_is_claimed_by_its_own_host_alone_whatever_its_name(host, home):
    renamed = write(host, home).rename(home / "renamed")

    assert [other for other in HOSTS if history(other).sources_in(renamed)] == [host]


@pytest.mark.parametrize("content", [b"", b"# Notes\n", b'{"name": "shop"}\n', b"[1]\n", bytes(range(256))])
def test_no_host_claims_a_file_that_is_not_a_transcript(home, content):
    (home / "file").write_bytes(content)

    assert [host for host in HOSTS if history(host).sources_in(home / "file")] == []


@every_host
def test_a_host_that_is_not_installed_has_no_history(host):
    assert list(history(host).sources()) == []


@pytest.mark.parametrize(
    ("host", "variable", "folder"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude"),
        ("codex", "CODEX_HOME", ".codex"),
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("opencode", "XDG_DATA_HOME", ".local/share"),
        ("opencode", "OPENCODE_DB", ".local/share/opencode/opencode.db"),
    ],
)
def test_history_follows_the_hosts_own_variable(host, variable, folder, tmp_path, monkeypatch):
    path = write(host, tmp_path / "elsewhere")
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere" / folder))

    assert [source.path for source in history(host).sources()] == [str(path)]


def test_a_folder_that_cannot_be_listed_is_reported_and_the_rest_is_found(home):
    loop = write("claude", home).parent.with_name("-loop")
    loop.symlink_to(loop)

    broken, found = history("claude").sources()

    assert isinstance(broken, Unreadable)
    assert (broken.path, broken.problem.code) == (str(loop), "HISTORY_UNREADABLE")
    assert isinstance(found, Source)


@every_host
def test_a_long_error_keeps_its_start_and_end_and_no_half_of_a_word(host, home):
    write(host, home, rounds=(Round("Build", (Step("make", f"cause {'abcdefghijk ' * 500}summary"),)),))

    (result,) = only(ToolResult, read_home(host))

    assert 550 < len(result.error) <= 600
    assert set(result.error.removeprefix("Exit code 1").split()) == {"cause", "abcdefghijk", "…", "summary"}


@line_hosts
@settings(derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_file_read_while_it_grows_gives_the_same_events_in_the_end(host, home, data):
    path = write(host, home)
    content, whole = path.read_bytes(), read_home(host)
    (source,) = history(host).sources()
    cuts = data.draw(st.lists(st.integers(0, len(content)), min_size=1, max_size=4))

    collected = []
    for cut in [*sorted(cuts), len(content)]:
        path.write_bytes(content[:cut])
        skipped = Skipped()
        collected += list(history(host).read(source, skipped))[len(collected) :]
        assert skipped == Skipped()

    assert collected == whole


@line_hosts
@pytest.mark.parametrize(
    "roughen",
    [
        pytest.param(lambda content: b"\xef\xbb\xbf" + content, id="BOM"),
        pytest.param(lambda content: content.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda content: b"\xef\xbb\xbf\n" + content.replace(b"\n", b"\n\n \r\n"), id="blank lines"),
        pytest.param(lambda content: content.rstrip(), id="no last line end"),
        pytest.param(lambda content: content.replace(b"the tests", rb"the\ud83d tests\uDE42"), id="half an emoji"),
        pytest.param(lambda content: content.replace(b"script", rb"script\ud83d"), id="half an emoji in output"),
        pytest.param(lambda content: content.replace("🙂".encode(), rb"\ud83d\ud83d\ude42"), id="one and a half"),
    ],
)
def test_harmless_roughness_reads_like_a_clean_file(host, home, roughen):
    path = write(host, home)
    clean = read_file(host, path)
    path.write_bytes(roughen(path.read_bytes()))
    skipped = Skipped()

    assert read_file(host, path, skipped) == clean
    assert skipped == Skipped()


@line_hosts
def test_bad_lines_and_unknown_records_are_counted_and_cost_nothing_else(host, home):
    path = write(host, home)
    clean = read_file(host, path)
    first, rest = path.read_bytes().split(b"\n", 1)
    bad = [b'{"type": "us', b"[1, 2]", b"null", b"{}", b'{"type": 7}', b'{"type": "\xff"}', b'{"a":' * 100_000]
    mistyped = json.dumps(json.loads(first) | {"timestamp": ["noon"]}).encode()
    unknown = [b'{"type": "hologram"}', b'{"type": "hologram", "timestamp": 3, "message": 4, "data": 5}']
    path.write_bytes(b"\n".join([first, *bad, mistyped, *unknown, rest]))
    skipped = Skipped()

    assert read_file(host, path, skipped) == clean
    assert (skipped.bad_lines, skipped.unknown_records) == (8, {"hologram": 2})


def places_in(value):
    """Each container inside a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@line_hosts
@pytest.mark.parametrize("odd", [None, 7, "", [None], {"type": 1}], ids=repr)
def test_a_field_of_an_unexpected_type_costs_one_line_at_most(host, home, odd):
    path = write(host, home, rounds=ROUNDS[:2])
    records = [json.loads(line) for line in path.read_bytes().splitlines()]

    for container, key in [place for record in records for place in places_in(record)]:
        # An object in Codex's `source` is no damage: it marks a subagent.
        if key == "source" and isinstance(odd, dict):
            continue
        usual, container[key] = container[key], odd
        skipped = Skipped()
        assert turns(read_file(host, write_lines(path, records), skipped)), key
        assert skipped.bad_lines <= 1, key
        container[key] = usual


def test_plain_history_is_read_without_loading_the_decompressor(home):
    path = write("codex", home)
    script = (
        "import pathlib, sys; from self_evolve.hosts.codex import history;"
        "print(len(history.sources_in(pathlib.Path(sys.argv[1]))), 'zstandard' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "1 False\n"
