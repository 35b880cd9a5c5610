import json
import sqlite3
import time
from contextlib import closing

import pytest

from self_evolve.control.limits import is_quiet
from self_evolve.control.settings import change
from self_evolve.hosts.common.history.sample import Round
from self_evolve.store.database import opened
from tests.support.product import DAY, PNPM, snapshot


@pytest.fixture
def set_up(cli):
    cli("work")


@pytest.fixture
def set_up_long_ago(cli, monkeypatch):
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    with opened() as db:
        change(db, boundary=time.time() - 20 * DAY)


def excerpts(cli):
    return [found["excerpt"] for found in cli("inspect", "observations", "--all")]


def test_a_fresh_install_is_on_and_looking_creates_nothing(cli, home):
    status = cli()
    assert (status["automatic"], status["state"], status["next_step"]) == (True, "not-validated", "self-evolve learn")
    assert status["permissions"] == {"observations": True, "excerpts": True, "cross-repo": True}
    for command in ("inbox", "review", "health", "budget", "activity", "catalog", "allowlist", "retention", "model"):
        cli(command)
    assert snapshot(home) == {}


def test_work_never_reads_behind_its_first_run_prints_nothing_and_writes_no_skill(cli, history, project):
    history.correct("No, use tabs, not spaces.")
    assert cli("work")["observations"] == 0
    history.say_now()
    before = snapshot(project)
    done = cli.run("work")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (excerpts(cli), cli()["state"], snapshot(project)) == ([PNPM] * 3, "awaiting-decision", before)


def test_evidence_from_learn_counts_towards_an_automatic_recommendation(cli, history, set_up):
    history.correct(times=2)
    assert cli.learn() == []
    history.say_now(times=1)
    assert cli("work")["observations"] == 1
    assert [one["observations"] for one in cli("inbox")] == [3]


def test_many_workers_at_once_lose_and_double_nothing(cli, history, set_up):
    history.say_now(times=5)
    workers = [cli.start("work", "--json") for _ in range(8)]
    assert sum(json.loads(worker.communicate()[0])["observations"] for worker in workers) == 5
    assert len(cli("inbox", "--all")) == 1


def test_a_wake_up_during_a_pass_is_not_lost(cli, history, model, set_up):
    history.say_now()
    model.answer(reader=["hold"])
    worker = cli.start("work")
    model.wait_until_called()
    assert cli()["state"] == "working"
    history.say_now("Never commit to main.", times=1)
    assert cli("work")["observations"] == 0
    model.release()
    worker.communicate()
    assert "Never commit to main." in excerpts(cli)


def test_the_model_is_not_called_per_turn_but_once_a_lesson_would_be_ready(cli, history, model, set_up):
    calls = []
    for _ in range(3):
        history.say_now(times=1)
        calls.append(cli("work")["llm_calls"])
    assert (calls, cli("inbox")[0]["title"], cli("work")["llm_calls"]) == ([0, 0, 3], "Install with pnpm.", 0)


def test_the_model_is_called_once_fifty_turns_wait(cli, history, model, set_up_long_ago):
    history.write(*(f"Task {n}" for n in range(49)), started=time.time() - 7200)
    assert cli("work")["llm_calls"] == 0
    history.say_now("One more", times=1)
    assert cli("work")["llm_calls"] == 1


def test_the_model_is_called_once_a_turn_has_waited_a_day(cli, history, model, set_up_long_ago):
    history.write("Only one", started=time.time() - DAY - 60)
    assert cli("work")["llm_calls"] == 1


@pytest.mark.parametrize("switch", [["off"], ["exclude"], ["kill-switch", "on"], ["consent", "cross-repo", "off"]])
@pytest.mark.parametrize("role", ["reader", "critic"])
def test_a_second_process_beats_a_slow_model_answer(cli, history, model, project, set_up, switch, role):
    history.say_now()
    model.answer(**{role: "hold"})
    worker = cli.start("work")
    model.wait_until_called(1 if role == "reader" else 3)
    cli(*switch, cwd=project)
    model.release()
    worker.communicate()
    assert (cli("inbox", "--all"), cli("budget")["faults"]) == ([], 0)
    assert (b"Use pnpm instead of npm." in cli.stored_bytes()) == (role == "critic")


def test_activity_while_off_is_never_read_by_any_command(cli, history, model, set_up):
    assert "budget --calls-per-hour 0" in cli.text("off")
    began = time.time()
    hidden = Round("Never mention the zebra.", reply="The zebra is hidden.")
    history.write(hidden, started=began, session="spanning")
    assert cli("sync", "--since", "all")["turns"] == 0
    cli("on")
    history.write(hidden, PNPM, started=began, session="spanning")
    cli("work")
    assert cli("sync", "--since", "all", "--force")["turns"] == 0
    cli.learn()
    assert excerpts(cli) == [PNPM]
    assert "zebra" not in model.prompts()[0]


def test_evidence_from_before_off_counts_for_learn_but_not_for_work(cli, history, set_up):
    history.say_now(times=2)
    cli("work")
    cli("off")
    cli("on")
    history.say_now(times=1)
    cli("work")
    assert cli("inbox") == []
    assert len(cli.learn()) == 1
    cli("work")
    assert len(cli("inbox")) == 1


def test_repeating_on_does_not_move_the_boundary(cli, history, set_up):
    history.say_now()
    cli("on")
    assert cli("work")["observations"] == 3


def test_apply_works_while_off(cli, pending):
    assert (cli("off")["state"], cli.apply(pending)["state"]) == ("off", "applied")


def test_an_excluded_project_is_not_read_then_or_later(cli, history, project, pending):
    (project / "src").mkdir()
    assert cli("exclude", cwd=project / "src")["state"] == "project-excluded"
    assert (cli(cwd=project)["automatic"], cli()["state"]) == (True, "not-validated")
    history.say_now("Never mention the zebra.")
    cli.learn()
    assert cli.error(*cli.approval(pending))["code"] == "PROJECT_EXCLUDED"
    cli("include", cwd=project)
    cli("sync", "--force")
    cli.learn()
    assert excerpts(cli) == [PNPM] * 3
    assert cli.apply(pending)["state"] == "applied"


def test_what_came_before_an_exclusion_is_read_once_the_project_is_included(cli, history, project):
    history.correct()
    cli("exclude", cwd=project)
    assert cli.learn() == []
    cli("include", cwd=project)
    assert len(cli.learn()) == 1


def test_a_budget_of_zero_means_no_calls_and_free_reading_goes_on(cli, history, model, set_up):
    cli("budget", "--calls-per-hour", "0")
    history.say_now()
    assert cli("work") == {"observations": 3, "llm_calls": 0, "stopped_by": None, "skipped_projects": []}
    assert (cli()["state"], cli("review")["author"], model.prompts()) == ("budget", "offline", [])


def test_the_hourly_budget_holds_across_processes_and_does_not_bind_learn(cli, history, model, set_up_long_ago):
    cli("budget", "--calls-per-hour", "2")
    for name in ("north", "south", "west"):
        history.write("A task", folder=history.project(name))
        cli("work")
    assert (len(model.prompts()), cli("budget")["calls_used"], cli()["automatic"]) == (2, 2, True)
    assert cli("learn")["llm_calls"] == 1


def test_the_daily_budget_of_drafts_holds(cli, history, set_up):
    cli("budget", "--drafts-per-day", "1")
    history.say_now()
    history.say_now("Never commit to main.")
    cli("work")
    cli("work")
    assert (len(cli("inbox")), cli()["state"]) == (1, "budget")


def test_quiet_hours_delay_work_and_lose_nothing(cli, history, set_up):
    hour = time.localtime().tm_hour
    cli("budget", "--quiet-hours", f"{hour}-{(hour + 2) % 24}")
    history.say_now()
    assert (cli("work")["observations"], cli()["state"]) == (0, "quiet-hours")
    cli("budget", "--quiet-hours", "off")
    assert cli("work")["observations"] == 3


@pytest.mark.parametrize(("clock", "quiet"), [("21:59", False), ("22:00", True), ("03:00", True), ("07:00", False)])
def test_quiet_hours_may_run_over_midnight(clock, quiet):
    assert is_quiet("22:00-07:00", clock) == quiet


def test_emergency_stop_blocks_work_and_apply_but_not_reject_or_undo(cli, history, set_up):
    history.correct()
    history.correct("Never commit to main.")
    applied, other = cli.learn()
    assert cli.error(*cli.approval(other), env={"SELF_EVOLVE_KILL": "1"})["code"] == "EMERGENCY_STOP"
    cli.apply(applied)
    stopped = cli("kill-switch", "on")
    assert (stopped["state"], stopped["automatic"]) == ("emergency-stop", True)
    history.say_now(times=1)
    assert cli("work")["observations"] == 0
    assert cli.error(*cli.approval(other))["code"] == "EMERGENCY_STOP"
    assert [cli("reject", other["id"])["state"], cli("undo", applied["id"])["state"]] == ["rejected", "undone"]


def test_three_faults_open_the_breaker_until_it_is_reset(cli, history, pending, model, set_up):
    history.say_now("Never commit to main.")
    model.answer(reader="fail")
    for _ in range(4):
        cli("work")
    assert (len(model.prompts()), cli()["state"], cli()["automatic"]) == (3, "breaker", True)
    assert cli.error(*cli.approval(pending))["code"] == "BREAKER"
    assert cli.error("reset-breaker")["code"] == "CONFIRMATION_REQUIRED"
    cli("reset-breaker", "--confirm", "RESET", "SELF-EVOLVE", "BREAKER", "0.3.0")
    assert cli.apply(pending)["state"] == "applied"


def test_a_critics_no_is_no_fault(cli, history, model, set_up):
    history.say_now()
    model.answer(critic={"verdict": "reject", "reason": "No."})
    assert (cli("work")["llm_calls"], cli("budget")["faults"], cli("work")["llm_calls"]) == (3, 0, 0)


def test_an_unknown_schema_stops_that_host_alone(cli, history, home, set_up):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE something_else (id)")
    history.say_now()
    assert (cli("work")["observations"], cli()["state"]) == (3, "unsupported-host")
    path.unlink()
    cli("work")
    assert cli()["state"] == "awaiting-decision"


def test_an_exclusion_covers_what_lies_inside_and_later_clones(cli, history, project):
    cli("exclude", cwd=project)
    inside = history.project("shop/vendor/module")
    history.project(remote="git@example.com:team/shop.git")
    for folder in (inside, history.project("clone", remote="https://example.com/team/shop")):
        history.correct(folder=folder)
    assert cli("sync")["turns"] == 0
    assert cli.error("include", cwd=inside)["code"] == "PROJECT_EXCLUDED"


def test_a_reply_from_an_excluded_project_does_not_follow_its_session_elsewhere(cli, history, model, project):
    other = history.project("other")
    cli("exclude", cwd=project)
    path = history.write(Round("Tell me", reply="The zebra merger closes in May."), "Now the other project")
    before, marker, after = path.read_text().partition("closes in May.")
    rest_of_line, later = after.split("\n", 1)
    path.write_text(f"{before}{marker}{rest_of_line}\n{later.replace(str(project), str(other))}")
    cli.learn()
    assert model.inputs("reader")[0]["turns"] == [{"n": 1, "session": "s1", "typed": "Now the other project"}]
