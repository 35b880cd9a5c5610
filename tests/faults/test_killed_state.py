"""Purges and migrations, killed at every step."""

import pytest

from tests.faults.killing import Killing, rows
from tests.store.test_migrations import released, rows_in  # noqa: F401
from tests.support.product import snapshot

PURGE_ALL = ("purge", "--all", "--confirm", "PURGE ALL SELF-EVOLVE")
REINITIALIZE = ("reinitialize", "--confirm", "REINITIALIZE SELF-EVOLVE")


@pytest.fixture
def evidence(cli, history, project):
    """In the database, an export and a generated draft file."""
    (project / ".omp").mkdir()
    history.correct()
    cli.learn_as_skills()
    cli("export", "all")
    assert len(list(project.glob(".omp/**/SKILL.md"))) == 1


def what_is_left(cli, project):
    """After one more command."""
    status = cli("status")
    in_state = b"pnpm" in cli.stored_bytes()
    files = [path.name for path in project.glob(".omp/self-evolve/drafts/**/*")], len([*cli.state.glob("exports/*")])
    return (
        status["awaiting_decision"],
        rows(cli, "SELECT count(*) FROM observations WHERE excerpt != ''"),
        in_state,
        files,
    )


@pytest.mark.parametrize("command", ["purge project", "consent excerpts off"])
def test_an_erasure_has_not_begun_or_the_next_command_finishes_it(cli, home, project, evidence, command):
    old, new = what_is_left(cli, project), (0, [(0,)], False, ([], 0))
    killing = Killing(cli, home, *command.split(), cwd=project)
    ends = [what_is_left(cli, project) for _ in killing.at_each_step()]
    assert ends == [old] * ends.count(old) + [new] * ends.count(new)
    assert (ends[0], ends[-1]) == (old, new)


def test_after_the_tombstone_the_next_command_finishes_purging_everything(cli, home, project, evidence):
    ends = []
    for _ in Killing(cli, home, *PURGE_ALL).at_each_step():
        ends.append((cli.state / "purged").exists())
        if ends[-1]:
            assert (cli.error("inbox")["code"], cli.stored_bytes()) == ("PURGED", b"")
            assert not list(project.glob(".omp/**/SKILL.md"))
        else:
            assert [one["observations"] for one in cli.learn()] == [3]
    assert (ends[0], ends[-1], ends) == (False, True, sorted(ends))


def test_starting_again_can_be_killed(cli, home, evidence):
    cli(*PURGE_ALL)
    for _ in Killing(cli, home, *REINITIALIZE).at_each_step():
        if (cli.state / "purged").exists():
            cli(*REINITIALIZE)
        assert (cli("work")["observations"], cli("inbox")) == (0, [])


def test_a_first_run_leaves_no_state_or_a_sound_one(cli, home, history):
    history.correct()
    steps = 0
    for _ in Killing(cli, home, "learn").at_each_step():
        steps += 1
        assert [one["observations"] for one in cli.learn()] == [3]
        assert not list(cli.state.glob("state.db.new*"))
    assert steps > 5


def test_released_state_is_migrated_wholly_or_not_at_all(cli, home, released):  # noqa: F811
    def comparable():
        """Without the folders' inodes, which differ in each copy of the home."""
        found = rows_in(cli)
        return found | {"project_marks": [], "projects": [row | {"stamp": ""} for row in found["projects"]]}

    killing = Killing(cli, home, "status")
    migrated, ends = comparable(), []
    for step in killing.at_each_step():
        ends.append(rows(cli, "PRAGMA user_version") != [(1,)])
        assert ends[-1] or rows_in(cli) == released, step
        cli("status")
        assert comparable() == migrated, step
    assert ends.count(False) > 1


def test_merging_an_old_ledger_loses_and_doubles_no_line(cli, home, project):
    cli("log", "--topic", "new", "A new line.", cwd=project)
    old = project / ".oh-my-copilot/self-evolve"
    (old / "drafts/tabs").mkdir(parents=True)
    (old / "log.md").write_text("- 2026-01-02 | old | - | An old line.\n")
    (old / "drafts/tabs/SKILL.md").write_text("---\nname: tabs\ndescription: Use when indenting.\n---\nUse tabs.\n")

    def files():
        return {path: content for path, content in snapshot(project).items() if content is not False}

    killing = Killing(cli, home, "learn")
    after = files()
    assert (after[project / ".omp/self-evolve/log.md"].count(b"line."), old.exists()) == (2, False)
    for step in killing.at_each_step():
        cli("learn")
        assert files() == after, step
