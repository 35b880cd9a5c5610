"""The readers against transcripts that real hosts wrote."""

import json
import sqlite3
from contextlib import closing

import pytest
from msgspec import structs

from self_evolve.hosts.common.history.counts import Counts, count
from self_evolve.hosts.common.history.events import Turn
from self_evolve.hosts.common.history.protocol import Skipped
from tests.hosts.history.reading import HOSTS, contexts_of, keys, read_file, skills, turns

pytestmark = pytest.mark.shared


def read(path):
    skipped = Skipped()
    events = [event for host in HOSTS for event in read_file(host, path, skipped)]
    assert skipped == Skipped(), path
    return events


@pytest.fixture
def capture(shared):
    def capture(pattern):
        (path,) = (shared / "hosts" / "captures").rglob(pattern)
        return read(path)

    return capture


def test_every_real_transcript_has_the_expected_counts_skills_and_side_channel_prompts(shared):
    for name, expected in json.loads((shared / "real" / "expected.json").read_bytes()).items():
        events = read(shared / "real" / "home" / name)

        assert count(events) == Counts(*(expected[field] for field in Counts.__struct_fields__)), name
        assert skills(events) == [skill["name"] for skill in expected.get("skills", [])], name
        aside = [words for via, words in turns(events) if via in ("denial", "mid-turn")]
        assert aside == [prompt["text"] for prompt in expected.get("side_channel_prompts", [])], name


@pytest.mark.parametrize(
    ("pattern", "counts", "headless"),
    [
        ("342589ef*.jsonl", (12, 12, 3, 1, 2, 2), {False}),
        ("agent-*.jsonl", (0, 1, 0, 0, 0, 0), set()),
        ("79293cbc*.jsonl", (1, 0, 0, 0, 0, 0), {False}),
        ("11111111*.jsonl", (4, 5, 3, 0, 0, 0), {True}),
        ("a48fa715*.jsonl", (4, 6, 2, 0, 1, 1), {False}),
        ("*01a2ae2a-6b23*", (12, 12, 4, 3, 1, 2), {False}),
        ("*01a2ae2b-8636*", (0, 1, 0, 0, 0, 0), set()),
        ("*01a2ae2f-38fa*", (2, 4, 2, 0, 0, 2), {True}),
        ("*01a2ae2f-3f12*", (1, 0, 0, 0, 0, 0), {True}),
        ("*01a2ae33-3f9c*", (1, 2, 2, 0, 0, 0), {True}),
        ("*.zst", (1, 0, 0, 0, 0, 0), {True}),
        ("*01a2ae2f-418a*", (0, 0, 0, 0, 0, 0), set()),
        ("*01a2ae34-ef8f*", (2, 2, 1, 0, 0, 1), {True}),
        ("1c6b3c3c*/events.jsonl", (3, 3, 0, 0, 0, 3), {True}),
        ("a74d0def*/events.jsonl", (8, 11, 6, 1, 1, 2), {False}),
        ("fdfc1212*/events.jsonl", (2, 0, 0, 0, 0, 1), {False}),
        ("session/*/ses_*.json", (2, 3, 2, 0, 0, 0), {True}),
    ],
)
def test_a_capture_reads_as_it_was_scripted(capture, pattern, counts, headless):
    events = capture(pattern)

    assert structs.astuple(count(events)) == counts
    assert {context.headless for context in contexts_of(Turn, events)} == headless


@pytest.mark.parametrize(
    ("parent", "fork"),
    [("11111111*.jsonl", "3969d716*.jsonl"), ("a74d0def*/events.jsonl", "f739cf0b*/events.jsonl")],
)
def test_a_captured_fork_adds_one_turn(capture, parent, fork):
    copied = set(keys(capture(parent)))

    assert len([event for event in capture(fork) if isinstance(event, Turn) and event.key not in copied]) == 1


def test_the_captured_database_counts_its_fork_once_and_no_skill_body(shared, home):
    with closing(sqlite3.connect(home / "opencode.db")) as database:
        database.executescript((shared / "hosts/captures/opencode/opencode.db.sql").read_text())

    events = read(home / "opencode.db")

    assert structs.astuple(count(events)) == (17, 14, 6, 2, 2, 2)
    assert [turn for turn in turns(events) if turn[0] != "prompt"] == [
        ("command", "add an orders table"),
        ("denial", "Never delete build, run make clean"),
    ]
