import time

import pytest

from self_evolve.ledger.instruction import instruction_for
from self_evolve.workflows.ledger import opt_in
from tests.support.product import snapshot, write_skill

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_an_agent_logs_a_line_and_is_told_the_count_and_the_known_topics(cli, ledger):
    ledger.add(2, "small-prs", "Keep pull requests small.", day="2026-01-05")
    said = cli.text("log", "--topic", "Use PNPM", "--area", "a|b", "Use pnpm |\nnot npm.", env={"CLAUDECODE": "1"})
    assert "use-pnpm has 1 correction." in said
    assert "small-prs (2), use-pnpm (1)" in said
    assert ledger.path.read_text().splitlines()[2] == f"- {time.strftime('%F')} | use-pnpm | a/b | Use pnpm | not npm."
    assert ledger.git("status", "--porcelain") == ""


def test_three_lines_give_one_draft_whose_evidence_is_shown_as_reported(cli, ledger):
    assert [ledger.log()["draft"] for _ in range(3)] == [None, None, str(ledger.drafts / "use-pnpm/SKILL.md")]
    lines = (ledger.drafts / "use-pnpm/SKILL.md").read_text().splitlines()
    assert (lines[1], lines[3]) == ("name: learned-use-pnpm", "status: draft")
    assert "- Use pnpm, not npm." in lines
    ledger.log()
    [item] = cli.learn()
    assert [one["source"] for one in cli("review", item["id"])["evidence"]] == ["reported"] * 4
    assert "reported by an agent" in cli.text("review")
    assert not ledger.skills.exists()


@pytest.mark.parametrize(
    ("summary", "rule"), [("Use pnpm, not npm. |", "Use pnpm, not npm."), ("Prefer ?? to ||", "Prefer ?? to ||")]
)
def test_a_bar_that_closes_the_row_is_no_part_of_the_rule(cli, ledger, summary, rule):
    ledger.add(3, summary=summary)
    [item] = cli.learn()
    assert [one["excerpt"] for one in cli("review", item["id"])["evidence"]] == [rule] * 3
    assert item["title"].rstrip(".") == rule.rstrip(".")


def test_deleting_lines_resets_a_topic_and_three_more_bring_it_back(cli, ledger):
    ledger.add()
    cli("work")
    assert len(cli("inbox")) == 1
    ledger.path.write_text("")
    assert ledger.log()["count"] == 1
    assert cli("inbox") == []
    ledger.add(2)
    assert len(cli.learn()) == 1


def test_a_ledger_saved_on_windows_is_counted_and_keeps_its_bytes(ledger):
    before = "\ufeff- 2026-01-05 | use-pnpm | - | One.\r\nnotes\r\n- 5 May | x | - | y\r\n-2026-01-06|use-pnpm||Two."
    ledger.add(0)
    ledger.path.write_bytes(before.encode())
    logged = ledger.log("Three.")
    assert logged["count"] == 3
    assert "line 3" in logged["notes"][0]
    assert ledger.path.read_bytes() == f"{before}\r\n- {time.strftime('%F')} | use-pnpm | tooling | Three.\r\n".encode()


def test_logs_at_the_same_moment_lose_no_line_and_give_one_draft(cli, ledger):
    running = [cli.start("log", "--topic", "use-pnpm", f"Use pnpm in package {n}.") for n in range(5)]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 5
    assert sorted(line[-2] for line in ledger.path.read_text().splitlines()) == list("01234")
    assert [item["observations"] for item in cli("inbox", "--all")] == [5]


def test_a_line_is_logged_where_the_state_cannot_be_written(cli, ledger, home):
    (home / "file").touch()
    assert ledger.log(env={"SELF_EVOLVE_HOME": str(home / "file/state")})["count"] == 1
    assert ledger.log()["count"] == 2


@pytest.mark.parametrize(("stop", "resume"), [("off", "on"), ("exclude", "include")])
def test_lines_added_while_not_looking_never_count(cli, ledger, stop, resume):
    ledger.add(1)
    cli(stop)
    before = snapshot(ledger.root)
    assert ledger.log()["recorded"] is False
    assert snapshot(ledger.root) == before
    ledger.add(3)
    ledger.add(3, day="2026-01-05")
    cli(resume)
    assert cli.learn() == []
    assert ledger.log()["count"] == 2
    ledger.add(1)
    cli("work")
    assert [item["observations"] for item in cli("inbox")] == [3]


def test_a_ledger_first_seen_after_an_off_period_loses_that_day(cli, ledger, home):
    ledger.add(1, day="2026-01-05")
    cli("off", cwd=home)
    ledger.add(3)
    cli("on", cwd=home)
    assert ledger.log()["count"] == 2


@pytest.mark.parametrize("logged_first", [True, False])
def test_a_correction_in_both_ledger_and_transcript_counts_once(cli, ledger, history, logged_first):
    history.correct(times=2)
    if not logged_first:
        cli.learn()
    ledger.log("User said to use pnpm instead of npm")
    ledger.log()
    assert cli.learn() == []
    assert [(one["observations"], one["ready"]) for one in cli("inspect", "eligibility")] == [(2, False)]
    assert len(cli("inspect", "observations")) == 2
    history.correct(times=1)
    ledger.log()
    assert [item["observations"] for item in cli.learn()] == [3]
    assert [path.name for path in ledger.drafts.iterdir()] == ["use-pnpm"]


@pytest.mark.parametrize("folder", [".omp", ".oh-my-copilot"])
def test_a_committed_ledger_adds_no_support_and_never_reaches_the_agent(cli, ledger, folder):
    ledger.add(path=ledger.root / folder / "self-evolve/log.md")
    ledger.draft()
    ledger.git("add", ".")
    ledger.git("commit", "-qm", "Add a ledger")
    assert cli.learn() == cli.learn() == cli("inspect", "eligibility") == []
    assert "use-pnpm" not in instruction_for(ledger.root)
    assert ledger.git("status", "--porcelain") == ""


def test_a_topic_that_a_skill_covers_gets_one_note_and_no_draft(cli, ledger):
    write_skill(ledger.skills, "packages", "Use when installing packages.", "- Use pnpm, not npm.\n")
    ledger.add(2)
    assert ledger.log()["covered_by"] == "packages"
    assert cli.learn() == []
    assert ledger.path.read_text().splitlines()[3:] == ["# covered-by: packages | use-pnpm"]
    assert not ledger.drafts.exists()


def test_secrets_reach_neither_the_ledger_nor_a_draft_nor_the_state(cli, ledger):
    ledger.log(f"Deploy with the token {TOKEN} only.")
    assert TOKEN not in ledger.path.read_text()
    ledger.add(2, summary=f"Never print {TOKEN} in logs.")
    ledger.add(3, topic=TOKEN)
    cli.learn()
    assert TOKEN[4:].lower().encode() not in (cli.stored_bytes() + repr(snapshot(ledger.drafts)).encode()).lower()


@pytest.mark.parametrize("linked", [".omp/self-evolve", ".omp/self-evolve/log.md"])
def test_a_link_is_never_followed_out_of_the_project(cli, ledger, home, linked):
    outside = home / "outside"
    ledger.add(path=outside / "log.md")
    before = snapshot(outside)
    (ledger.root / linked).parent.mkdir(exist_ok=True)
    (ledger.root / linked).symlink_to(outside / "log.md" if linked.endswith(".md") else outside)
    assert cli.error("log", "--topic", "use-pnpm", "Use pnpm.")["code"] == "UNSAFE_PATH"
    assert cli.learn() == []
    assert snapshot(outside) == before


def test_the_legacy_folder_moves_and_two_ledgers_merge_losing_no_line(cli, ledger):
    old = ledger.root / ".oh-my-copilot/self-evolve"
    ledger.draft()
    ledger.path.write_text("- 2026-01-01 | a | - | One.\nmy note\n- 2026-01-03 | b | - | Both.")
    ledger.path.parent.rename(old.parent.mkdir() or old)
    ledger.add(1, "c", "Two.", day="2026-01-02")
    ledger.add(1, "b", "Both.", day="2026-01-03")
    assert ledger.log()["topics"] == {"a": 1, "b": 1, "c": 1, "use-pnpm": 1}
    said = [line.split(" | ")[-1] for line in ledger.path.read_text().splitlines()]
    assert said == ["One.", "my note", "Two.", "Both.", "Use pnpm, not npm."]
    assert not old.parent.exists()
    assert [item["title"] for item in cli("inbox")] == ["Use when opening a pull request."]


def test_purged_lines_come_back_only_with_an_explicit_learn(cli, ledger):
    ledger.add()
    cli.learn()
    cli("purge", "project", "--confirm", "PURGE PROJECT")
    cli("work")
    assert cli("inbox") == list(ledger.drafts.iterdir()) == []
    assert b"pnpm" not in cli.stored_bytes()
    assert len(cli.learn()) == 1


def test_only_a_project_that_opted_in_gets_the_instruction(project, home):
    (home / ".omp").mkdir()
    assert instruction_for(project) == instruction_for(home) == ""
    (opt_in(project) / "self-evolve/log.md").write_text("- 2026-01-05 | use-pnpm | - | Use pnpm.\n")
    assert "self-evolve log --topic" in instruction_for(project / "src")
    assert instruction_for(project).endswith("Known topics: use-pnpm.")
