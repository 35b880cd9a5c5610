import signal
import subprocess
import sys

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.models import open_model
from tests.support.processes import eventually, running_in

PROMPT = "The person typed: never deploy on a Friday, I told you before."
DETACH = f'{sys.executable} -c \'import os, time; os.setsid(); open("started", "w"); time.sleep(600)\''
TREE = f"(sleep 600 &); {DETACH} & trap '' TERM INT HUP; sleep 600"


def ask(command, prompt=PROMPT, *, tier="cheap", timeout=60):
    return open_model(f"command:{command}").complete(prompt, tier=tier, timeout=timeout)


def problem_from(command, **options):
    with pytest.raises(Problem) as raised:
        ask(command, **options)
    return raised.value


def test_a_large_prompt_in_any_language_arrives_intact():
    prompt = "не используй npm 请用 pnpm $(touch run)\r\n" * 50_000 + "end"
    assert ask("cat", prompt) == prompt


def test_the_command_is_told_the_tier_and_that_the_call_is_ours():
    assert ask("echo $SELF_EVOLVE_TIER $SELF_EVOLVE_INTERNAL", tier="gate") == "gate 1"


def test_a_command_need_not_read_its_prompt():
    assert ask("echo early", "x" * 2_000_000) == "early"


def test_bytes_that_are_not_text_do_not_lose_the_answer():
    assert ask(r"printf 'a\377b'") == "a\ufffdb"


def test_a_background_child_neither_delays_the_answer_nor_outlives_it(home):
    assert ask("sleep 600 & echo answer") == "answer"
    assert eventually(lambda: not running_in(home))


def test_a_timeout_ends_the_whole_process_tree(home):
    problem = problem_from(TREE, timeout=1.5)

    assert (problem.code, problem.retryable) == ("MODEL_TIMEOUT", True)
    assert "1.5 seconds" in problem.message
    assert eventually(lambda: not running_in(home))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_the_product_ends_the_whole_process_tree(home, number):
    program = f"""
import signal
from self_evolve.hosts.models import open_model
# A test run in the background inherits these signals as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
open_model({f"command:{TREE}"!r}).complete("", tier="cheap", timeout=600)
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL) as product:
        started = eventually((home / "started").exists)
        product.send_signal(number)

    assert started
    assert product.returncode != 0
    assert eventually(lambda: not running_in(home))


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("no-such-model-program", "AGENT_NOT_FOUND", "the shell did not find it"),
        ("true", "MODEL_FAILED", "it printed nothing"),
        ("echo half; echo out of memory >&2; exit 3", "MODEL_FAILED", "it exited with code 3 (out of memory)"),
        ("yes", "MODEL_FAILED", "more than 16 MB"),
        ("yes >&2", "MODEL_FAILED", "more than 16 MB"),
    ],
)
def test_a_failure_names_its_cause_and_the_next_step(command, code, cause):
    problem = problem_from(command)

    assert problem.code == code
    assert cause in problem.message
    assert "self-evolve model" in problem.suggestion


def test_an_error_quotes_neither_the_prompt_nor_a_key(monkeypatch):
    monkeypatch.setenv("ACME_KEY", "plainwords")

    problem = problem_from('echo "could not parse: $(cat)" >&2; echo "refused $ACME_KEY" >&2; exit 1')

    assert problem.message == "No usable answer came from the model command: it exited with code 1 (refused [secret])."


def test_a_command_is_told_the_model_and_effort_of_a_call():
    model = open_model('command:echo "$SELF_EVOLVE_MODEL_NAME/$SELF_EVOLVE_EFFORT"')
    assert model.complete("", tier="cheap", timeout=60, model="big", effort="max") == "big/max"
    assert model.complete("", tier="cheap", timeout=60) == "/"
