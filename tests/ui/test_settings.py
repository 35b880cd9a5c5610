import pytest

from self_evolve.control import limits
from self_evolve.store.folder import database_path, export_files
from self_evolve.workflows import inspect
from self_evolve.workflows.preferences import current_settings
from self_evolve.workflows.state import open_state
from self_evolve.workflows.status import status
from tests.support.control_center import control_center
from tests.support.product import PNPM

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_the_switches_and_permissions_are_stored(learned, project, monkeypatch):
    learned(PNPM)
    monkeypatch.chdir(project)
    async with control_center() as person:
        await person.do("4", "Granted", "enter", "will ever be read", "y", "Automatic recommendations are Off.")
        assert status().automatic is False
        await person.do("1", "Turn automatic recommendations On", "enter", "Granted", "enter", "Turn On")
        await person.do("y", "Automatic recommendations are On.")

        await person.open_setting("This project", "Exclude this project?")
        await person.do("y", "~/code/shop is excluded.")
        assert status().state == "project-excluded"
        await person.do("enter", "Include this project?", "y", "~/code/shop is included.")

        await person.open_setting("Emergency Stop", "Emergency Stop is on.")
        assert status().emergency_stop
        await person.do("enter", "Lift Emergency Stop?", "y", "is lifted.")

        for label, name in (
            ("Observations", "observations"),
            ("Excerpts", "excerpts"),
            ("Across projects", "cross-repo"),
        ):
            await person.open_setting(label, f"Revoke the {name} permission?")
            await person.do("y", "what it covered is deleted.")
            assert current_settings().revoked == (name,)
            await person.do("enter", f"Grant the {name} permission?", "y", "is granted.")
    now = status()
    assert (now.emergency_stop, all(now.permissions.values()), now.automatic) == (False, True, False)


async def test_values_are_checked_and_stored(home):
    async with control_center() as person:
        await person.do("4", "Granted")
        await person.open_setting("Model", "Choose a model")
        await person.do("enter", "✓ Nothing leaves this machine.")
        await person.open_setting("Folder for skills", "Another…")
        await person.do("end enter", "The full path")
        await person.enter("skills", "That is not a full path.")
        await person.enter("~/skills", "New global skills go in ~/skills.")
        await person.open_setting("Model calls an hour", "esc Cancel")
        await person.enter("-1", "is not a whole number")
        await person.enter("0", "Saved.")
        typed = {"Drafts a day": "7", "Quiet hours": "22-7", "Lessons": "31", "Decisions": "91", "Exports": "25"}
        for label, value in typed.items():
            await person.open_setting(label, "esc Cancel")
            await person.enter(value, "Saved.")
        await person.open_setting("Evidence", "esc Cancel")
        await person.enter("3", "deleted at once")
        await person.do("y", "Saved.")
    stored = current_settings()
    assert (stored.model, stored.creation_root) == ("offline", str(home / "skills"))
    assert (stored.calls_per_hour, stored.drafts_per_day, stored.quiet_hours) == (0, 7, "22:00-07:00")
    assert (stored.evidence_days, stored.lesson_days, stored.decision_days, stored.export_hours) == (3, 31, 91, 25)


async def test_export_purge_and_the_typed_phrases(learned, project, monkeypatch):
    learned(PNPM)
    monkeypatch.chdir(project)
    with open_state() as db:
        for _ in range(limits.FAULTS_TO_TRIP):
            limits.record_fault(db, "The model failed.")
    async with control_center() as person:
        await person.do(
            "", "Go on after faults", "enter", "▌             Go on after faults", "enter", "To confirm, type"
        )
        await person.enter("yes", "That is not the phrase.")
        await person.enter("RESET SELF-EVOLVE BREAKER", "Work goes on.")
        assert not current_settings().breaker_open
        await person.do("enter", "! Go on after faults is unavailable. Nothing is stopped.")

        await person.open_setting("Export…", "Export what?")
        await person.do("enter", "Wrote 5 items")
        assert PNPM in export_files()[0].read_text()
        await person.open_setting("Purge some data…", "Purge what?")
        await person.do("enter", "Purge it?", "y", "Deleted 3 observations and 1 recommendation.")
        assert inspect.observations(None, every_project=True) == []

        await person.open_setting("Purge everything…", "To confirm, type")
        await person.enter("PURGE ALL SELF-EVOLVE", "All data is deleted.")
        assert not database_path().exists()
        await person.open_setting("Reinitialize…", "To confirm, type")
        await person.enter("REINITIALIZE SELF-EVOLVE", "Started afresh.")
    assert status().state == "ready"


async def test_damaged_state_is_explained_and_set_aside(learned):
    learned(PNPM)
    database_path().write_bytes(b"not a database" * 100)
    async with control_center() as person:
        await person.do("", "Damaged.", "2", "The stored data cannot be used.", "3", "Diagnostics")
        await person.do("", "● Damaged", "", "The stored data cannot be used.", "left", "✗ Stored data")
        await person.do("1 enter", "▌Data         Reinitialize", "enter", "To confirm, type")
        await person.enter("REINITIALIZE SELF-EVOLVE", "The old state is kept as")
    assert [path.read_bytes()[:14] for path in database_path().parent.glob("damaged-*.db")] == [b"not a database"]
