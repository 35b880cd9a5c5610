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

    attempts = {str(n): {"actions": ["pnpm add it"]} for n in range(1, 4)}
    model.answer(actor=[None] * (len(model.prompts("actor")) + 1) + [{"attempts": attempts}] * 9)
    [spare] = cli("retire", SKILL, "--validation-mode", "judge")
    assert (spare["needed"], Path(applied["target"]).exists()) == (False, True)
    assert "regression cases passed" in cli("review", spare["recommendation"])["why"]
    assert cli.error("retire", "unknown")["code"] == "NOT_FOUND"
