"""However a history is split into appends, with a sync after each, the state ends up as after one sync of the whole."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from self_evolve.hosts.common.history.sample import Conversation, Round, Step
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import sample_writer
from self_evolve.store.database import opened
from self_evolve.workflows.sync import sync_history

pytestmark = pytest.mark.slow

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)

TEXTS = st.sampled_from(["continue", "No, use pnpm.", 'Nein, "so" nicht 🙂', "a\nb\r\n\u2028\\"]) | st.text(min_size=1)
STEPS = st.builds(Step, TEXTS, error=st.just("") | TEXTS, output=TEXTS, thought=st.just("") | TEXTS)
ROUNDS = st.builds(Round, TEXTS, st.lists(STEPS, max_size=3).map(tuple), TEXTS, st.sampled_from(["", "testing"]))
CONVERSATIONS = st.builds(
    Conversation,
    st.just("first"),
    st.just("/src/shop"),
    st.just(1_790_000_000),
    st.lists(ROUNDS, min_size=1, max_size=4).map(tuple),
    st.booleans(),
)
STORED = (
    """SELECT turn, root, at, headless, reader, host, session, position, skills, calls, failures
       FROM cursors JOIN receipts USING (turn) JOIN projects ON projects.id = project ORDER BY turn""",
    "SELECT path, part, bad_lines, unknown_records, error FROM sources",
)


def synced(grow, extents):
    """From nothing: the number of turns that were reported as new, and what is stored."""
    with TemporaryDirectory() as state, patch.dict(os.environ, SELF_EVOLVE_HOME=state):
        new = 0
        for extent in extents:
            grow(extent)
            new += sync_history(0, force=False).turns
        with opened() as db:
            return new, *([tuple(row) for row in db.execute(query)] for query in STORED)


def file_growing(path):
    """Gives a function that leaves so many bytes in it, and the places where its lines end."""
    content = path.read_bytes()
    ends = [place + 1 for place, byte in enumerate(content) if byte == ord("\n")]
    return lambda size: path.write_bytes(content[:size]), sorted({*ends, len(content)})


def database_growing(path):
    """As OpenCode writes: a message, then each of its parts. A tool's part is first running, then changed in place."""
    with closing(sqlite3.connect(path)) as db:
        writes = []
        for message in db.execute("SELECT * FROM message ORDER BY time_created").fetchall():
            writes.append(("message", message))
            for *ids, at, data in db.execute("SELECT * FROM part WHERE message_id = ? ORDER BY id", message[:1]):
                if '"status": "completed"' in data:
                    writes.append(("part", (*ids, at - 1, data.replace('"completed"', '"running"', 1))))
                writes.append(("part", (*ids, at, data)))

    def grow(count):
        with closing(sqlite3.connect(path)) as db, db:
            db.executescript("DELETE FROM message; DELETE FROM part")
            for table, row in writes[:count]:
                db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    return grow, list(range(1, len(writes) + 1))


def written(host, home, conversation):
    shutil.rmtree(home / ".local", ignore_errors=True)
    path = sample_writer(host).write(home, conversation)
    return database_growing(path) if host == "opencode" else file_growing(path)


every_host = pytest.mark.parametrize("host", HOSTS)


@every_host
@seeded
@given(conversation=CONVERSATIONS, data=st.data())
def test_any_split_of_any_conversation_gives_the_same_state(host, home, conversation, data):
    grow, ends = written(host, home, conversation)
    cuts = data.draw(st.lists(st.integers(0, ends[-1]) | st.sampled_from(ends), min_size=1, max_size=6))

    assert synced(grow, [*sorted(cuts), ends[-1]]) == synced(grow, ends[-1:])


@every_host
@pytest.mark.parametrize("headless", [False, True])
def test_a_sync_after_every_record_gives_the_same_state(host, home, headless):
    rounds = (Round("Test it", (Step("npm test", "Missing"), Step("ls")), skill="testing"), Round("Go"), Round("Go"))
    grow, ends = written(host, home, Conversation("first", "/src/shop", 1_790_000_000, rounds, headless))

    whole = synced(grow, ends[-1:])

    assert whole[0] == 3
    assert synced(grow, ends) == whole


@pytest.mark.shared
def test_any_split_of_a_real_transcript_gives_the_same_state(shared, home):
    chance, places = random.Random(1), {"claude": "projects/a", "codex": "sessions", "copilot": "session-state/a"}
    for host, place in places.items():
        found = [*(shared / "real/home" / f".{host}").rglob("*.jsonl")]
        found += (shared / "hosts/captures").glob(f"{host}*/**/*.jsonl")
        assert len(found) > 5
        for original in sorted(found):
            path = home / f".{host}" / place / original.name
            path.parent.mkdir(parents=True, exist_ok=True)
            grow, ends = file_growing(Path(shutil.copyfile(original, path)))
            cuts = sorted([*chance.sample(ends, min(len(ends), 30)), *chance.choices(range(ends[-1]), k=5)])

            assert synced(grow, [*cuts, ends[-1]]) == synced(grow, ends[-1:]), original
            path.unlink()
