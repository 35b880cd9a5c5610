import os
import subprocess
import sys

import pexpect
import pytest
from msgspec.structs import replace

from self_evolve.recommend import store as recommendations
from self_evolve.recommend.edits import InstructionFile, ReplaceText
from self_evolve.store.database import transaction
from self_evolve.workflows.state import open_state
from tests.support.host_drivers import write
from tests.support.product import snapshot, write_skill


@pytest.fixture
def drafted(cli, history, monkeypatch):
    """Makes an instruction draft, and stores it as a personal one or as a mend."""
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))

    def made(host="claude", *, personal=False, replaces="", **fields):
        history.correct(host=host)
        item = cli("draft", cli.learn()[0]["lesson"], "--as", "instruction")
        with open_state() as db, transaction(db):
            stored = recommendations.find(db, item["id"])
            place, [added] = InstructionFile(personal), stored.draft.edits
            edit = ReplaceText(place, replaces, added.lines[0]) if replaces else replace(added, place=place, **fields)
            recommendations.revise(db, stored, draft=replace(stored.draft, edits=(edit,)))
        return item

    return made


def edit_in_review(cli, script):
    environment = {**os.environ, "SELF_EVOLVE_HOME": str(cli.state), "TERM": "xterm", "EDITOR": f"sed -i '{script}'"}
    session = pexpect.spawn(sys.executable, ["-m", "self_evolve", "review"], env=environment, timeout=120)
    for key in "eq":
        session.expect_exact("Your choice")
        session.sendline(key)
    session.expect(pexpect.EOF)


def test_a_habit_goes_in_the_local_file_and_review_says_whether_git_ignores_it(cli, drafted, project):
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    item = drafted(personal=True)
    shown = cli("review", item["id"])
    assert (shown["target"], shown["reach"]) == (str(project / "CLAUDE.local.md"), "project")
    assert [note.split(",")[0] for note in shown["notes"]] == ["Git does not ignore CLAUDE.local.md"]
    write(project / ".gitignore", "*.local.md\n")
    assert cli("review", item["id"])["notes"] == []
    before = snapshot(project)
    cli.apply(item)
    assert (project / "CLAUDE.local.md").read_text() == "- Use pnpm, not npm.\n"
    cli("undo", item["id"])
    assert snapshot(project) == before


def test_a_habit_in_a_user_level_file_is_shown_as_global_and_can_be_undone(cli, drafted, home, project):
    item, own, before = drafted("codex", personal=True), home / ".codex/AGENTS.md", snapshot(project)
    shown = cli("review", item["id"])
    assert (shown["target"], shown["reach"], shown["confirm_wording"]) == (str(own), "global", True)
    assert ["all your projects" in note for note in shown["notes"]] == [True]
    cli.apply(item)
    assert (own.read_text(), snapshot(project), cli.learn()) == ("- Use pnpm, not npm.\n", before, [])
    cli("undo", item["id"])
    assert not own.exists()


def test_a_pending_draft_with_its_lines_in_one_bullet_is_applied_as_it_was_shown(cli, drafted, project):
    item = drafted(lines=("Use pnpm,", "not npm."))
    cli.apply(item)
    assert (project / "CLAUDE.md").read_text() == "- Use pnpm, not npm.\n"
    cli("undo", item["id"])
    assert not (project / "CLAUDE.md").exists()


def test_review_says_that_a_mere_link_to_agents_md_does_not_load_it(cli, drafted, project):
    write(project / "AGENTS.md", "# Shop\n")
    write(project / "CLAUDE.md", "Read [AGENTS.md](AGENTS.md).\n")
    shown = cli("review", drafted()["id"])
    assert (shown["target"], ["`@AGENTS.md`" in note for note in shown["notes"]]) == (
        str(project / "AGENTS.md"),
        [True],
    )


def test_review_says_that_a_mend_in_a_generated_block_may_not_last(cli, drafted, project):
    item = drafted(replaces="Be slow.")
    write(project / "CLAUDE.md", "# Shop\n\n<!-- tool -->\nBe slow.\n<!-- /tool -->\n")
    assert ["A tool generates" in note for note in cli("review", item["id"])["notes"]] == [True]


def test_switching_the_form_keeps_the_persons_edit(cli, history, project):
    write(project / "CLAUDE.md", "# Shop\n\n- Be brief.\n")
    write_skill(project / ".claude/skills", "dependencies", "Adding and updating packages.", "# Rules\n\n- Pin.\n")
    history.correct()
    lesson = cli.learn()[0]["lesson"]
    cli("draft", lesson, "--as", "skill")
    edit_in_review(cli, r"s/not npm\./even\n  in scripts.\n- Keep the lock file./")
    shown = cli("review", cli("draft", lesson, "--as", "instruction")["id"])
    assert shown["content"] == "# Shop\n\n- Be brief.\n- Use pnpm, even in scripts.\n- Keep the lock file.\n"
    edit_in_review(cli, "/lock file/d")
    content = cli("review", cli("draft", lesson, "--as", "skill")["id"])["content"]
    assert content.endswith("- Pin.\n- Use pnpm, even in scripts.\n")
