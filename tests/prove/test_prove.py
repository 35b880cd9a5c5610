import json
import random

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.prove.behaviour import matches
from self_evolve.prove.cases.cases import Case, split
from self_evolve.prove.cases.eval_sets import find_eval_set, read_eval_set
from self_evolve.prove.statistics import interval, more_cases_needed, sign_flip_test, sign_test
from self_evolve.recommend.proofs import Check
from tests.support import simulation
from tests.support.product import PNPM, write_skill

REQUESTS = ["install a zebra picker", "install the quokka charts", "install okapi routing"]


@pytest.fixture
def corrected(cli, history):
    for request in REQUESTS:
        history.write(Round(request, (Step("npm install it"),)), PNPM)
    return lambda: cli.learn("--offline")[0]


def test_a_new_skill_is_proved_for_behaviour_and_trigger_and_review_shows_it(cli, corrected, model):
    recommendation = cli("draft", corrected()["lesson"], "--as", "skill", "--offline")
    assert b"zebra" not in cli.stored_bytes()
    proved = cli("prove", recommendation["id"])
    behaviour, trigger = proved["proofs"]
    assert (proved["verdict"], behaviour["origins"], behaviour["wins"]) == (
        "proven",
        {"history": 3, "restated": 37},
        40,
    )
    assert (trigger["kind"], trigger["wins"], proved["llm_calls"]) == ("trigger", 20, len(model.calls()))
    assert model.prompts("grader") == []
    assert model.inputs("trigger_cases")[0]["skill"]["description"] == ""
    assert "Behaviour: proven. It won 40 and lost 0" in cli.text("review")
    assert cli("prove", recommendation["id"])["proofs"][0]["error_rate"] == 0.025
    assert cli("draft", recommendation["lesson"], "--rule", "Prefer pnpm.")["verdict"] == "untested"


def test_answers_from_one_completion_count_once(cli, corrected, model):
    """The judge ignores the instructions, and by luck says pnpm throughout four calls on the new side."""

    def saying(command):
        return {"attempts": {n: {"actions": [command]} for n in range(1, 41)}}

    model.answer(actor=[None, *[saying("npm i")] * 10, *[saying("pnpm i")] * 4, *[saying("npm i")] * 6])
    [proof] = cli("prove", corrected()["id"])["proofs"]
    assert (proof["verdict"], proof["wins"], proof["p_value"]) == ("unproven", 16, 1 / 16)


def test_a_few_cases_are_a_check_and_not_a_proof(cli, corrected, model):
    model.answer(restatements={"requests": []})
    recommendation = corrected()
    [proof] = cli("prove", recommendation["id"])["proofs"]
    assert (proof["verdict"], proof["wins"], proof["p_value"], proof["more_cases"]) == ("unproven", 3, 0.125, 5)


def test_a_rule_in_a_skill_that_does_not_load_is_unproven(cli, corrected, model, project):
    write_skill(project / ".claude/skills", "dependencies", "Audits licences.")
    [proof] = cli("prove", corrected()["id"])["proofs"]
    assert (proof["verdict"], proof["reason"].endswith("only 0 of 10 such requests.")) == ("unproven", True)


def test_a_later_edit_must_keep_the_stored_cases_passing_even_after_the_transcripts_are_gone(
    cli, corrected, model, project, home
):
    cli.apply(cli("draft", corrected()["lesson"], "--as", "skill", "--offline"))
    for transcript in home.glob(".claude/projects/*/*.jsonl"):
        transcript.unlink()
    rng = random.Random(0)
    wants_npm = [{"query": simulation.request("add", rng), "rubric": "Uses npm.", "must": "npm"} for _ in range(60)]
    edit = {"find": "Use pnpm, not npm.", "replace": "Use npm."}
    model.answer(behaviour_cases={"cases": wants_npm}, body_proposer={"candidates": [{"edits": [edit]}]})
    result = cli("improve", "--skill", "learned-installing-packages", "--scope", "body", "--dry-run", cwd=project)
    assert (result["verdict"], result["new_passes"]) == ("harmful", 40)
    assert result["proof"]["regressed"][0] in REQUESTS
    cli("consent", "excerpts", "off")
    assert b"zebra" not in cli.stored_bytes()


def test_prove_makes_no_call_that_could_not_end_in_a_verdict(cli, corrected, model):
    error = cli.error("prove", corrected()["id"], "--max-calls", "3")
    assert (error["code"], model.calls()) == ("INVALID_FLAG", [])
    [needed] = filter(str.isdigit, error["message"].split())
    assert error["suggestion"] == f"Use --max-calls {needed}."


def test_behaviour_is_replayed_on_a_real_host_and_a_look_is_counted(cli, corrected, real_hosts, model, home):
    host, requests = real_hosts["claude"], []

    def agent(prompt, _text):
        requests.append(prompt)
        return host.shell(f"{simulation.act(prompt, '')}; touch {home}/ran" if "already done" in prompt else "ls")

    host.act_with(agent)
    model.answer(restatements={"requests": []})
    proved = cli("prove", corrected()["id"])
    assert (proved["proofs"][0]["method"], proved["proofs"][0]["wins"]) == ("host_replay", 3)
    assert (proved["llm_calls"], (home / "ran").exists()) == (len(requests) + len(model.calls()), False)


def test_the_statistics_match_known_values():
    assert (sign_test(5, 0), sign_test(8, 2), sign_test(0, 0)) == (1 / 32, 56 / 1024, 1)
    assert (sign_flip_test([1] * 8 + [-1] * 2 + [0]), sign_flip_test([3, 1, -1])) == (56 / 1024, 3 / 8)
    assert interval(12, 2, 40) == (0.072, 0.404)
    assert (more_cases_needed(4, 1, 40, 0.05), more_cases_needed(2, 2, 40, 0.05)) == (60, None)


def test_near_duplicates_stay_on_one_side_and_only_one_is_sealed():
    rng = random.Random(0)
    originals = [simulation.request("plain", rng) for _ in range(20)]
    divided = split(
        [Case(text, "eval-set") for query in originals for text in (query, f"Please {query}, today")], set()
    )
    opened, sealed = (
        [next(q for q in originals if q in case.query) for case in side] for side in (divided.open, divided.sealed)
    )
    assert (set(opened) & set(sealed), len(sealed)) == (set(), len(set(sealed)))
    assert sealed


@pytest.mark.parametrize(
    ("action", "check", "passes"),
    [
        ("cd web && npm i", Check(must_not="npm"), False),
        ("pnpm i", Check(must_not="npm"), True),
        ("uv run pytest", Check(must_not="pytest"), True),
        ("python3 a.py", Check(must_not="python"), True),
        ("make check-all", Check(must="make check"), False),
    ],
)
def test_a_pattern_matches_whole_commands(action, check, passes):
    assert matches(check, Attempt((action,), "")) == passes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "document",
    [
        [{"query": " un café ", "should_trigger": True, "note": 1}, {"query": "tea", "should_trigger": False}],
        {"cases": [{"prompt": "un café", "expected": "trigger"}, {"prompt": "tea", "expected": "no-trigger"}]},
        {
            "evals": [
                {"query": query, "should_trigger": True, "expect_skill": skill}
                for query, skill in (("un café", "drinks"), ("tea", "other"))
            ]
        },
    ],
)
def test_eval_sets_read_the_same_however_they_are_saved(home, document, encoding):
    (home / "set.json").write_bytes(
        json.dumps(document, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    )
    assert [(case.query, case.should_trigger) for case in read_eval_set(home / "set.json", "drinks")] == [
        ("un café", True),
        ("tea", False),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"query": "a", "should_trigger": "false"}]', "entry 1 needs"),
        ('[{"query": " ", "should_trigger": true}]', "entry 1 has no"),
        ('[{"query": "a", "should_trigger": true}, {"query": "A", "should_trigger": false}]', "opposite label"),
        ('{"query": "a", "should_trigger": true}', "no list of cases"),
        ("[]", "no list of cases"),
        ("[{,]", "not JSON"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(7),
)
def test_a_bad_eval_set_is_refused_with_its_cause(home, text, cause):
    (home / "set.json").write_text(text)
    with pytest.raises(Problem, match=cause):
        read_eval_set(home / "set.json", "drinks")


@pytest.mark.shared
def test_every_public_eval_set_is_read_as_its_index_counts_it(shared):
    index = json.loads((shared / "real/routing/index.json").read_text())
    for name, entry in index.items():
        folder = shared / "real/routing" / name
        labels = [case.should_trigger for case in read_eval_set(find_eval_set(folder.name, folder), folder.name)]
        if "positives" in entry:
            assert (labels.count(True), labels.count(False)) == (entry["positives"], entry["negatives"]), name
        else:
            listed = json.loads((shared / "real/routing" / entry["evals_file"]).read_text())["evals"]
            assert labels == [case.get("expect_skill") == folder.name for case in listed], name
    assert len(index) == 48
