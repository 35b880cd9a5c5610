import hashlib
import json
import shlex
from pathlib import Path

import pytest

from tests.support.product import snapshot, write_skill


@pytest.fixture
def skill(project):
    return write_skill(project / ".claude/skills", "dependencies", "Adds packages.")


@pytest.fixture
def edit(skill, pending):
    return pending


def states(cli):
    return [one["state"] for one in cli("inbox", "--all")]


def test_the_printed_approve_line_applies_the_bytes_shown_and_undo_leaves_no_trace(cli, history, project):
    history.correct(host="codex")
    history.correct()
    [recommendation] = cli.learn_as_skills()
    before, shown = snapshot(project), cli("review")
    line = next(line for line in cli.text("review").splitlines() if line.startswith("To apply:"))
    assert cli(*shlex.split(line)[3:])["state"] == "applied"
    written = (project / ".agents/skills/learned-installing-packages/SKILL.md").read_bytes()
    assert written == shown["content"].encode()
    assert shown["approve"]["proposed_content_hash"] == hashlib.sha256(written).hexdigest()
    assert shown["approve"]["target_hash"] == "must-not-exist"
    assert cli.learn() == []
    assert cli("undo", recommendation["id"])["state"] == "undone"
    assert snapshot(project) == before
    assert cli.learn() == []


@pytest.mark.parametrize("place", [3, 5, 7, 9])
def test_each_part_of_the_approval_must_match(cli, pending, place):
    approval = cli.approval(pending)
    approval[place] = "77"
    assert cli.error(*approval)["code"] == "STALE_APPROVAL"
    assert not Path(pending["target"]).exists()


def test_of_many_approvals_at_once_one_wins_and_none_works_later(cli, pending):
    approval = cli.approval(pending)
    racers = [cli.start(*approval, "--json") for _ in range(6)]
    assert sorted("error" in json.loads(racer.communicate()[0]) for racer in racers) == [False] + [True] * 5
    cli("undo", pending["id"])
    assert cli.error(*approval)["code"] == "WRONG_STATE"


def test_a_file_edited_since_drafting_is_redrafted_never_overwritten(cli, skill, edit):
    approval = cli.approval(edit)
    mine = skill.read_text() + "\nMy own paragraph.\n"
    skill.write_text(mine)
    assert cli.error(*approval)["code"] == "TARGET_CHANGED"
    assert skill.read_text() == mine
    cli.apply(edit)
    assert skill.read_text() == mine + "\n## Rules\n\n- Use pnpm, not npm.\n"


def test_a_skill_made_since_drafting_is_not_overwritten(cli, pending):
    approval, target = cli.approval(pending), Path(pending["target"])
    target.parent.mkdir(parents=True)
    target.write_text("mine")
    assert cli.error(*approval)["code"] == "TARGET_CHANGED"
    assert target.read_text() == "mine"


def test_a_rule_written_by_hand_since_drafting_is_not_added(cli, pending, project):
    approval = cli.approval(pending)
    (project / "CLAUDE.md").write_text("Use pnpm, never npm.\n")
    assert cli.error(*approval)["code"] == "ALREADY_WRITTEN"
    assert cli("review") is None


def test_a_folder_that_now_leads_out_of_the_project_is_not_written_to(cli, pending, project, tmp_path):
    approval = cli.approval(pending)
    (tmp_path / "elsewhere").mkdir()
    (project / ".claude").symlink_to(tmp_path / "elsewhere")
    assert cli.error(*approval)["code"] == "UNSAFE_PATH"
    assert snapshot(tmp_path / "elsewhere") == {}


def test_undo_never_discards_a_later_edit(cli, pending):
    target = Path(cli.apply(pending)["target"])
    target.write_text("my own edit")
    assert cli.error("undo", pending["id"])["code"] == "TARGET_CHANGED"
    assert (target.read_text(), states(cli)) == ("my own edit", ["applied"])


def test_a_rejection_holds_with_its_reason_until_support_has_doubled(cli, history, pending):
    assert cli("reject", pending["id"], "--reason", "We are moving to bun")["state"] == "rejected"
    history.correct(times=2)
    assert cli.learn() == []
    assert "We are moving to bun" in cli("inspect", "eligibility")[0]["status"]
    history.correct(times=1)
    assert [one["observations"] for one in cli.learn()] == [6]


def test_a_rejection_also_holds_when_another_project_joins_in(cli, history, pending):
    cli("dismiss", pending["id"])
    history.correct(times=1, folder=history.project("other"))
    assert cli.learn() == []


def test_snooze_hides_it_and_learn_does_not_bring_it_back(cli, pending):
    assert cli.error("snooze", pending["id"], "soon")["code"] == "INVALID_FLAG"
    assert cli("snooze", pending["id"], "2h")["state"] == "snoozed"
    assert (cli.learn(), states(cli)) == ([], ["snoozed"])


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID"])
def test_an_agents_shell_can_look_but_not_write_delete_or_widen(cli, pending, variable, home):
    agent = {"env": {variable: "1"}}
    assert cli("review", **agent)["id"] == pending["id"]
    for command in (
        cli.approval(pending),
        ["undo", pending["id"]],
        ["purge", "project"],
        ["on"],
        ["include"],
        ["model", "claude"],
        ["creation-root", home / "skills"],
        ["budget", "--calls-per-hour", "99"],
        ["consent", "excerpts", "off"],
        ["kill-switch", "off"],
    ):
        assert cli.error(*command, **agent)["code"] == "AGENT_SHELL"
    assert cli("off", **agent)["automatic"] is False


def test_undo_does_not_claim_success_when_the_project_has_moved(cli, pending, project):
    cli.apply(pending)
    (project.parent / "far/away").mkdir(parents=True)
    project.rename(project.parent / "far/away/moved")
    assert (cli.error("undo", pending["id"])["code"], states(cli)) == ("PROJECT_MISSING", ["applied"])


def test_dropped_evidence_withdraws_what_stood_on_it_and_is_never_observed_again(cli, history):
    history.correct()
    [pending] = cli.learn()
    wrong = cli("review", pending["id"])["evidence"][0]
    assert cli("drop", wrong["id"][:6]) == {"id": wrong["id"], "withdrawn": [pending["id"]]}
    cli("sync", "--since", "all", "--force")
    assert cli.learn() == []
    assert [lesson["observations"] for lesson in cli("inspect", "eligibility")] == [2]
    assert cli.error("drop", wrong["id"])["code"] == "NOT_FOUND"


@pytest.mark.parametrize(("env", "where"), [({}, ""), ({"CLAUDECODE": "1"}, " from an agent's shell")])
def test_the_log_says_when_an_agents_shell_snoozed_or_rejected(cli, pending, env, where):
    for command in ("snooze", "reject"):
        cli(command, pending["id"], env=env)
    logged = [one["message"] for one in cli("activity")[:2]]
    assert logged == [f"Recommendation {pending['id']} was {done}{where}." for done in ("rejected", "snoozed")]
