import json
import random

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.prove.behaviour import matches
from self_evolve.prove.cases.eval_sets import find_eval_set, read_eval_set
from self_evolve.prove.statistics import (
    interval,
    more_cases_needed,
    outright_loss_test,
    share_test,
    sign_flip_test,
    sign_test,
)
from self_evolve.recommend.proofs import Check
from tests.support import simulation
from tests.support.product import PNPM

REQUESTS = ["install a zebra picker", "install the quokka charts", "install okapi routing"]


@pytest.fixture
def corrected(cli, history):
    for request in REQUESTS:
        history.write(Round(request, (Step("npm install it"),)), PNPM)
    return lambda: cli.learn("--offline")[0]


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


def test_the_statistics_match_known_values():
    assert (sign_test(5, 0), sign_test(8, 2), sign_test(0, 0)) == (1 / 32, 56 / 1024, 1)
    assert (sign_flip_test([1] * 8 + [-1] * 2 + [0]), sign_flip_test([3, 1, -1])) == (56 / 1024, 3 / 8)
    assert (outright_loss_test(3, 3), share_test(3, 4, 1, 4)) == (1 / 64, 17 / 70)
    assert interval(12, 2, 40) == (0.072, 0.404)
    assert (more_cases_needed(4, 1, 40, 0.05), more_cases_needed(2, 2, 40, 0.05)) == (60, None)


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
        {"queries": [{"q": "un café", "expect": "trigger"}, {"q": "tea", "expect": "no_trigger", "split": "train"}]},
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
        ('{"queries": [{"q": "a", "expect": "perhaps"}]}', "entry 1 must expect"),
        ("[]", "no list of cases"),
        ("[{,]", "not JSON"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(8),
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
