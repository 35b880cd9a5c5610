"""Cutting a recorded conversation, in process."""

import json

import pytest

from self_evolve.hosts.common.history.events import ToolCall
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.hosts.common.replay.conversation import MOST_CHARACTERS, cut_before
from self_evolve.hosts.registry import forker, hosts_with
from self_evolve.hosts.registry import history as reader


def before_the_last_call(host, skill=""):
    [source] = reader(host).sources()
    *_, last = (event for event in reader(host).read(source, Skipped()) if isinstance(event, ToolCall))
    return cut_before(forker(host), source, last.key.__eq__, "", skill)


@pytest.mark.parametrize("host", hosts_with("fork"))
def test_a_cut_at_the_start_of_a_turn_makes_its_request_the_prompt(history, host):
    history.write(Round("First", (Step("ls", output="a.py"),), "Seen."), Round("Second", (Step("make"),)), host=host)
    fork = before_the_last_call(host)
    assert ([one.role for one in fork.past], fork.prompt) == (["user", "call", "result", "assistant"], "Second")


def test_a_conversation_that_is_too_long_keeps_its_end_and_its_request(history):
    history.write(Round("Read it all", tuple(Step(f"cat {n}", output="word " * 6000) for n in range(20))))
    fork = before_the_last_call("claude")
    assert [one.text for one in fork.past[:2]] == [
        "[The earlier part of this conversation is left out.]",
        "Read it all",
    ]
    assert (fork.past[2].role, fork.past[-2].arguments) == ("call", {"command": "cat 18"})
    assert fork.size < MOST_CHARACTERS + 100


def test_what_was_rewound_or_compacted_and_the_skill_on_trial_are_left_out(history):
    rounds = "Compacted", "Summary", Round("Kept", skill="deploy"), "Rewound", Round("Last", (Step("make"),))
    path = history.write(*rounds)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    typed = {row["message"]["content"]: row for row in rows if isinstance(row["message"]["content"], str)}
    typed["Summary"]["isCompactSummary"] = True
    typed["Last"]["parentUuid"] = typed["Rewound"]["parentUuid"]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    said = [one.text for one in before_the_last_call("claude", "deploy").past if one.role == "user"]
    assert said == ["Summary", "Kept", "[This skill's text is among your standing instructions.]"]
