import time
from pathlib import Path

import pytest

from self_evolve.ui import dialogs
from self_evolve.workflows import decide, inspect, learn, switches
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.review import review
from tests.support.control_center import control_center
from tests.support.product import PNPM, write_skill

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

LINT, PUSH = "Always run the linter before you commit.", "Never push to main."
DIFF = "+ - Use pnpm, not npm."


def states():
    return {item.title: item.state for item in inbox(everything=True)}


async def test_a_change_is_read_applied_and_undone_on_a_small_screen(learned):
    [item] = learned(PNPM)
    target, content = Path(item.target), review(item.id).content
    async with control_center((80, 24)) as person:
        await person.see("Review 1 recommendation")
        screen = await person.do("enter", "Claude Code · ~/code/shop")
        assert PNPM in screen
        assert "10 d ago" in screen or "9 d ago" in screen
        assert "u Undo" not in await person.do("space", DIFF, "b", "Evidence")
        assert "1 of 1" not in await person.do("enter", "esc back", "end", "Untested.")
        await person.do("escape u", "Undo is unavailable. It is not applied.")
        assert "unavailable. It is not" not in await person.do("right", "Nothing has been applied", "left", "Evidence")
        screen = await person.do("a", "Apply this change?")
        assert "~/code/shop/CLAUDE.md" in screen
        await person.do("enter", DIFF, "escape", "Needs review 1")
        assert not target.exists()

        await person.do("a", "Apply this change?", "y", "Applied “Use pnpm, not npm”.")
        assert target.read_text() == content
        await person.do("right", "too early", "a", "Apply is unavailable. This recommendation is applied.")
        await person.do("u", "Undo this change?", "y", "Undone.")
        assert not target.exists()


async def test_undo_writes_nothing_if_the_file_has_changed_since_its_diff_was_shown(learned):
    [item] = learned(PNPM)
    decide.approve(item.id, review(item.id).approve)
    target = Path(item.target)
    async with control_center((80, 24)) as person:
        await person.do("2 right", "too early", "u", "The whole file goes")
        target.write_text(edited := f"{target.read_text()}- Mine.\n")
        await person.do("y", "A file has changed since the diff was shown.")
        assert target.read_text() == edited
        await person.do("u", "Undo this change?", "y", "Undone. Later edits were kept.")
    assert target.read_text() == "- Mine.\n"


async def test_a_long_diff_is_paged_through_in_its_dialog_and_an_edit_outlives_a_change_of_form(learned):
    [item] = learned(PNPM)
    edited = "".join(f"- Use pnpm in package {number}.\n" for number in range(20))
    decide.replace_content(item.id, review(item.id).approve, edited.encode())
    async with control_center((80, 24)) as person:
        await person.do("2", "Evidence", "a", "there is more")
        assert "package 19." not in person.dialog()
        await person.do("space", "package 19.", "b", "Files")
        await person.do("escape m", "The lines move as you edited them.", "y", "as a skill.")
    assert edited in review(item.id).content


async def test_reject_snooze_and_search_work_through_the_queue(learned):
    learned(PNPM, LINT, PUSH)
    async with control_center() as person:
        await person.do("2", "1 of 3", "slash l i n t enter", "1 of 1", "r", "Reject it?")
        await person.do("C I enter", "Rejected “Always run the linter", "escape", "1 of 2")
        await person.do("slash p u s h enter", "1 of 1", "s", "how long?", "down enter", "Snoozed for an hour.")
        assert states() == {"Use pnpm, not npm.": "pending", LINT: "rejected", PUSH: "snoozed"}
        await person.do("escape left", "snoozed until", "j", "Reason: CI")


async def test_the_mouse_alone_applies_a_change(learned):
    [item] = learned(PNPM)
    async with control_center() as person:
        await person.click("Review 1 recommendation", DIFF)
        await person.click("Dismissed 0", "Nothing was rejected")
        await person.click("Needs review 1", DIFF)
        await person.click("a Apply", "Apply this change?")
        await person.click("y Apply", "Applied “")
        await person.click("3 Activity", "“Use pnpm, not npm” was applied.")
    assert Path(item.target).exists()


async def test_dropping_evidence_withdraws_what_stood_on_it(learned):
    learned(PNPM)
    wrong = inspect.observations(None, every_project=True)[1]
    async with control_center() as person:
        await person.do("2", "1 of 1")
        await person.do("d", "Which evidence is wrong?", "down enter", "Drop this evidence?", "y", "is withdrawn.")
    left = [one.id for one in inspect.observations(None, every_project=True)]
    assert (len(left), wrong.id in left, inbox()) == (2, False, [])


async def test_a_global_change_gets_a_folder_new_words_and_another_form(learned, history, home):
    for name in ("north", "south"):
        history.correct(folder=history.project(name))
    [item] = learned()
    learn.draft(item.lesson, form="skill", offline=True)
    async with control_center() as person:
        await person.do("2", "Press c to choose one.", "a", "Apply is unavailable. A new global skill needs a folder")
        await person.do("c", "~/.claude/skills", "enter", "New global skills go in ~/.claude/skills.", "w", "Reword it")
        await person.enter("Prefer pnpm.", "in your words.")
        await person.do("", "+ - Prefer pnpm.", "m", "The lines move as you edited them.")
        await person.do("y", "as a line in the instruction file.", "", "global instruction")
        await person.do("a", "Apply this change?", "y", "Applied “")
    assert (home / ".claude/CLAUDE.md").read_text() == "- Prefer pnpm.\n"


async def test_prove_asks_first_and_shows_wins_and_losses(learned, model):
    [item] = learned(PNPM)
    async with control_center() as person:
        await person.do("2 p", "Start measuring?", "n", "Nothing was measured.")
        assert model.prompts() == []
        await person.do("p", "Plan: at most", "y", "The verdict on")
        proof = review(item.id).proofs[0]
        screen = await person.see(f"{proof.wins} wins, {proof.losses} losses")
    assert f"Behaviour: {proof.verdict}." in screen


async def test_a_confirmation_holds_for_the_bytes_shown_and_for_sixty_seconds(learned, monkeypatch):
    [item] = learned(PNPM)
    ahead = [0]
    monkeypatch.setattr(dialogs, "time", lambda: time.time() + ahead[0])
    async with control_center() as person:
        await person.do("2 a", "expires in")
        ahead[0] += 60
        await person.do("y", "The confirmation ran out after 60 seconds.", "a", "expires in")
        ahead[0] += 50
        await person.until(lambda: "expires in 9 s" in person.screen() or "expires in 5 s" in person.screen())
        ahead[0] += 10
        await person.do("", "ran out after 60 seconds.", "a", "expires in")

        shown = review(item.id)
        decide.replace_content(item.id, shown.approve, shown.content.replace("not npm.", "or yarn.").encode())
        await person.pilot.pause(1)
        assert "yarn" not in person.screen()
        await person.do("y", "Nothing was written.", "", "+ - Use pnpm, or yarn.")
    assert not Path(item.target).exists()


async def test_the_confirmation_says_that_an_edit_went_when_its_file_changed(learned, project):
    (project / "CLAUDE.md").write_text("- Be brief.\n")
    [shown] = (review(item.id) for item in learned(PUSH))
    decide.replace_content(shown.id, shown.approve, shown.content.replace("Be brief", "And mine").encode())
    (project / "CLAUDE.md").write_text("- Be thorough.\n")
    async with control_center() as person:
        await person.do("2 a", "Apply this change?")
        assert "Your edit is no longer in this draft" in person.dialog()
        assert "And mine" not in person.dialog()


async def test_a_wide_project_name_leaves_room_for_the_rule(learned, history):
    history.correct(folder=history.project("商店のプロジェクトの長い名前です"))
    learned()
    async with control_center((120, 24)) as person:
        await person.do("2", "▌Use pnpm, not npm.")


async def test_a_refresh_moves_neither_the_selection_nor_the_scroll(learned, history):
    _, second = learned(PNPM, LINT)
    async with control_center((80, 24)) as person:
        await person.do("2", "1 of 2", "down", f"untested · {second.id}", "", "Evidence")
        await person.do("space space space space", "Untested.")
        page = person.app.section.page
        place = page.scroll_y
        history.correct(PUSH, times=5)
        learned()
        await person.see("3 of 3")
        assert (f"▌{second.title}" in person.screen(), page.scroll_y, place > 0) == (True, place, True)

        decide.reject(second.id)
        screen = await person.see("Dismissed 1")
        assert f"▌{second.title}" in screen
        assert (len(person.app.screen_stack), person.app.controller.notice.display) == (1, False)


async def test_an_unavailable_action_says_why(learned, monkeypatch):
    learned(PNPM)
    switches.set_emergency_stop(engaged=True)
    async with control_center() as person:
        await person.do("2 a", "! Apply is unavailable. Emergency Stop is on.")
        await person.do("p", "! Prove is unavailable. No coding agent is on PATH and no model is chosen")
        switches.set_emergency_stop(engaged=False)
        await person.do("", "It passes every check", "a", "Apply this change?")
    monkeypatch.setenv("CLAUDECODE", "1")
    async with control_center() as person:
        await person.do("", "this is an agent's shell", "2 a", "! Apply is unavailable. Only you can apply a change")


async def test_hostile_text_stays_text_here_and_in_the_cli(learned, history, cli):
    markup = "[bold red]pnpm[/] [@click=app.quit]x[/] $accent"
    project = history.project("[red]shop")
    body = "# Notes\n\n- Keep\u200b it\u202e short\x1b[31m\u00a0now.\n"
    write_skill(project / ".claude/skills", "learned-installing-packages", "Use when installing packages.", body)
    history.correct(f"No, use {markup}, not npm.", folder=project)
    [item] = learned()
    item = learn.draft(item.lesson, rule=f"Use {markup}, not npm.", offline=True)
    async with control_center() as person:
        screens = [await person.do("2", "Verdict"), await person.do("a", "Apply this change?")]
        for screen in screens:
            assert f"+ - Use {markup}, not npm." in screen
            assert r"Keep\u200b it\u202e short\x1b[31m\xa0now." in screen
            assert "[red]shop/" in screen
        screens.append(await person.do("escape d", "Which evidence"))
        screens.append(await person.do("escape r", "Reject it?"))
        screens.append(await person.do("[ / ] enter", "Rejected “Use [bold red]pnpm[/]"))
        screens.append(await person.do("left", "Reason: [/]"))
        screens.append(await person.do("3", f"“Use {markup}, not npm” was rejected."))
    printed = cli.text("review", item.id)
    assert markup in printed
    assert r"Keep\u200b it\u202e short\x1b[31m\xa0now." in printed
    assert not set("".join([*screens, printed])) & set("\x1b\u202e\u200b")


async def test_a_folders_name_stays_text_on_every_screen_and_in_every_listing(learned, history, cli, monkeypatch):
    project, spelled = history.project("[b]\x1b[2J\u202e"), r"[b]\x1b[2J\u202e"
    history.correct(folder=project)
    [item] = learned()
    monkeypatch.chdir(project)
    async with control_center() as person:
        screens = [await person.do("2", "Verdict"), await person.do("a", "Apply this change?")]
        screens.append(await person.do("y", "Applied “", "4", "Granted", "down", "Whether to learn"))
    screens += [cli.text("review", item.id), cli.text("inbox", "--all"), cli.text("undo", item.id)]
    assert [spelled in screen for screen in screens] == [True] * 6
    for command in ("status", "activity", "outcomes", "catalog", "health", "inspect observations --all"):
        screens.append(cli.text(*command.split()))
    assert not set("".join(screens)) & set("\x1b\u202e")


async def test_a_confirmation_says_when_part_of_the_change_is_out_of_sight(learned):
    learned(PNPM)
    async with control_center((80, 10)) as person:
        assert DIFF not in await person.do("2 a", "↓ there is more")
        await person.do("end", DIFF)
        await person.until(lambda: "there is more" not in person.screen())
