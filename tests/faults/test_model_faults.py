"""A model that hangs, refuses or talks nonsense, as `learn` and `improve` meet it."""

import json
import random
import signal

import pytest

from tests.support import simulation
from tests.support.model_server import DRIP, HANG, Raw
from tests.support.product import snapshot, write_skill

DEEP = "[" * 200_000
FAULTS = {
    "silence": (HANG, "MODEL_TIMEOUT"),
    "a trickle": (DRIP, "MODEL_TIMEOUT"),
    "401": (Raw(401), "MODEL_AUTH"),
    "429": (Raw(429, headers={}), "MODEL_RATE_LIMIT"),
    "a proxy's page": (Raw(502, "<html>Bad gateway</html>", "text/html"), "MODEL_FAILED"),
    "no completion": (Raw(200, "<html>Log in</html>", "text/html"), "MODEL_FAILED"),
    "a deep reply": (Raw(200, '{"x": ' + DEEP), "MODEL_FAILED"),
    "a deep error": (Raw(400, DEEP), "MODEL_FAILED"),
    "an endless reply": (lambda: Raw(200, " " * (17 << 20) + "{}"), "MODEL_FAILED"),
    "prose": ("I cannot help with that.", "MODEL_BAD_ANSWER"),
    "half an answer": ('{"findings": [{"kind": "corr', "MODEL_BAD_ANSWER"),
    "another shape": ('{"findings": 7}', "MODEL_BAD_ANSWER"),
    "only brackets": (lambda: "[" * (15 << 20), "MODEL_BAD_ANSWER"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_one_error_and_the_turns_wait_for_the_next_run(cli, history, model_server, name):
    reply, code = FAULTS[name]
    history.correct()
    cli("model", f"{model_server.url}#scripted")
    model_server.reply_with(reply() if callable(reply) else reply)
    fault = ["wait_less", "control.run", "CALL_TIMEOUT", 5] if code == "MODEL_TIMEOUT" else ["limit_memory", 600]
    error = cli.error("learn", "--since", "all", fault=fault)
    assert (error["code"], "again" in error["suggestion"], len(model_server.requests)) == (code, True, 1)
    assert ("16 MB" in error["message"]) == (name == "an endless reply")
    model_server.reply_with('{"findings": []}')
    assert cli("learn", "--since", "all", "--max-calls", 1)["turns_waiting"] == 0
    assert model_server.requests[1].prompt == model_server.requests[0].prompt


@pytest.mark.parametrize("name", ["401", "429", "no completion"])
def test_improve_gives_the_same_error_and_leaves_the_skill_alone(cli, project, model_server, name):
    reply, code = FAULTS[name]
    write_skill(project / ".claude/skills", "reports", "Makes reports.")
    (project / "cases.json").write_text(json.dumps(simulation.cases(40, random.Random(1))))
    before = snapshot(project)
    cli("model", f"{model_server.url}#scripted")
    model_server.reply_with(*[reply] * 50)
    error = cli.error("improve", "--skill", "reports", "--eval-set", "cases.json", "--yes", cwd=project)
    assert (error["code"], bool(error["suggestion"]), snapshot(project)) == (code, True, before)


@pytest.mark.parametrize("name", ["401", "429", "prose"])
def test_automatic_work_records_the_fault_and_loses_no_turn(cli, history, model_server, name):
    cli("model", f"{model_server.url}#scripted")
    cli("work")
    history.say_now()
    model_server.reply_with(FAULTS[name][0])
    assert (cli.text("work"), len(model_server.requests)) == ("", 1)
    assert f"({FAULTS[name][1]}). `self-evolve learn`" in cli("activity")[0]["message"]
    assert [one["observations"] for one in cli.learn("--offline")] == [3]


@pytest.mark.parametrize("role", ["reader", "drafter", "critic"])
def test_a_command_that_hangs_is_ended_and_no_answered_call_is_lost(cli, history, model, role):
    history.correct()
    model.answer(**{role: "hold"})
    error = cli.error("learn", "--since", "all", fault=["wait_less", "control.run", "CALL_TIMEOUT", 5])
    assert error["code"] == "MODEL_TIMEOUT"
    model.answer()
    assert [one["observations"] for one in cli.learn()] == [3]
    assert len(model.prompts("reader")) == (2 if role == "reader" else 1)


def test_a_killed_run_takes_its_model_along_and_holds_no_lock(cli, history, model):
    history.correct()
    model.answer(reader=["hold"])
    running = cli.start("learn", "--since", "all")
    model.wait_until_called()
    running.send_signal(signal.SIGKILL)
    running.communicate()
    assert [one["observations"] for one in cli.learn()] == [3]


ODD = ["\ud800", "\0", "\x1b[2J", "x" * 100_000, "", None, -1, 10**30, float("nan"), [], {}]
FINDING = {"kind": "correction", "turns": [2, 4, 6], "known": None, "rule": "Use pnpm.", "general": True}
DRAFT = {"action": "new-skill", "title": "Use pnpm.", "skill": "deps", "description": "Use when adding a package."}


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: ascii(odd)[:12])
def test_odd_values_in_a_well_formed_answer_break_nothing(cli, history, model, odd):
    history.correct()
    worded = f"Use pnpm {odd}" if isinstance(odd, str) else odd
    findings = [FINDING | {name: odd} for name in FINDING] + [FINDING | {"turns": [odd]}, FINDING | {"rule": worded}]
    model.answer(
        reader={"findings": [*reversed(findings), FINDING]},
        drafter=DRAFT | {"title": worded, "lines": [worded]},
        critic={"verdict": "accept", "reason": worded},
    )
    done = cli.run("learn", "--since", "all", "--json")
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == 0 or json.loads(done.stdout)["error"]["code"] == "MODEL_BAD_ANSWER"
    assert len({one["session"] for one in cli("inspect", "observations", "--all")}) == 3
    assert not {"\0", "\x1b"} & set(cli.text("review") + cli.text("inspect", "eligibility"))
