"""History that is large but real is read. Past the limits it is refused, in bounded memory, and the rest is read."""

import json
import os
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
import zstandard

from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.registry import history as reader_of
from tests.hosts.history.reading import HOSTS, turns

pytestmark = pytest.mark.slow

MIB = 2**20
line_hosts = pytest.mark.parametrize("host", ["claude", "codex", "copilot"])


def read_measured(host):
    """The prompts, the number of bad lines, and the most memory that reading took."""
    skipped, reader = Skipped(), reader_of(host)
    tracemalloc.start()
    try:
        events = [event for source in reader.sources() for event in reader.read(source, skipped)]
        return [text for _, text in turns(events)], skipped.bad_lines, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def with_field(host, path, value):
    """Adds a field that no reader uses to the records of the prompt "Odd"."""
    if host == "opencode":
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE part SET data = ? || substr(data, 2) WHERE data LIKE '%Odd%'", (f'{{"x":{value},',))
    else:
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(f'{{"x":{value},{line[1:]}' if "Odd" in line else line for line in lines))


def refusal(cli, host):
    """How many turns a sync reads, and what `health` then says."""
    synced = cli("sync", "--since", "all")
    assert synced["unreadable"] == 1
    problem, *_ = cli("health")["hosts"][HOSTS.index(host)]["problems"]
    assert "move it out of the host's folder" in json.dumps(problem)
    return synced["turns"], json.dumps(problem)


@pytest.mark.parametrize("host", HOSTS)
def test_a_prompt_of_twenty_megabytes_full_of_commas_and_brackets_is_read(history, host):
    pasted = "[1,{2}," * 3_000_000
    history.write(pasted, host=host)

    assert read_measured(host)[:2] == ([pasted], 0)


@line_hosts
def test_a_line_of_a_gibibyte_is_skipped_in_bounded_memory(history, host):
    path = history.write("First", "Next", host=host)
    first, rest = path.read_bytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(first + b"\n")
        file.seek(1024 * MIB)  # A hole reads as zeros, and takes no room on the disk.
        file.write(b"\n" + rest)

    prompts, bad_lines, peak = read_measured(host)

    assert (prompts, bad_lines) == (["First", "Next"], 1)
    assert peak < 200 * MIB


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    ("value", "is_read"),
    [
        pytest.param("[" * 300 + "]" * 300, True, id="300 deep"),
        pytest.param("[" * 100_000 + "]" * 100_000, False, id="100,000 deep"),
        pytest.param("[" + '"value",' * 900_000 + "0]", True, id="900,000 values"),
        pytest.param("[" + "[]," * 5_000_000 + "0]", False, id="five million values"),
    ],
)
def test_a_record_that_is_too_deep_or_too_full_is_skipped_alone(history, host, value, is_read):
    with_field(host, history.write("First", "Odd", "Next", host=host), value)

    prompts, bad_lines, peak = read_measured(host)

    assert (prompts, bool(bad_lines)) == ((["First", "Odd", "Next"], False) if is_read else (["First", "Next"], True))
    assert peak < 64 * MIB


@line_hosts
def test_a_file_over_the_limit_is_named_and_not_read(cli, history, host):
    history.write("Kept", host=host)
    path = history.write("Lost", host=host)
    os.truncate(path, 16 * 1024 * MIB + 1)

    read, problem = refusal(cli, host)

    assert read == 1
    assert f"{path} is larger than 16,384 MiB" in problem


@line_hosts
@pytest.mark.parametrize("line", [b"\n", b"{}\n", b"no JSON\n"])
def test_a_file_of_endless_useless_lines_is_left_and_what_came_before_is_kept(cli, history, host, line):
    path = history.write("First", "Second", host=host)
    path.write_bytes(path.read_bytes() + line * 200_000)

    read, problem = refusal(cli, host)

    assert read == 2
    assert "over 100,000 blank or bad lines in a row" in problem


def test_an_archive_that_expands_beyond_reason_is_left(cli, history):
    history.write("Kept", host="codex")
    path = history.write("Lost", host="codex")
    path.unlink()
    with zstandard.open(f"{path}.zst", "wb") as archive:
        for _ in range(1024):
            archive.write(bytes(MIB))

    read, problem = refusal(cli, "codex")

    assert read == 1
    assert "expands to over 64 MiB" in problem


def test_a_database_row_over_the_limit_costs_its_own_session_alone(cli, history):
    history.write("Kept", host="opencode")
    with_field("opencode", history.write("Odd", host="opencode"), f'"{"x" * 64 * MIB}"')

    read, problem = refusal(cli, "opencode")

    assert read == 1
    assert "a record of over 64 MiB" in problem


def test_an_export_over_the_limit_is_refused_by_name(cli, home):
    path = home / "export.json"
    path.write_text('{"info": {"id": "ses_1"')
    os.truncate(path, 512 * MIB + 1)

    error = cli.error("inspect", "transcript", path)

    assert error["code"] == "HISTORY_TOO_LARGE"
    assert f"{path} is larger than 512 MiB" in error["message"]
