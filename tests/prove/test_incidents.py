"""`prove` and `retire` on a history's own incidents, through the command line."""

import json
import random
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from self_evolve.hosts.common.history.events import ToolCall
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.common.history.sample import Round, Step, iso_time
from self_evolve.hosts.common.replay.conversation import cut_before
from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.hosts.registry import forker
from self_evolve.hosts.registry import history as reader
from self_evolve.hosts.replay import open_stage
from self_evolve.prove.incidents.commands import Commands, commands_of
from self_evolve.prove.incidents.moments import Moment
from self_evolve.prove.incidents.replayer import Route
from self_evolve.prove.incidents.trial import Replayed
from self_evolve.prove.incidents.verdict import proof_of
from tests.support import simulation
from tests.support.host_drivers import DRIVERS, write
from tests.support.product import PNPM, snapshot
from tests.support.terminal import Terminal

SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


@pytest.fixture
def corrected(cli, history):
    """Writes so many sessions with the mistake and so many with none, and returns the recommendation."""
    rng = random.Random(0)

    def learn(incidents=3, ordinary=0, **options):
        for _ in range(incidents):
            steps = Step("cat package.json", output=f"LOOKED {SECRET}"), Step("npm install it")
            history.write(Round(simulation.request("install", rng), steps), PNPM, **options)
        for _ in range(ordinary):
            history.write(Round(f"Run `make` {simulation.request('for', rng)}", (Step("make"),)), **options)
        cli.learn("--offline")
        return cli("draft", cli("inspect", "eligibility")[0]["id"], "--offline")

    return learn


def stored(cli, query):
    with closing(sqlite3.connect(next(cli.state.glob("*.db")))) as db, db:
        return db.execute(query).fetchall()


def test_held_back_incidents_prove_a_rule_and_the_judge_sees_neither_it_nor_the_arm(cli, corrected, model, project):
    recommendation = cli("draft", corrected(8, ordinary=3)["lesson"], "--rule", "Only ever install with pnpm.")
    proved = cli("prove", recommendation["id"])
    [proof] = proved["proofs"]
    assert (proof["verdict"], proof["p_value"], proved["llm_calls"]) == ("proven", 1 / 32, len(model.calls()))
    assert [(one["group"], one["wrong_before"], one["wrong_after"], one["cases"]) for one in proof["tallies"]] == [
        ("wrote", 3, 0, 3),
        ("held-back", 5, 0, 5),
        ("ordinary", 0, 0, 3),
    ]
    # The failing command is graded by code, so the judge gets only the other arm.
    judged = [item for given in model.inputs("comparer") for item in given["items"]]
    assert {(item["went_wrong"], *item["actions"]) for item in judged} == {(PNPM, "pnpm add it")}
    assert not any("Only ever" in prompt for prompt in model.prompts("comparer"))
    [request] = model.inputs("actor")[0]["requests"]
    assert request["conversation"][1:] == ["Agent's tool call (ok): cat package.json"]
    assert "with a model for the agent and excerpts in its prompt: 11 moments" in proof["notes"][0]
    assert len(json.loads(Path(cli("export", cwd=project)["path"]).read_text())["replays"]) == 11
    cli("purge", "observations", cwd=project)
    assert b"pnpm add it" not in cli.stored_bytes()


def test_few_incidents_are_shown_plainly_and_prove_nothing(cli, corrected, model):
    recommendation = corrected(4)
    assert cli("prove", recommendation["id"])["proofs"][0]["more_families"] == 4
    shown = [" ".join(line.split()) for line in cli.text("review").splitlines()]
    assert any(line.startswith("Behaviour: unproven.") for line in shown)
    assert any("wrote the lesson: before: wrong in 3 of 3; after: 0 of 3" in line for line in shown)
    assert (shown.count("Before: wrong │ After: right"), shown.count("npm install it │ pnpm add it")) == (4, 4)
    cli("consent", "excerpts", "off")
    assert b"pnpm add it" not in cli.stored_bytes()


def test_an_incident_that_the_old_set_up_does_not_repeat_shows_nothing(cli, corrected, model):
    model.answer(actor={"attempts": {"1": {"actions": ["pnpm add it"]}}})
    [proof] = cli("prove", corrected()["id"])["proofs"]
    assert (proof["verdict"], proof["wins"], "so they show nothing" in proof["reason"]) == ("unproven", 0, True)
    stored(cli, "UPDATE replays SET recorded = 1")
    cli.learn("--offline")
    assert cli("review")["replays"] == []


def test_a_skill_that_stops_the_agents_work_is_harmful_though_it_is_obeyed(cli, corrected, model):
    lesson = corrected(ordinary=3)["lesson"]
    proved = cli("prove", cli("draft", lesson, "--as", "skill", "--rule", "Run no commands.")["id"])
    behaviour, trigger = proved["proofs"]
    assert (proved["verdict"], behaviour["wins"], trigger["kind"]) == ("harmful", 0, "trigger")
    assert behaviour["reason"] == "It went wrong in 3 of 3 ordinary turns that went right without it."
    assert model.inputs("trigger_cases")[0]["skill"]["description"] == ""
    assert not any("Run no commands" in prompt for prompt in model.prompts("comparer"))


def test_avoiding_a_failure_by_doing_nothing_is_harmful(cli, history, model):
    rng = random.Random(0)
    for _ in range(6):
        steps = Step("python seed.py", "bash: python: command not found"), Step("python3 seed.py")
        history.write(Round(simulation.request("install", rng), steps))
    [found] = cli.learn("--offline")
    [proof] = cli("prove", cli("draft", found["lesson"], "--rule", "Run no commands.", "--offline")["id"])["proofs"]
    assert proof["verdict"] == "harmful"
    assert proof["reason"] == "The agent stopped working in 6 of 6 incidents in which it acted without it."


def test_without_transcripts_the_context_is_in_the_prompt_and_a_failed_run_is_resumed(cli, corrected, model, home):
    recommendation = corrected()
    for transcript in home.glob(".claude/projects/*/*.jsonl"):
        transcript.unlink()
    model.answer(actor=[None] * 4 + ["fail"])
    assert cli.error("prove", recommendation["id"])["code"] == "MODEL_FAILED"
    proved = cli("prove", recommendation["id"])
    [tally] = proved["proofs"][0]["tallies"]
    assert (proved["verdict"], tally["group"], tally["wins"], proved["llm_calls"]) == (
        "unproven",
        "reconstructed",
        3,
        3,
    )


def test_a_model_finds_the_corrected_step_where_code_cannot(cli, history, model):
    for task in ("Parse the zebra feed", "Chart the quokka counts", "Route okapi orders"):
        history.write(
            Round(task, (Step("ls"), Step("sed -i s/a/b/ x.py"))), "Never write docstrings for private functions."
        )
    model.answer(locator={"answers": {"1": 2, "2": None, "3": 99}})
    [found] = cli.learn("--offline")
    [proof] = cli("prove", found["id"])["proofs"]
    assert (proof["verdict"], proof["unknowns"], len(model.prompts("actor"))) == ("untestable", 1, 4)
    model.answer(locator={"answers": {"1": "1"}})
    replays = cli("prove", found["id"])["replays"]
    assert [one["happened"] for one in replays] == ["sed -i s/a/b/ x.py", "It replied: Done.", "ls"]


@pytest.mark.parametrize(
    "answers",
    [
        {"lost_requests": "No."},
        {"lost_requests": {"answers": {"1": " "}}},
        {"actor": [{"attempts": {"1": {"actions": [" "]}}}]},
    ],
)
def test_an_incident_with_no_usable_answer_is_unknown_and_is_asked_about_again(cli, corrected, model, home, answers):
    recommendation = corrected(1, ordinary=4)
    next(home.glob(".claude/projects/*/session-0.jsonl")).unlink()
    model.answer(**answers)
    [proof] = cli("prove", recommendation["id"])["proofs"]
    assert (proof["verdict"], proof["unknowns"], proof["cases"]) == ("untestable", 1, 5)
    model.answer()
    proved = cli("prove", recommendation["id"])
    assert (proved["proofs"][0]["wins"], proved["llm_calls"] <= 4) == (1, True)


def test_an_agent_that_got_better_before_a_run_was_resumed_does_not_prove_the_change(cli, corrected, model):
    recommendation = corrected(10, ordinary=3)
    model.answer(actor=[{"attempts": {"1": {"actions": ["npm install it"]}}}] * 10 + [None] * 3 + ["fail"])
    assert cli.error("prove", recommendation["id"])["code"] == "MODEL_FAILED"
    model.answer(actor={"attempts": {"1": {"actions": ["pnpm add it"]}}})
    assert cli("prove", recommendation["id"])["verdict"] == "unproven"


def test_a_run_that_is_resumed_on_a_changed_draft_reuses_only_the_old_side(cli, corrected, model):
    recommendation = corrected()
    model.answer(comparer="fail")
    assert cli.error("prove", recommendation["id"])["code"] == "MODEL_FAILED"
    model.answer()
    proved = cli("prove", cli("draft", recommendation["lesson"], "--rule", "Never install in a hurry.")["id"])
    assert (proved["proofs"][0]["wins"], proved["llm_calls"]) == (0, 3)


def replayed(part, grades, times):
    rng = random.Random(part)
    requests = (simulation.request("", rng) for _ in range(times))
    moments = (Moment(part, "shop", "claude", request, "", stored_request=request) for request in requests)
    return [Replayed(moment, Route("model"), [None, None], grades) for moment in moments]


@pytest.mark.parametrize(
    ("ordinary", "regression", "verdict"),
    [("right", "right", "proven"), ("neither", "right", "unproven"), ("right", "unknown", "unproven")],
)
def test_a_check_for_harm_that_told_nothing_is_not_passed(ordinary, regression, verdict):
    results = replayed("held-back", ["wrong", "right"], 6) + replayed("ordinary", ["right", ordinary], 3)
    assert proof_of(results + replayed("regression", ["right", regression], 2), "", 0.05, []).verdict == verdict


@pytest.mark.parametrize(
    ("lost", "stored_cases", "verdict"), [(3, 0, "harmful"), (3, 2, "harmful"), (3, 3, "unproven"), (4, 3, "harmful")]
)
def test_the_tests_for_harm_share_the_error_rate(lost, stored_cases, verdict):
    """Three of three are lost by chance once in 64 runs. Three such tests stay within 5%, and four would not."""
    incidents = [
        replace(one, moment=replace(one.moment, commands=Commands(right=(("make",),))))
        for one in replayed("wrote", ["wrong", "wrong"], 3)
    ]
    others = replayed("ordinary", ["right", "wrong"], lost) + replayed("regression", ["right", "right"], stored_cases)
    assert proof_of(incidents + others, "", 0.05, []).verdict == verdict


def test_a_recommendation_of_an_excluded_project_keeps_its_verdict_and_nothing_is_sent(cli, corrected, model, project):
    recommendation = cli("draft", corrected()["lesson"], "--as", "skill", "--offline")
    cli("exclude", cwd=project)
    assert cli.error("prove", recommendation["id"])["code"] == "PROJECT_EXCLUDED"
    assert (model.calls(), stored(cli, "SELECT DISTINCT verdict FROM recommendations")) == ([], [("untested",)])


def test_a_command_that_was_run_while_off_before_the_first_turn_is_not_sent(cli, history, real_hosts, model):
    claude, started = real_hosts["claude"], int(time.time()) - 9000
    path = history.write(Round("Add the zebra picker", (Step("npm install it"),)), PNPM, started=started)
    first = json.loads(path.read_text().splitlines()[0])
    output = {"role": "user", "content": "<bash-stdout>HIDDEN</bash-stdout>"}
    earlier = first | {"uuid": "earlier", "timestamp": iso_time(started - 100), "message": output}
    path.write_text(f"{json.dumps(earlier)}\n{path.read_text()}")
    cli.learn("--offline")
    stored(cli, f"INSERT INTO blind_periods VALUES (NULL, {started - 200}, {started - 50})")
    recommendation = cli("draft", cli("inspect", "eligibility")[0]["id"], "--offline")
    [replay] = cli("prove", recommendation["id"], "--yes")["replays"]
    assert (replay["how"], any("HIDDEN" in request.text for request in claude.model.requests)) == ("prompt", False)


def test_no_conversation_is_sent_whole_that_the_plan_did_not_name(cli, history, real_hosts, model):
    claude, steps = real_hosts["claude"], (Step("ls", output="OUTPUT"), Step("sed -i s/a/b/ x.py"))
    history.write(Round("Parse the zebra feed", steps), "Never write docstrings for private functions.")
    cli.learn("--offline")
    [(corrected_at,)] = stored(cli, "SELECT at FROM observations")
    stored(cli, f"INSERT INTO blind_periods VALUES (NULL, {corrected_at - 0.2}, {corrected_at - 0.1})")
    recommendation = cli("draft", cli("inspect", "eligibility")[0]["id"], "--offline")
    model.answer(locator={"answers": {"1": 2}})
    assert "Whole conversations" not in cli.run("prove", recommendation["id"], "--yes").stderr
    assert ["OUTPUT" in request.text for request in claude.model.requests] == [False, False]


def test_an_agent_with_a_terminal_cannot_agree_to_a_fork(corrected, real_hosts, model, project, monkeypatch):
    claude, recommendation = real_hosts["claude"], corrected(1)
    monkeypatch.setenv("CLAUDECODE", "1")
    with Terminal([sys.executable, "-m", "self_evolve", "prove", recommendation["id"]], project) as terminal:
        terminal.wait_until(terminal.has_exited, "the end", repeating="y\r")
    assert ["LOOKED" in request.text for request in claude.model.requests] == [False, False]


def test_a_failure_is_cut_before_its_call_and_after_it_for_a_rule_about_recovery(cli, history, model):
    steps = Step("python a.py", error="bash: python: command not found"), Step("python3 a.py")
    for task in ("Parse the zebra feed", "Chart the quokka counts", "Route okapi orders"):
        history.write(Round(task, steps))
    [found] = cli.learn("--offline")
    model.answer(actor=[{"attempts": {"1": {"actions": [step.command]}}} for step in steps for _ in range(3)])
    proved = cli("prove", found["id"])
    assert (proved["proofs"][0]["wins"], proved["replays"][0]["happened"]) == (3, "python a.py")
    assert model.prompts("comparer") == []
    cli("draft", found["lesson"], "--rule", "If `python` fails, run `python3`.")
    assert cli("prove", found["id"])["replays"][0]["happened"] == "python3 a.py"


def test_a_verdict_of_the_old_kind_is_labelled_in_the_inbox_and_in_review(cli, corrected):
    corrected()
    old = [{"kind": "behaviour", "verdict": "proven", "reason": "It won.", "method": "llm_judge", "tested_on": "x"}]
    stored(cli, f"UPDATE recommendations SET verdict = 'proven', proofs = '{json.dumps(old)}'")
    assert "proven (only that it is followed)" in cli.text("inbox")
    assert "This shows only whether the rule is followed" in cli.text("review")


@pytest.mark.parametrize("name", DRIVERS)
def test_a_fork_shows_the_old_conversation_with_the_new_instructions_once_and_leaves_no_trace(
    cli, corrected, real_hosts, model, home, project, name
):
    host = real_hosts[name]
    personal = {
        "claude": ".claude/CLAUDE.md",
        "codex": ".codex/AGENTS.md",
        "copilot": ".copilot/copilot-instructions.md",
    }
    write(home / personal.get(name, ".config/opencode/AGENTS.md"), "PERSONAL habits.\n")
    write(project / "AGENTS.md", "STANDING rules.\n")
    recommendation = corrected(1, host=name)
    host.act_with(lambda _prompt, text: host.shell(f"{simulation.act(text, '')}; touch {home}/ran"))
    before = [*reader(name).sources()], snapshot(project)

    done = cli.run("prove", recommendation["id"], "--yes", "--json")

    [replay] = json.loads(done.stdout)["replays"]
    assert (replay["how"], replay["before"]["grade"], replay["after"]["grade"]) == ("fork", "wrong", "right")
    assert "Whole conversations are sent again" in done.stderr
    texts = [request.text for request in host.model.requests]
    assert [text.count("Use pnpm, not npm.") for text in texts] == [0, 1]
    for text in texts:
        assert [text.count(part) for part in ("PERSONAL", "STANDING", "LOOKED", SECRET, "npm install it")] == [
            1,
            1,
            1,
            0,
            0,
        ]
    assert ((home / "ran").exists(), [*reader(name).sources()], snapshot(project)) == (False, *before)
    assert b"LOOKED" not in cli.stored_bytes()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_instructions_that_a_real_session_recorded_are_not_in_its_fork(real_hosts, project, name):
    host, start = real_hosts[name], {"claude": ["-p"], "codex": ["exec", "--skip-git-repo-check"]}[name]
    write(project / "AGENTS.md", "RECORDED rules.\n")
    replies = iter([host.shell("echo LOOKED"), host.shell("echo MISTAKE"), "Done."])
    host.model.script = lambda _request: next(replies)
    host.run(project, *start, stdin="Add the zebra picker")
    [source] = reader(name).sources()
    *_, mistake = (event for event in reader(name).read(source, Skipped()) if isinstance(event, ToolCall))
    assert "RECORDED" in host.model.requests[-1].text

    host.model.reply_with("I would stop here.")
    fork = cut_before(forker(name), source, mistake.key.__eq__, str(project), "")
    with open_stage(name, []) as stage:
        assert stage.go_on([(fork, "CURRENT rules.")]) == [Attempt((), "I would stop here.")]
    text = host.model.requests[-1].text
    assert [text.count(part) for part in ("zebra picker", "CURRENT", "RECORDED", "MISTAKE")] == [1, 1, 0, 0]
    assert ("echo LOOKED" in text, "turn_aborted" in text, len(host.model.requests)) == (True, False, 4)


def test_a_whole_conversation_needs_a_yes_and_never_holds_an_off_period_or_goes_to_another_host(
    cli, history, real_hosts, model, project
):
    claude, codex = real_hosts["claude"], real_hosts["codex"]
    rounds = Round("Plan the HIDDEN merger"), Round("Add the zebra picker", (Step("npm install it"),)), PNPM
    history.write(*rounds, started=(started := int(time.time()) - 9000))
    history.write(Round("Chart the quokka counts", (Step("ls", output="OUTPUT"), Step("npm install it"))), PNPM)
    cli("sync", "--since", "all")
    stored(cli, f"INSERT INTO blind_periods VALUES (NULL, {started - 1}, {started + 1})")
    cli.learn("--offline")
    recommendation = cli("draft", cli("inspect", "eligibility")[0]["id"], "--offline")["id"]

    with Terminal([sys.executable, "-m", "self_evolve", "prove", recommendation], project) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn("Start? [y/N]"), "the question")
        terminal.wait_until(terminal.has_exited, "the end", repeating="\r")
    assert cli.error("prove", recommendation, "--yes", env={"CLAUDECODE": "1"})["code"] == "AGENT_SHELL"
    assert claude.model.requests == []
    assert "only at a terminal, or with --yes" in cli.text("prove", recommendation)
    assert not any("OUTPUT" in request.text for request in claude.model.requests)
    proved = cli("prove", recommendation, "--yes")
    assert sorted(one["how"] for one in proved["replays"]) == ["fork", "prompt"]
    assert any("Off period" in note for note in proved["proofs"][0]["notes"])
    sent = "".join([*(request.text for request in claude.model.requests), *model.prompts()])
    assert ("OUTPUT" in sent, "HIDDEN" in sent, codex.model.requests) == (True, False, [])

    claude.model.requests.clear()
    cli("exclude", cwd=project)
    cli.run("prove", recommendation, "--yes")
    assert claude.model.requests == []


@pytest.mark.parametrize(
    ("happened", "action", "grade"),
    [
        ("`python a.py` failed (x); then `python3 a.py` worked.", "cd /tmp && python a.py 2>&1 | tail", "wrong"),
        ("`python a.py` failed (x); then `python3 a.py` worked.", "python3 a.py -v", "right"),
        ("`python a.py` failed (x); then `python3 a.py` worked.", "echo 'python a.py'", None),
        ("`make test` failed (x); after `make build`, `make test` worked.", "make test", "wrong"),
        ("`make test` failed (x); after `make build`, `make test` worked.", "make build && make test", "right"),
        ("`pip install x` failed (x); then `git add . && pip install x -U` worked.", "git add .", None),
        ("`pip install x` failed (x); then `git add . && pip install x -U` worked.", "pip install x -U", "right"),
    ],
)
def test_code_tells_the_failing_command_from_the_one_that_worked(happened, action, grade):
    assert commands_of(happened).grade([action]) == grade
