import json
import shutil
import time
from pathlib import Path

import pytest

from benchmarks.outcomes import share
from self_evolve.hosts.common.history import sample
from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.outcome.statistics import Count, exact_interval, fisher_test, spike_in
from self_evolve.workflows.outcomes import friction_trend
from tests.outcome.conftest import SKILL
from tests.support.ageing import let_days_pass
from tests.support.product import PNPM


@pytest.fixture
def habitual(cli, days):
    """Applied after nine corrections, of which six are a fair baseline."""
    days.corrected(9)
    return cli.apply(*cli.learn())


@pytest.fixture
def made_worse(cli, days):
    for _ in range(3):
        days.clean(6)
        days.corrected(1)
    change = cli.apply(*cli.learn_as_skills())
    days.corrected(6, skill=SKILL)
    return change


def counts(rate):
    return rate["with_friction"], rate["opportunities"]


def test_with_nothing_applied_it_says_what_to_do_and_creates_no_state(cli):
    assert (cli("outcomes"), cli("watch"), cli.state.exists()) == ([], [], False)
    assert "self-evolve review" in cli.text("outcomes")


def test_only_sessions_on_the_topic_count_and_only_use_earns_credit(cli, days):
    days.corrected(9)
    cli.apply(*cli.learn_as_skills())
    days.elsewhere(6)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], counts(outcome["before"]), counts(outcome["after"])) == ("too-early", (6, 6), (0, 0))

    days.clean(6)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], counts(outcome["after"]), outcome["loaded"]) == ("too-early", (0, 6), 0)
    assert "no use is no evidence" in outcome["summary"]

    days.clean(4, skill=SKILL, host="codex")
    assert cli("outcomes", "--cached")[0]["loaded"] == 0
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["loaded"], outcome["p_value"]) == ("helped", 4, pytest.approx(1 / 210))


def test_the_incidents_that_led_to_a_change_are_no_baseline(cli, days, applied):
    days.clean(25, skill=SKILL)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["before"]["rate"], outcome["left_out"]) == ("too-early", None, 3)
    assert "no fair rate" in outcome["summary"]


def test_the_counts_outlive_the_evidence_and_the_transcripts(cli, days, habitual, home):
    days.clean(5, skill=SKILL)
    before = cli("outcomes")
    shutil.rmtree(home / ".claude/projects")
    let_days_pass(cli, 200)
    cli.learn()
    assert {one["excerpt"] for one in cli("inspect", "observations", "--all")} <= {""}
    assert (cli("outcomes"), before[0]["verdict"]) == (before, "helped")


def test_an_excluded_or_purged_project_adds_nothing(cli, days, habitual, project):
    days.clean(5, skill=SKILL)
    assert cli("outcomes")[0]["verdict"] == "helped"
    cli("exclude", cwd=project)
    assert counts(cli("outcomes")[0]["after"]) == (0, 0)
    cli("include", cwd=project)
    assert counts(cli("outcomes")[0]["after"]) == (0, 5)
    cli("purge", "project-evidence", cwd=project)
    assert counts(cli("outcomes", "--cached")[0]["after"]) == (0, 0)


def test_sessions_from_while_it_was_off_are_not_counted(cli, days, habitual):
    cli("off")
    days.corrected()
    cli("on")
    days.clean(2, skill=SKILL)
    assert counts(cli("outcomes")[0]["after"]) == (0, 2)


def test_worse_queues_an_undo_that_waits_for_the_person(cli, made_worse):
    skill = Path(made_worse["target"])
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], skill.exists()) == ("worse", True)
    [undo] = cli.learn()
    assert (undo["id"], undo["kind"]) == (outcome["queued"], "undo")
    assert str(skill) in cli("review", undo["id"])["removed"]

    cli.apply(undo)
    states = {one["id"]: one["state"] for one in cli("inbox", "--all")}
    assert (skill.parent.exists(), states[made_worse["id"]], cli("outcomes"), cli.learn()) == (False, "undone", [], [])


def test_a_rejected_undo_is_not_offered_again(cli, days, made_worse):
    cli("reject", *(one["id"] for one in cli.learn()))
    days.corrected(2, skill=SKILL)
    assert (cli.learn(), cli("outcomes")[0]["verdict"]) == ([], "worse")


def test_watch_exits_with_1_on_an_alert_and_auto_rollback_only_queues(cli, days, applied):
    assert cli.run("watch").returncode == 0
    days.corrected()
    assert (cli.run("watch").returncode, cli.run("outcomes").returncode) == (1, 0)
    assert cli.run("watch", "--skill", "another").returncode == 0
    assert cli.run("watch", "--threshold", "1").returncode == 0
    assert [one["kind"] for one in cli("inbox")] == ["repair"]

    done = cli.run("watch", "--skill", SKILL, "--skill-path", applied["target"], "--auto-rollback", "--json")
    [outcome] = json.loads(done.stdout)
    assert (done.returncode, outcome["alert"], Path(applied["target"]).exists()) == (1, True, True)
    assert sorted(one["kind"] for one in cli.learn()) == ["repair", "undo"]

    days.clean(2, skill=SKILL)
    assert cli.run("watch", "--window", "2").returncode == 0


def test_automatic_work_counts_sessions_and_queues_the_repair(cli, days):
    cli("work")
    days.corrected()
    cli("work")
    cli.apply(*cli("inbox"))
    days.corrected()
    cli("work")
    assert cli("outcomes", "--cached")[0]["verdict"] == "not-helping"
    assert [one["kind"] for one in cli("inbox")] == ["repair"]


def test_the_trend_keeps_friction_whose_evidence_has_expired(cli, days, monkeypatch):
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    days.corrected(2)
    days.clean(4)
    cli.learn()
    for _ in range(2):
        [week] = friction_trend(periods=1)
        assert (week.turns, week.friction, week.per_100_turns) == (8, 2, 25)
        let_days_pass(cli, 100)


def test_the_statistics_match_known_values():
    assert (exact_interval(Count(0, 10)), exact_interval(Count(3, 10))) == ((0, 0.308), (0.067, 0.652))
    assert fisher_test(Count(3, 4), Count(1, 4)) == pytest.approx(17 / 70)
    assert spike_in([False] * 30 + [True] * 6) == range(30, 36)
    assert spike_in([False, False, True] * 12) == range(0)


@pytest.mark.parametrize(("rate", "history", "spike"), [(0.5, 40, 0), (0.2, 200, 0), (0.2, 40, 8)])
def test_a_change_with_no_effect_is_rarely_called_helpful_however_often_it_is_checked(rate, history, spike):
    assert share("helped", 100, rate, rate, history, spike=spike, checks=100) <= 0.05


def test_a_real_effect_is_found():
    assert share("helped", 50, 0.5, 0.05, 40, checks=40) >= 0.8


def test_a_session_that_goes_on_after_apply_is_counted_on_both_sides(cli, days, history, monkeypatch):
    days.corrected()
    started = time.time()
    for number in range(4):
        history.write("Explain the cart", session=f"open{number}", started=started)
    cli.apply(*cli.learn_as_skills())
    monkeypatch.setattr(sample, "SECONDS_PER_ROUND", time.time() - started + 0.01)
    for number in range(4):
        task = Round("Add zod as a dependency", (Step("npm install zod"),), skill=SKILL if number else "")
        history.write("Explain the cart", task, PNPM, session=f"open{number}", started=started)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], counts(outcome["before"]), counts(outcome["after"])) == ("not-helping", (0, 0), (3, 3))


def test_a_clock_that_runs_ahead_does_not_turn_the_triggers_into_recurrences(cli, days):
    days.corrected(started=time.time() + 3600)
    cli.apply(*cli.learn())
    [outcome] = cli("outcomes")
    assert (counts(outcome["after"]), outcome["left_out"], cli.learn()) == ((0, 0), 3, [])


def test_an_undo_for_a_file_that_was_edited_since_takes_out_only_the_rule(cli, made_worse):
    skill = Path(made_worse["target"])
    edited = skill.read_text() + "- Mine.\n"
    skill.write_text(edited)
    cli.apply(*cli.learn())
    assert (skill.read_text(), cli("outcomes")) == (edited.replace("- Use pnpm, not npm.\n", ""), [])


def test_a_bad_verdict_with_nothing_queued_says_what_to_do(cli, made_worse):
    cli("reject", *(one["id"] for one in cli.learn()))
    assert f"self-evolve undo {made_worse['id']}" in cli.text("outcomes")
    assert "No change to other is in place" in cli.text("outcomes", "--skill", "other")
