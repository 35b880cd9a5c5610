import shutil
import time
from pathlib import Path

import pytest

from tests.outcome.conftest import SKILL
from tests.support.ageing import let_days_pass
from tests.support.product import DAY, snapshot, write_skill


@pytest.fixture
def edited(cli, days, project):
    """The path of the person's own skill, to which a rule has been added."""
    path = write_skill(project / ".claude/skills", "dependencies", "Use when adding packages.", "- Pin versions.\n")
    original = path.read_text()
    days.corrected()
    assert cli.apply(*cli.learn())["target"] == str(path)
    return path, original


def test_a_change_that_an_update_overwrote_is_offered_again_on_the_new_text(cli, edited):
    path, original = edited
    [before] = cli("outcomes")
    updated = original.replace("- Pin versions.\n", "# Version 2\n\n- Pin versions.\n- Audit them.\n").encode()
    path.write_bytes(updated.replace(b"\n", b"\r\n"))
    [outcome] = cli("outcomes")
    shown = cli("review", outcome["queued"])
    assert (outcome["overwritten"], shown["kind"], shown["cause_code"]) == (True, "reapply", "overwritten")

    cli.apply(shown)
    assert path.read_bytes() == (updated + b"\n## Rules\n\n- Use pnpm, not npm.\n").replace(b"\n", b"\r\n")
    [after] = cli("outcomes")
    assert (after["overwritten"], after["applied_at"], cli.learn()) == (False, before["applied_at"], [])


def test_an_edit_that_keeps_the_rule_is_no_overwrite(cli, edited):
    path, _ = edited
    path.write_text(path.read_text().replace("Use pnpm, not npm.", "Always use pnpm, not npm.") + "- Mine.\n")
    assert (cli.learn(), cli("outcomes")[0]["overwritten"]) == ([], False)


def test_the_offer_goes_when_a_checkout_brings_the_change_back_and_stays_away_once_rejected(cli, edited):
    path, original = edited
    changed = path.read_text()
    for text, kinds in [(original, ["reapply"]), (changed, []), (original, ["reapply"])]:
        path.write_text(text)
        assert [one["kind"] for one in cli.learn()] == kinds
    cli("reject", cli("inbox")[0]["id"])
    assert cli.learn() == []


def test_a_deleted_skill_is_offered_again(cli, applied, project):
    before = snapshot(project)
    shutil.rmtree(Path(applied["target"]).parent)
    cli.apply(*cli.learn())
    assert snapshot(project) == before


def test_an_unused_skill_is_offered_for_retirement_and_undo_brings_it_back_months_later(cli, days, applied, project):
    before = snapshot(project)
    days.elsewhere(20)
    assert cli.learn() == []
    days.elsewhere(1, started=time.time() + 31 * DAY)
    [retirement] = cli.learn()
    assert (retirement["kind"], snapshot(project)) == ("retire", before)
    assert "Deleted" in cli.text(*cli.approval(retirement))
    assert (Path(applied["target"]).parent.exists(), cli.learn(), cli("outcomes")) == (False, [], [])

    let_days_pass(cli, 100)
    cli("undo", retirement["id"])
    assert (snapshot(project), [one["id"] for one in cli("outcomes")], cli.learn()) == (before, [applied["id"]], [])


@pytest.mark.parametrize("why", ["it is used", "it has other files"])
def test_a_skill_is_kept_if(cli, days, applied, why):
    days.elsewhere(21, started=time.time() + 31 * DAY)
    if why == "it is used":
        days.clean(1, skill=SKILL, started=time.time() + 15 * DAY)
    else:
        Path(applied["target"]).with_name("notes.md").write_text("Mine.")
    assert cli.learn() == []


def test_a_skill_is_retired_only_if_its_cases_pass_without_it(cli, applied, model):
    [needed] = cli("retire", "--validation-mode", "judge")
    assert (needed["skill"], needed["needed"], cli("inbox")) == (SKILL, True, [])

    model.answer(actor={"attempts": {"1": {"actions": ["pnpm add it"]}}})
    [spare] = cli("retire", SKILL, "--validation-mode", "judge")
    assert (spare["needed"], Path(applied["target"]).exists()) == (False, True)
    assert "Without it: wrong in 0 of 12" in cli("review", spare["recommendation"])["why"]
    assert cli.error("retire", "unknown")["code"] == "NOT_FOUND"


def test_a_change_is_not_blamed_for_the_time_in_which_it_was_overwritten(cli, days, edited):
    path, original = edited
    days.clean(1, skill="dependencies")
    time.sleep(0.02)  # A file's times are coarser than the clock.
    path.write_text(original)
    days.corrected(4, skill="dependencies")
    assert cli.apply(*cli.learn())["kind"] == "reapply"
    days.clean(1, skill="dependencies")
    [outcome] = cli("outcomes")
    assert (outcome["after"]["opportunities"], outcome["after"]["with_friction"], cli.learn()) == (2, 0, [])


@pytest.mark.parametrize("moved_to", [".claude/skills/mine/SKILL.md", "CLAUDE.md"])
def test_a_rule_that_the_person_moved_is_not_lost(cli, applied, project, moved_to):
    (project / moved_to).parent.mkdir(exist_ok=True)
    Path(applied["target"]).rename(project / moved_to)
    assert (cli.learn(), cli("outcomes")[0]["overwritten"]) == ([], False)


def test_a_lesson_that_was_not_wanted_back_starts_over_once_its_support_has_doubled(cli, days, applied):
    shutil.rmtree(Path(applied["target"]).parent)
    cli("reject", *(one["id"] for one in cli.learn()))
    days.corrected(2)
    assert cli.learn() == []
    days.corrected(1)
    again = cli.apply(*cli.learn())
    assert (again["kind"], [one["id"] for one in cli("outcomes")], cli.learn()) == ("change", [again["id"]], [])


def test_an_installer_that_restores_the_old_name_gets_its_new_text_renamed(cli, days, project):
    old = write_skill(project / ".agents/skills", "house-style", "Use when adding packages.", "- Use pnpm, not npm.\n")
    newer = old.read_text() + "- New in version 2.\n"
    days.corrected(host="codex")
    renamed = Path(cli.apply(*cli.learn())["target"])
    renamed.parent.rename(old.parent)
    old.write_text(newer)
    cli.apply(*cli.learn())
    assert (old.exists(), renamed.read_text()) == (False, newer.replace("house-style", renamed.parent.name))


def test_a_lost_link_is_offered_again(cli, days, project):
    write_skill(project / ".claude/skills", "house-style", "Use when adding packages.", "- Use pnpm, not npm.\n")
    days.corrected(host="codex")
    cli.apply(*cli.learn())
    before = snapshot(project)
    (project / ".agents/skills/house-style").unlink()
    cli.apply(*cli.learn())
    assert snapshot(project) == before


def test_a_retirement_is_withdrawn_when_the_skill_is_used_again(cli, days, applied):
    days.elsewhere(21, started=time.time() + 31 * DAY)
    assert [one["kind"] for one in cli.learn()] == ["retire"]
    days.clean(1, skill=SKILL, started=time.time() + 32 * DAY)
    assert cli.learn() == []


def test_a_change_and_its_repair_are_offered_again_in_turn(cli, days, edited):
    path, original = edited
    days.corrected(skill="dependencies")
    cli.apply(*cli.learn())
    sharpened = path.read_text()
    path.write_text(original)
    assert [cli.apply(*cli.learn())["kind"] for _ in range(2)] == ["reapply", "reapply"]
    assert (path.read_text(), cli.learn()) == (sharpened, [])


def test_a_repair_is_withdrawn_once_the_friction_has_become_rare(cli, days, applied):
    days.corrected()
    assert [one["kind"] for one in cli.learn()] == ["repair"]
    days.clean(12, skill=SKILL)
    assert cli.learn() == []
