"""Undo in any order, and what a decision leaves of the other recommendations for its file."""

from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.workflows import decide
from self_evolve.workflows.review import review
from tests.faults.test_killed_writes import package  # noqa: F401
from tests.support import kinds
from tests.support.product import snapshot, write_skill

HATCH = "No, don't use poetry here. Always use hatch to run things."
TABS = "Always indent with tabs, not spaces."
ORIGINAL = b"\xef\xbb\xbf# Shop\r\n\r\nAbout it.\r\n\r\n## Layout\r\n\r\nSee src."


@pytest.fixture
def rules(project):
    return project / "CLAUDE.md"


def two_rules(cli, history):
    history.correct(HATCH)
    history.correct(TABS)
    found = sorted(cli.learn("--offline"), key=lambda one: "tabs" in one["title"])
    return [cli("draft", one["lesson"], "--as", "instruction") for one in found]


def asked_for(cli, history, form="instruction", saying=TABS):
    history.correct(saying)
    found = next(one for one in cli.learn("--offline") if one["kind"] == "change")
    return cli("draft", found["lesson"], "--as", form, "--offline")


def keeps_its_place(cli, waiting, decision):
    """Returns its review after the decision."""
    cli("snooze", waiting["id"])
    cli(*decision)
    shown = cli("review", waiting["id"])
    assert (shown["state"], shown["blockers"]) == ("snoozed", []), shown["reason"]
    return shown


@pytest.mark.parametrize("original", [None, ORIGINAL])
def test_the_first_line_goes_the_second_stays_and_the_last_undo_is_exact(cli, history, project, rules, original):
    if original:
        rules.write_bytes(original)
    before = snapshot(project)
    first, second = map(cli.apply, two_rules(cli, history))
    both, shown = rules.read_bytes(), cli("review", first["id"])["undo"]
    [line] = (line for line in both.splitlines(keepends=True) if b"hatch" in line)
    assert (shown["exact"], shown["effects"]) == (False, [{"verb": "change", "path": str(rules)}])
    assert f"-{line.decode().strip()}" in cli.text("undo", first["id"])
    assert rules.read_bytes() == both.replace(line, b"")
    assert [(one["id"], one["overwritten"]) for one in cli("outcomes")] == [(second["id"], False)]
    assert cli("undo", second["id"])["exact"]
    assert snapshot(project) == before


def test_an_edit_elsewhere_stays_and_an_edited_line_is_refused(cli, history, rules):
    first, second = map(cli.apply, two_rules(cli, history))
    mine = "# Mine\n\n" + rules.read_text().replace("tabs", "wide tabs")
    rules.write_text(mine)
    assert (cli.error("undo", second["id"])["code"], rules.read_text()) == ("TARGET_CHANGED", mine)
    assert "own lines were edited" in cli("review", second["id"])["undo"]["refusal"]
    assert "hatch" in cli("undo", first["id"])["diff"]
    assert rules.read_text() == "# Mine\n\n- Always indent with wide tabs, not spaces.\n"


def test_a_shared_skill_keeps_its_links_until_the_last_undo(cli, history, project):
    history.correct(host="codex")
    history.correct()
    history.correct("No, use uv, not pip.")
    before = snapshot(project)
    first, second = map(cli.apply, cli.learn_as_skills())
    both, skill = snapshot(project), Path(first["target"])
    cli("undo", first["id"])
    assert snapshot(project) == both | {skill: both[skill].replace(b"- Use pnpm, not npm.\n", b"")}
    cli("undo", second["id"])
    assert snapshot(project) == before


def test_a_later_change_to_the_same_line_is_named(cli, days):
    days.corrected()
    first = cli.apply(*cli.learn())
    days.corrected()
    repair = cli.apply(*cli.learn())
    assert cli.error("undo", first["id"])["suggestion"].endswith(f"self-evolve undo {repair['id']}")


def test_queued_undos_for_one_file_follow_each_other_to_the_original_bytes(cli, days, rules):
    rules.write_bytes(ORIGINAL)
    days.corrected()
    days.corrected(saying=TABS)
    applied = [cli.apply(one) for one in cli.learn()]
    days.corrected()
    days.corrected(saying=TABS)
    cli("outcomes", "--auto-rollback")
    queued = {one["title"]: one for one in cli("inbox") if one["kind"] == "undo"}
    for one in applied:
        cli.apply(queued[f"Undo: {one['title']}"])
    assert rules.read_bytes() == ORIGINAL


def test_a_move_survives_an_approval_and_is_undone_from_under_later_edits(cli, days, history, project, rules):
    move = kinds.move(cli, days, project)
    skill = project / ".claude/skills/manners/SKILL.md"
    original = skill.read_text()
    keeps_its_place(cli, move, cli.approval(asked_for(cli, history)))
    cli.apply(move)
    assert (rules.read_text(), kinds.BRIEF in skill.read_text()) == (f"- {TABS}\n- {kinds.BRIEF}\n", False)
    rules.write_text(rules.read_text() + "- Mine.\n")
    skill.write_text(skill.read_text().replace("Covers tone", "Covers manners"))
    cli("undo", move["id"])
    assert (rules.read_text(), skill.read_text()) == (f"- {TABS}\n- Mine.\n", original.replace("tone", "manners"))


def test_a_doctor_fix_survives_an_approval(cli, history, project):
    skill = write_skill(project / ".claude/skills", "dependencies", "Adds packages, as in #12")
    history.correct()
    [edit] = cli.learn()
    [fix] = cli("doctor", "--fix", cwd=project)["recommendations"]
    assert edit["target"] == fix["target"]
    keeps_its_place(cli, fix, cli.approval(edit))
    assert [one["id"] for one in cli("doctor", "--fix", cwd=project)["recommendations"]] == [fix["id"]]
    cli.apply(fix)
    assert ('#12"' in skill.read_text(), "pnpm" in skill.read_text()) == (True, True)


def test_two_mends_of_one_line_are_applied_and_undone_in_either_order(cli, history, rules):
    rules.write_text(original := "# Shop\n\n- Run `python seed.py`, then `pip install x`.\n")
    for _ in range(3):
        for old, new in (("python seed.py", "python3 seed.py"), ("pip install x", "pip3 install x")):
            history.write(Round("Set up", (Step(old, f"bash: {old.split()[0]}: command not found"), Step(new))))
    first, second = cli.learn()
    keeps_its_place(cli, second, cli.approval(first))
    assert cli.learn() == []
    cli.apply(second)
    assert rules.read_text() == original.replace("python", "python3").replace("pip", "pip3")
    cli("undo", first["id"])
    assert rules.read_text().count("3") == 1
    cli("undo", second["id"])
    assert rules.read_text() == original


def test_a_hand_edit_survives_an_approval_and_its_undo(cli, history, rules, monkeypatch):
    monkeypatch.setenv("SELF_EVOLVE_HOME", str(cli.state))
    rules.write_text("# Shop\n\nAbout it.\n")
    first, second = two_rules(cli, history)
    shown = review(second["id"])
    edited = shown.content.replace("tabs", "wide tabs")
    decide.replace_content(shown.id, shown.approve, edited.encode())
    after = keeps_its_place(cli, second, cli.approval(first))
    assert after["content"] == rules.read_text() + "- Always indent with wide tabs, not spaces.\n"
    assert keeps_its_place(cli, second, ["undo", first["id"]])["content"] == edited


def test_model_drafts_keep_their_ids_and_rank_with_no_call(cli, history, model, rules):
    rules.write_text("# Shop\n\n- Pin versions.\n")
    said = ["Use pnpm. Pin versions.", "Use uv.", "Use tabs."]
    for text in ("otra vez con npm", "otra vez con pip", "otra vez con espacios"):
        history.correct(text)
    findings = [
        {"kind": "correction", "turns": [6 * n + 2, 6 * n + 4, 6 * n + 6], "rule": rule} for n, rule in enumerate(said)
    ]
    drafts = [{"lesson": f"L{n}", "action": "instruction", "lines": [rule]} for n, rule in enumerate(said, 1)]
    drafts[1] |= {"action": "mend", "replaces": "Pin versions.", "lines": ["Pin versions, with `uv add`."]}
    model.answer(reader={"findings": findings}, drafter={"drafts": drafts})
    found, calls = cli.learn(), model.calls()
    [first] = (one for one in found if "pnpm" in cli("review", one["id"])["diff"])
    cli.apply(first)
    others = [one for one in found if one != first]
    assert (len(others), cli.learn(), model.calls()) == (2, others, calls)
    for one in others:
        cli.apply(one)
    assert rules.read_text() == "# Shop\n\n- Pin versions, with `uv add`.\n- Use pnpm. Pin versions.\n- Use tabs.\n"


def test_a_search_result_survives_an_approval_but_is_untested(cli, project, package):  # noqa: F811
    skill = project / ".claude/skills/reports/SKILL.md"
    skill.write_text(skill.read_text().replace("\n---\n", " See #12\n---\n"))
    [fix] = cli("doctor", "--fix", cwd=project)["recommendations"]
    shown = keeps_its_place(cli, package[0], cli.approval(fix))
    assert (shown["verdict"], shown["content"]) == ("untested", skill.read_text().replace("Be brief", "Be very brief"))
