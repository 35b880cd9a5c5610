"""Families, the split and the verdict, against a tester whose every answer is known."""

import json
import random
from dataclasses import dataclass

import msgspec
import pytest

from self_evolve.prove.cases.cases import Case, families, split, topped_up, within
from self_evolve.prove.cases.eval_sets import find_eval_set, read_eval_set
from self_evolve.prove.gate import check_against_baseline, check_with_gate
from self_evolve.prove.verdicts import check_spare_cases, compare
from self_evolve.prove.versions import Version
from self_evolve.prove.veto import VetoCheck
from self_evolve.recommend.proofs import FOLLOWED_ONLY, Proof
from tests.support import simulation

OLD, NEW = Version("old", {}), Version("new", {})


@dataclass
class Known:
    """Each version fails the requests that start with one of its words, every time."""

    old_fails: tuple = ()
    new_fails: tuple = ()
    method: str = "host_replay"
    kind = "trigger"
    label = "a script"

    def cost(self, cases):
        return cases

    def run(self, version, cases):
        return [not case.query.startswith(self.old_fails if version is OLD else self.new_fails) for case in cases]


@dataclass
class Drifting:
    """Whatever the version, it fails its first trials and then passes, as if the host had changed its model."""

    failures: int
    method: str = "host_replay"
    cases_a_call: int = 1
    calls: int = 0
    kind = "trigger"
    label = "a script"

    def cost(self, cases):
        return -(-cases // self.cases_a_call)

    def run(self, _version, cases):
        self.calls += self.cost(len(cases))
        self.failures -= len(cases)
        return [number >= self.failures + len(cases) for number in range(len(cases))]


def made(kind, subjects, each=1, origin="eval-set"):
    rng = random.Random(f"{kind} {origin}")
    seeds = [simulation.request(kind, rng) for _ in range(subjects)]
    return [Case(f"{seed} {simulation.request('', rng).split()[0]}", origin) for seed in seeds for _ in range(each)]


def test_a_family_is_one_session_or_one_seed_or_mostly_the_same_words():
    cases = [
        Case("Export the quarterly totals as a PDF", "eval-set"),
        Case("could you export quarterly totals for the board", "eval-set"),
        Case("print the figures for April to June", "synthetic", family="Export the quarterly totals as a PDF"),
        Case("rename the billing module", "history", family="monday"),
        Case("why is the queue slow", "history", family="monday"),
        Case("Export my bookmarks", "eval-set"),
        Case("", "history"),
    ]
    assert families(cases) == [cases[:3], cases[3:5], cases[5:6], cases[6:]]


def test_every_given_case_is_kept_and_no_family_is_on_both_sides():
    given = made("plain", 10, each=10)
    divided = within(split(given, set()), 100)
    assert sorted(divided.open + divided.sealed + divided.spare, key=given.index) == given
    assert (len(divided.open) + 2 * len(divided.sealed), divided.lacking) == (100, (0, 0))
    assert (len(families(divided.open)), len(families(divided.sealed))) == (4, 6)
    assert len(families(divided.open + divided.sealed)) == 10


@pytest.mark.parametrize(("subjects", "generated"), [(40, 0), (20, 28)])
def test_cases_are_generated_only_where_the_given_ones_are_too_few(subjects, generated):
    given = made("plain", subjects)
    chosen = topped_up(split(given, set()), made("other", 60, origin="synthetic"), given, set())
    assert [case.origin for case in chosen.open + chosen.sealed].count("synthetic") == generated


def test_paraphrases_that_flip_together_count_once_and_the_lack_is_named():
    sealed = made("gap", 3, each=10) + made("fine", 3, each=10)
    proof = compare(Known(old_fails=("gap",)), OLD, NEW, sealed)
    assert (proof.verdict, proof.wins, proof.families, proof.p_value) == ("unproven", 30, 6, 1 / 8)
    assert (proof.more_families, proof.reason.endswith("about 4 more families.")) == (4, True)
    assert compare(Known(new_fails=("gap",)), OLD, NEW, sealed).verdict == "unproven"


def test_answers_from_one_completion_count_once():
    proof = compare(Known(old_fails=("gap",), method="llm_judge"), OLD, NEW, made("gap", 40))
    assert (proof.wins, proof.p_value) == (40, round(1 / 2**10, 6))


@pytest.mark.parametrize(("method", "cases_a_call", "calls"), [("host_replay", 1, 80), ("llm_judge", 60, 20)])
def test_a_model_that_changes_at_any_point_of_a_run_gives_no_verdict(method, cases_a_call, calls):
    sealed = made("plain", 40)
    for failures in range(81):
        tester = Drifting(failures, method, cases_a_call)
        assert (compare(tester, OLD, NEW, sealed).verdict, tester.calls) == ("unproven", calls), failures


def test_the_sides_take_turns_in_each_later_check_at_no_extra_call():
    sealed, proof = made("plain", 100), Proof("trigger", "proven", "", "llm_judge", "a script")
    gate, baseline, spare = (Drifting(100, "llm_judge", 60) for _ in range(3))
    assert check_with_gate(proof, gate, OLD, NEW, sealed)[1] == {"before": 0.5, "after": 0.5}
    assert check_against_baseline(proof, baseline, NEW, sealed)[1]["lift"] == 0
    assert check_spare_cases(proof, spare, OLD, NEW, sealed).tallies[-1].wins == 0
    assert [one.calls for one in (gate, baseline, spare)] == [4, 4, 4]


def test_generated_cases_that_miss_the_gap_neither_hide_a_gain_nor_outvote_a_loss():
    noise = made("up", 4, origin="synthetic") + made("down", 4, origin="synthetic")
    proof = compare(Known(("gap", "up"), ("down",)), OLD, NEW, made("gap", 6) + noise)
    assert (proof.verdict, [(one.group, one.wins, one.losses) for one in proof.tallies]) == (
        "proven",
        [("given", 6, 0), ("generated", 4, 4)],
    )
    outvoted = made("lost", 2) + made("up", 30, origin="synthetic")
    assert compare(Known(("up",), ("lost",)), OLD, NEW, outvoted).verdict == "unproven"


def test_cases_that_only_a_judge_ran_are_reported_apart_and_can_object():
    tester = Known(("gap",), ("lost",))
    proof = check_spare_cases(compare(tester, OLD, NEW, made("gap", 8)), tester, OLD, NEW, made("lost", 6))
    assert (proof.verdict, proof.tallies[-1].group, proof.tallies[-1].losses) == ("unproven", "given-judged", 6)


@pytest.mark.parametrize(
    ("follow_ups", "verdict"), [(made("kept", 5), "proven"), (made("lost", 6)[1:], "harmful"), ([], "unproven")]
)
def test_a_sibling_request_that_is_lost_every_time_is_harm_only_if_others_like_it_are(follow_ups, verdict):
    tester = Known(("gap",), ("lost",))
    check = VetoCheck(tester, OLD, NEW, lambda _calls: True, lambda _lost: follow_ups)
    proof = check.applied_to(compare(tester, OLD, NEW, made("gap", 8)), made("lost", 1) + made("theirs", 9))
    assert (proof.verdict, proof.regressed) == (verdict, (made("lost", 1)[0].query,))


def test_a_long_query_in_a_fixtures_file_is_found_and_kept_whole(home):
    long = " ".join(f"word{n}" for n in range(400))
    (home / "evals").mkdir()
    (home / "evals/trigger-fixtures.json").write_text(json.dumps({"queries": [{"q": long, "expect": "trigger"}]}))
    divided = split(read_eval_set(find_eval_set("notes", home), "notes"), set())
    assert [case.query for case in divided.open + divided.sealed] == [long]


def test_a_stored_proof_of_the_old_kind_says_that_it_shows_only_that_the_rule_is_followed():
    stored = {"verdict": "proven", "reason": "It won 40.", "method": "host_replay", "tested_on": "Codex", "wins": 40}
    assert msgspec.convert({**stored, "kind": "behaviour"}, Proof).details == [FOLLOWED_ONLY]
    assert msgspec.convert({**stored, "kind": "trigger"}, Proof).details == []
