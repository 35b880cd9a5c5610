"""The guard file, as people save and edit it."""

import pytest

from self_evolve.errors import Problem
from self_evolve.guards.file import entries_in, with_guard, without_guard
from self_evolve.guards.rules import Guard

OLD = Guard(command="gh pr create", unless=("--draft",), say="Café ☕")
NEW = Guard(path="generated/**", say='Say "no" \\ # {}', always=True)
BY_HAND = '# Ours\n[drafts]\ncommand = "gh pr create"\nunless = "--draft"\nalways = false\nsay = "Café ☕"'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_guard_comes_and_goes_and_every_other_byte_stays(encoding, newline):
    original = BY_HAND.replace("\n", newline).encode(encoding)
    added = with_guard(original, NEW)
    assert entries_in(added).guards == {"generated": NEW, "drafts": OLD}
    assert added.decode(encoding).count(newline) == added.decode(encoding).count("\n")
    assert without_guard(added, NEW) == original
    assert entries_in(without_guard(added, OLD)).guards == {"generated": NEW}


def test_a_new_message_replaces_the_old_and_the_last_guard_takes_the_file_along():
    reworded = Guard(command="gh  pr create", unless=("--draft",), say="Other.")
    data = with_guard(with_guard(None, OLD), reworded)
    assert entries_in(data).guards == {"gh-pr-create": reworded}
    assert [*entries_in(with_guard(data, Guard(command="gh pr create", say="No."))).guards][1] == "gh-pr-create-2"
    assert without_guard(data, reworded) is None


def test_a_bad_entry_is_named_and_a_broken_file_says_where():
    found = entries_in(with_guard(b'typo = { comand = "ls", say = "No." }\nnumber = 1\n', NEW))
    assert ([*found.guards], [*found.faults]) == (["generated"], ["typo", "number"])
    assert "comand" in found.faults["typo"]
    with pytest.raises(Problem, match="line 2"):
        entries_in(b"# Ours\n<<<<<<< HEAD\n")
