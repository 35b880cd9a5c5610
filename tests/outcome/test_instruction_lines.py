"""What becomes of a line in an instruction file: a rule, a personal habit, and a line that was mended."""

import time
from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from tests.support.kinds import BRIEF
from tests.support.product import PNPM, snapshot

ONE_LINE = "# Shop\n\n- Seed the database with `python seed.py`.\n- Pin exact versions.\n"
TWO_LINES = ONE_LINE + "- Export the orders with `python export.py`.\n"
MENDED = pytest.mark.parametrize("text", [ONE_LINE, TWO_LINES], ids=["one line", "two lines"])
LESSONS = {
    "a rule": (PNPM, "claude", "code/shop/CLAUDE.md"),
    "a habit": (BRIEF, "claude", "code/shop/CLAUDE.local.md"),
    "a habit in the user-level file": (BRIEF, "codex", ".codex/AGENTS.md"),
}


@pytest.fixture(params=LESSONS)
def line(request, cli, days, home):
    """An applied line's file, and how to have its correction made again."""
    saying, host, file = LESSONS[request.param]
    days.corrected(saying=saying, host=host)
    assert cli.apply(*cli.learn())["target"] == str(home / file)
    return home / file, lambda times=3: days.corrected(times, saying=saying, host=host)


@pytest.fixture
def seed(days, history):
    def in_new_sessions(times, *, failing):
        wrong = [Step("python seed.py", "bash: python: command not found")] * failing
        for _ in range(times):
            time.sleep(0.02)
            history.write(Round("Seed the database", (*wrong, Step("python3 seed.py"))), started=time.time())
            time.sleep(0.02)

    return in_new_sessions


@pytest.fixture
def mended(cli, project, seed, text):
    path = project / "CLAUDE.md"
    path.write_text(text)
    seed(9, failing=True)
    change = cli.apply(*cli.learn())
    assert (cli("review", change["id"])["cause_code"], path.read_text()) == ("wrong", text.replace("python", "python3"))
    return path


def test_a_line_counts_as_loaded_only_in_the_hosts_that_read_its_file(cli, days):
    days.corrected(9)
    cli.apply(*cli.learn())
    days.clean(2, host="codex")
    days.clean(4)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["after"]["opportunities"], outcome["loaded"]) == ("helped", 6, 4)


def test_an_ignored_line_is_sharpened_in_its_own_file_once_and_then_an_undo_is_offered(cli, line):
    path, correct_again = line
    first = path.read_text()
    correct_again()
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["loaded"]) == ("not-helping", 3)
    [repair] = cli.learn()
    assert (repair["id"], repair["kind"], repair["target"]) == (outcome["queued"], "repair", str(path))
    cli.apply(repair)
    assert path.read_text().startswith(f"- **Important:** {first[2:-1]}")
    correct_again()
    [undo] = cli.learn()
    cli.apply(undo)
    assert (undo["kind"], path.read_text()) == ("undo", first)


def test_an_overwritten_line_is_offered_again_on_the_new_text(cli, line):
    path, _ = line
    first = path.read_text()
    path.write_text("- Pin exact versions.\n")
    assert cli("outcomes")[0]["overwritten"]
    assert cli.apply(*cli.learn())["kind"] == "reapply"
    assert sorted(path.read_text().splitlines()) == sorted([first[:-1], "- Pin exact versions."])
    assert (cli("outcomes")[0]["overwritten"], cli.learn()) == (False, [])


def test_a_queued_undo_takes_only_its_line_out_of_a_file_that_has_grown(cli, line):
    path, correct_again = line
    path.write_text(path.read_text() + "- Pin exact versions.\n")
    correct_again()
    cli("outcomes", "--auto-rollback")
    cli.apply(*(one for one in cli("inbox") if one["kind"] == "undo"))
    assert (path.read_text(), cli("outcomes")) == ("- Pin exact versions.\n", [])


def test_a_line_is_exported_and_can_be_undone_after_a_purge(cli, line, project):
    path, _ = line
    [change] = cli("outcomes")
    assert change["id"] in Path(cli("export", cwd=project)["path"]).read_text()
    assert cli("purge", "project", cwd=project)["kept_in_place"] == 1
    cli("undo", change["id"])
    assert not path.exists()


def test_several_rules_for_one_file_are_applied_in_turn_and_undone_in_reverse(cli, history, project):
    (project / "CLAUDE.md").write_text(ONE_LINE)
    before = snapshot(project)
    history.correct()
    history.correct("Never commit to main.")
    applied = [cli.apply(one) for one in cli.learn()]
    assert set((project / "CLAUDE.md").read_text().splitlines()) - set(ONE_LINE.splitlines()) == {
        "- Use pnpm, not npm.",
        "- Never commit to main.",
    }
    assert [one["overwritten"] for one in cli("outcomes")] == [False, False]
    for one in reversed(applied):
        cli("undo", one["id"])
    assert snapshot(project) == before


@MENDED
def test_a_mended_line_is_credited_and_can_be_undone(cli, mended, seed, text):
    seed(5, failing=False)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["loaded"], outcome["overwritten"], cli.learn()) == ("helped", 5, False, [])
    cli("undo", outcome["id"])
    assert (mended.read_text(), cli.learn()) == (text, [])


@MENDED
@pytest.mark.parametrize("added", ["", "- Mine.\n"])
def test_a_mended_line_that_a_checkout_brings_back_is_mended_again(cli, mended, text, added):
    for _ in range(2):
        mended.write_text(text + added)
        assert cli("outcomes")[0]["overwritten"]
        assert cli.apply(*cli.learn())["kind"] == "reapply"
        assert (mended.read_text(), cli.learn()) == (text.replace("python", "python3") + added, [])
    mended.write_text(mended.read_text().replace("`.", "`, always."))
    assert (cli.learn(), cli("outcomes")[0]["overwritten"]) == ([], False)


@MENDED
def test_a_mended_line_that_the_person_rewords_is_not_lost(cli, mended):
    mended.write_text(mended.read_text().replace("`.", "`, always."))
    assert (cli.learn(), cli("outcomes")[0]["overwritten"]) == ([], False)


@MENDED
def test_a_failure_that_outlasts_its_mended_line_gets_a_repair(cli, mended, seed):
    seed(6, failing=True)
    assert cli("outcomes")[0]["verdict"] == "not-helping"
    [repair] = cli.learn()
    cli.apply(repair)
    assert repair["kind"] == "repair"
    assert "\n- **Important:** Seed the database with `python3 seed.py`." in mended.read_text()


@MENDED
def test_a_pending_mend_follows_its_file_when_another_rule_is_applied_first(cli, days, project, seed, text):
    (project / "CLAUDE.md").write_text(text)
    seed(3, failing=True)
    days.corrected()
    cli.apply(*(one for one in cli.learn() if "pnpm" in one["title"]))
    cli.apply(*cli("inbox"))
    assert (project / "CLAUDE.md").read_text() == text.replace("python", "python3") + "- Use pnpm, not npm.\n"


@MENDED
def test_a_mend_that_becomes_a_skill_holds_the_fix_and_can_become_a_mend_again(cli, project, seed, text):
    (project / "CLAUDE.md").write_text(text)
    seed(3, failing=True)
    [mend] = cli.learn()
    cli("draft", mend["lesson"], "--as", "skill")
    assert cli("review")["content"].endswith("\n\n- Run `python3` instead of `python`.\n")
    cli("draft", mend["lesson"], "--as", "instruction")
    assert cli("review")["content"] == text.replace("python", "python3")


@MENDED
def test_automatic_work_queues_a_mend_and_prove_measures_it(cli, project, seed, text, model):
    (project / "CLAUDE.md").write_text(text)
    model.answer(reader={"findings": []})
    cli("work")
    seed(3, failing=True)
    cli("work")
    [mend] = cli("inbox")
    [proof] = cli("prove", mend["id"])["proofs"]
    assert (cli("review")["cause_code"], proof["kind"], proof["tallies"][0]["cases"]) == ("wrong", "behaviour", 3)


def test_a_change_that_is_put_back_while_a_model_drafts_is_not_offered_again(cli, history, project, model):
    instructions = project / "CLAUDE.md"
    instructions.write_text("# Shop\n")
    history.correct()
    cli.apply(*cli.learn("--offline"))
    instructions.write_text("# Shop\n")
    [again] = cli.learn("--offline")
    history.correct("No, never use tabs, always indent with four spaces.")
    model.answer(reader={"findings": []}, drafter="hold")
    running = cli.start("learn", "--since", "all")
    while not model.prompts("drafter"):
        assert running.poll() is None
        time.sleep(0.05)
    cli.apply(again)
    model.release()
    running.communicate()
    assert [one for one in cli("inbox") if one["kind"] == "reapply"] == []
