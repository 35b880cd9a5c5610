"""The whole product on other people's transcripts, skills and labelled turns."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.shared


def test_real_history_is_read_whole_and_its_test_prompts_make_no_recommendation(cli, shared, home):
    shutil.copytree(shared / "real/home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    learned = cli("learn", "--since", "all")
    assert learned["covered"]["hosts"] == ["claude", "codex", "copilot", "opencode"]
    assert (learned["recommendations"], learned["newly_read"]["unreadable"], cli("health")["bad_lines"]) == ([], 0, 0)


def test_offline_recommendations_on_whole_histories_meet_their_targets(shared, tmp_path):
    scorer = Path(__file__).parents[1] / "benchmarks/score_histories.py"
    total = json.loads(subprocess.check_output([sys.executable, scorer, shared, "--work", tmp_path, "--json"]))
    assert total["in_key"] >= 0.85 * total["recommendations"]
    assert (total["traps"], total["calls"]) == (0, 0)
    assert total["must_failures_found"] >= 6
    assert total["must_found"] >= 10
    first = json.loads((tmp_path / "evaluator-a/reviews.json").read_text())[0]
    assert (first["cause_code"], Path(first["target"]).name) == ("wrong", "CLAUDE.md")
    assert "-**Always prefix commands with `rtk`**" in first["diff"]


def test_the_offline_reader_reaches_its_aim_on_english_natural_turns(shared):
    scorer = Path(__file__).parents[1] / "benchmarks/score_reader.py"
    printed = subprocess.check_output([sys.executable, scorer, shared / "corpus/turns-dev.jsonl", "--lang", "en"])
    score = json.loads(printed)
    assert score["precision"] >= 0.6
    assert score["recall"] >= 0.4


def test_the_report_agrees_with_a_count_of_the_raw_records(shared):
    counter = Path(__file__).parents[1] / "benchmarks/check_report.py"
    people = json.loads(subprocess.check_output([sys.executable, counter, shared, "--json", "--once"]))
    assert len(people) == 8
    for one in people.values():
        # The raw count knows no failure without an exit code, and takes a cancelled call for a refused one.
        roughly = {name: pytest.approx(one["counted"][name], rel=0.07) for name in ("failed_tool_calls", "interrupts")}
        assert one["reported"] == one["counted"] | roughly
