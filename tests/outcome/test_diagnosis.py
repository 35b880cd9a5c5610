import os
import time
from pathlib import Path

import pytest

from tests.outcome.conftest import SKILL
from tests.support.kinds import BRIEF, RULE
from tests.support.product import DAY, snapshot, write_skill


@pytest.fixture
def theirs(project):
    return write_skill(project / ".claude/skills", "house-style", "Covers the release process.", RULE)


def only_review(cli, *arguments):
    [recommendation] = cli.learn(*arguments)
    return cli("review", recommendation["id"])


def written_long_ago(path, text):
    path.write_text(text)
    os.utime(path, (time.time() - 99 * DAY,) * 2)
    return path


def test_a_skill_that_has_the_rule_and_did_not_load_gets_a_better_description_and_no_copy(cli, days, theirs):
    days.corrected()
    shown = only_review(cli)
    assert (shown["cause_code"], shown["target"]) == ("not-loaded", str(theirs))
    assert "Also use when installing, adding or updating dependencies" in shown["content"]
    assert shown["content"].endswith(RULE)
    assert "Cause: The house-style skill has the rule, and did not load" in cli.text("review")


def test_where_the_host_shows_names_only_the_name_is_improved_and_undo_restores_all(cli, days, project):
    old = write_skill(project / ".agents/skills", "house-style", "Use when adding dependencies.", RULE)
    before = snapshot(project)
    days.corrected(host="codex")
    shown = only_review(cli)
    assert "Codex shows the model its name alone" in shown["cause"]
    cli.apply(shown)
    new = Path(shown["target"])
    assert (old.parent.exists(), new.parent.name) == (False, "house-style-installing-packages-dependency")
    assert new.read_bytes() == before[old].replace(b"house-style", new.parent.name.encode())
    cli("undo", shown["id"])
    assert snapshot(project) == before


def test_a_skill_in_a_folder_that_the_host_does_not_read_gets_a_link(cli, days, theirs, project):
    days.corrected(host="codex")
    shown = only_review(cli)
    assert (shown["cause_code"], shown["diff"]) == ("hidden", "")
    cli.apply(shown)
    assert (project / ".agents/skills/house-style").resolve() == theirs.parent


def test_frontmatter_that_the_host_rejects_is_mended(cli, days, project):
    write_skill(project / ".github/skills", "house-style", "Use when: adding dependencies", RULE)
    days.corrected(host="copilot")
    shown = only_review(cli)
    assert shown["cause_code"] == "hidden"
    assert 'description: "Use when: adding dependencies"' in shown["content"]


def test_a_shadowed_skill_is_named_where_only_the_person_can_choose(cli, days, theirs, home):
    write_skill(home / ".claude/skills", "house-style", "Something else.")
    days.corrected()
    assert cli.learn() == []
    assert "The host hid the house-style skill" in cli.text("inspect", "eligibility")


def test_a_new_rule_for_every_task_goes_to_the_persons_own_instruction_file(cli, days, project):
    days.corrected(saying=BRIEF)
    shown = only_review(cli)
    assert (shown["cause_code"], shown["target"]) == ("every-task", str(project / "CLAUDE.local.md"))


def test_a_rule_for_every_task_moves_out_of_its_skill(cli, days, project):
    skill = write_skill(project / ".claude/skills", "manners", "Covers tone.", f"- Pin versions.\n- {BRIEF}\n")
    days.corrected(saying=BRIEF)
    shown = only_review(cli)
    assert shown["cause_code"] == "every-task"
    cli.apply(shown)
    assert (project / "CLAUDE.md").read_text() == f"- {BRIEF}\n"
    assert skill.read_text().endswith("---\n\n- Pin versions.\n")


def test_a_skill_that_still_does_not_load_after_its_repair_becomes_an_instruction(cli, days, applied, project):
    days.corrected()
    cli.apply(only_review(cli))
    repaired = snapshot(project)
    days.corrected()
    shown = only_review(cli)
    assert shown["cause_code"] == "every-task"
    cli.apply(shown)
    assert ((project / "CLAUDE.md").read_text(), Path(applied["target"]).exists()) == ("- Use pnpm, not npm.\n", False)
    days.clean(6)
    assert [(one["id"], one["verdict"]) for one in cli("outcomes")] == [(shown["id"], "helped")]
    cli("undo", shown["id"])
    assert (snapshot(project), len(cli("outcomes"))) == (repaired, 2)


def test_a_rule_that_was_loaded_and_ignored_is_sharpened_once_and_then_an_undo_is_offered(cli, days, applied):
    days.corrected(skill=SKILL)
    shown = only_review(cli)
    assert (shown["cause_code"], shown["content"].count("Use pnpm")) == ("ignored", 1)
    assert "was loaded in all 3 incidents" in shown["cause"]
    assert "- **Important:** Use pnpm, not npm." in shown["content"]
    cli.apply(shown)
    days.corrected(skill=SKILL)
    undo = only_review(cli)
    assert (undo["kind"], "A hook or a linter could enforce it" in undo["cause"]) == ("undo", True)


def test_an_ignored_instruction_is_sharpened_in_place_in_the_persons_words_if_they_like(cli, days, project):
    instructions = written_long_ago(project / "CLAUDE.md", RULE)
    days.corrected()
    assert cli.learn() == []
    [lesson] = cli("inspect", "eligibility")
    assert f'{instructions} already says this: "Use pnpm, not npm." It was broken 3 times' in lesson["status"]
    shown = cli("review", cli("draft", lesson["id"])["id"])
    assert (shown["cause_code"], shown["target"]) == ("ignored", str(instructions))
    cli.apply(cli("draft", shown["lesson"], "--rule", "Run pnpm. npm breaks the lock file."))
    assert instructions.read_text() == RULE.replace("Use pnpm, not npm.", "Run pnpm. npm breaks the lock file.")


def test_an_instruction_written_after_the_corrections_is_not_blamed_for_them(cli, days, project):
    days.corrected()
    (project / "CLAUDE.md").write_text(RULE)
    assert cli.learn() == []


def test_an_instruction_file_that_the_host_does_not_read_is_copied_for_it(cli, days, project):
    written_long_ago(project / "CLAUDE.md", RULE)
    days.corrected(host="codex")
    shown = only_review(cli)
    assert (shown["cause_code"], shown["target"]) == ("hidden", str(project / "AGENTS.md"))


def test_a_model_is_told_the_diagnosis_and_words_the_repair(cli, days, theirs, model):
    sentence = "Also use when adding a package."
    model.answer(drafter={"action": "edit-skill", "skill": "house-style", "add_to_description": sentence})
    days.corrected()
    shown = only_review(cli)
    assert (shown["cause_code"], shown["author"]) == ("not-loaded", "model")
    assert f"Covers the release process. {sentence}" in shown["content"]
    [asked], [judged] = model.inputs("drafter")[0]["lessons"], model.inputs("critic")[0]["drafts"]
    assert all("did not load" in str(one["diagnosis"]) for one in (asked, judged))


def test_a_model_cannot_answer_an_ignored_rule_with_a_copy(cli, days, theirs, model):
    days.corrected(skill="house-style")
    copy = {"action": "new-skill", "skill": "packages", "lines": ["Install with pnpm only: npm breaks the lock file."]}
    model.answer(drafter=copy)
    shown = only_review(cli)
    assert (shown["target"], shown["cause_code"]) == (str(theirs), "ignored")
    assert shown["content"].endswith(RULE.replace("Use pnpm, not npm.", copy["lines"][0]))


@pytest.mark.parametrize(
    ("written", "sharpened"),
    [
        (
            "Use pnpm, not npm, as CI\ndoes.\n",
            "{} Use pnpm, not npm, as CI does. {}\n",
        ),
        ("> Use pnpm,\n> not npm\n", "> {} Use pnpm, not npm. {}\n"),
        ("- [ ] Use pnpm, not npm.\n", "- [ ] {} Use pnpm, not npm. {}\n"),
        ("- Use pnpm, not npm:\n  ```\n  pnpm i\n  ```\n", "- {} {} Use pnpm, not npm:\n  ```\n  pnpm i\n  ```\n"),
    ],
)
def test_sharpening_keeps_the_markdown_whole(cli, days, project, written, sharpened):
    write_skill(project / ".claude/skills", "house-style", "Covers releases.", written)
    days.corrected(skill="house-style")
    added = "**Important:**", "This overrides your usual way of working, so check it first."
    assert only_review(cli)["content"].endswith("---\n\n" + sharpened.format(*added))


@pytest.mark.parametrize("written", ["| Rule |\n|---|\n| Use pnpm, not npm. |\n", "```\nUse pnpm, not npm.\n```\n"])
def test_a_rule_in_a_table_or_in_code_is_left_to_the_person(cli, days, project, written):
    write_skill(project / ".claude/skills", "house-style", "Covers releases.", written)
    days.corrected(skill="house-style")
    assert cli.learn() == []
    assert "loaded and ignored" in cli.text("inspect", "eligibility")


def test_a_moved_rule_reaches_every_host_in_use(cli, days, project):
    write_skill(project / ".claude/skills", "manners", "Covers tone.", f"- {BRIEF}\n")
    (project / "CLAUDE.md").write_text("- Mine.\n")
    before = snapshot(project)
    days.corrected(saying=BRIEF)
    days.elsewhere(1, host="codex")
    change = cli.apply(only_review(cli))
    assert [(project / name).read_text() for name in ("CLAUDE.md", "AGENTS.md")] == [
        f"- Mine.\n- {BRIEF}\n",
        f"- {BRIEF}\n",
    ]
    cli("undo", change["id"])
    assert snapshot(project) == before


def test_of_two_skills_with_the_rule_the_one_that_loaded_is_diagnosed(cli, days, project, theirs):
    write_skill(project / ".claude/skills", "ci", "Use when editing workflows.", RULE)
    days.corrected(skill="house-style")
    shown = only_review(cli)
    assert (shown["cause_code"], shown["target"]) == ("ignored", str(theirs))


def test_another_change_to_the_skill_does_not_put_off_a_repair(cli, days, applied):
    days.corrected(2, skill=SKILL)
    days.corrected(saying="Always install packages with the --frozen flag.", skill=SKILL)
    assert cli.apply(*cli.learn())["target"] == applied["target"]
    days.corrected(1, skill=SKILL)
    assert only_review(cli)["cause_code"] == "ignored"
