"""A project that cannot be read is named and skipped, and nothing of it is lost."""

import json
from contextlib import contextmanager

import pytest

from tests.support.product import write_skill

USER = {"fault": ["as_ordinary_user"]}
UV, TABS = "No, use uv, not pip.", "Always indent with tabs, not spaces."


@contextmanager
def barred(folder, mode=0):
    folder.chmod(mode)
    try:
        yield
    finally:
        folder.chmod(0o700)


@pytest.fixture
def other(history):
    folder = history.project("theirs/other")
    write_skill(folder / ".claude/skills", "charts", "Draws charts.")
    for name in (".claude/rules", ".omp/self-evolve/drafts", ".github", ".opencode", ".codex", ".agents"):
        (folder / name).mkdir(parents=True)
    return folder


def titles(items):
    return sorted(item["title"] for item in items)


@pytest.mark.parametrize("part", [".", ".claude", ".omp", ".opencode"])
def test_learn_names_it_and_reads_it_once_it_can(cli, history, other, part):
    history.correct(UV, folder=other)
    history.correct(folder=history.project(remote="https://example.org/shop"))
    with barred(other / part):
        printed = cli.text("learn", **USER)
        assert f"Skipped the project {other}. {other / part} cannot be read: Permission denied." in printed
        assert titles(cli("inbox", **USER)) == ["Use pnpm, not npm."]
    assert titles(cli.learn()) == ["Use pnpm, not npm.", "Use uv, not pip."]


def test_work_goes_on_with_the_others_and_counts_no_fault(cli, history, other):
    cli("work")
    history.say_now(UV, folder=other)
    history.say_now()
    with barred(other / ".claude"):
        worked = cli("work", **USER)
    assert (worked["observations"], worked["stopped_by"], len(worked["skipped_projects"])) == (3, None, 1)
    assert (cli("health")["recent_faults"], cli("work")["observations"], len(cli("inbox"))) == (0, 3, 2)


@pytest.mark.parametrize(("part", "mode"), [("..", 0), (".", 0), (".claude", 0), (".omp", 0)])
def test_what_is_pending_or_applied_there_stays(cli, history, other, part, mode):
    history.correct(TABS, folder=other)
    cli.apply(cli.learn()[0])
    history.correct(UV, folder=other)
    for number in range(3):
        cli("log", "--topic", "small-prs", f"Keep change {number} small.", cwd=other)
    history.correct()
    ids = {item["title"]: item["id"] for item in cli.learn()}
    before = cli("inbox", "--all")
    with barred((other / part).resolve(), mode):
        assert len(cli("learn", **USER)["skipped_projects"]) == 1
        blockers = {title: cli("review", name, **USER)["blockers"] for title, name in ids.items()}
        [outcome] = cli("outcomes", **USER)
        assert (blockers["Use pnpm, not npm."], outcome["overwritten"]) == ([], False)
        if part != ".omp":
            assert "UNREADABLE" in [one["code"] for one in blockers["Use uv, not pip."]]
            assert "cannot be read" in outcome["advice"]
        for command in ("doctor", "off", "on"):
            cli(command, **USER)
        assert cli("inbox", "--all", **USER) == before
    cli.learn()
    assert cli("inbox", "--all") == before


@pytest.mark.parametrize("part", [".claude/rules", ".claude/skills", ".omp/self-evolve/drafts", ".git"])
def test_a_folder_further_in_costs_only_itself(cli, history, other, part):
    history.correct(UV, folder=other)
    with barred(other / part):
        [found] = cli("learn", **USER)["recommendations"]
        assert "uv" in cli("review", found["id"], **USER)["content"]


def test_doctor_names_each_folder_and_checks_the_rest(cli, home, other):
    write_skill(home / ".claude/skills", "reports", "Writes reports.")

    def check(*paths, **options):
        found = json.loads(cli.run("doctor", "--json", *paths, **options, **USER).stdout)
        named = [one["path"] for one in found["findings"] if one["code"] == "UNREADABLE"]
        return [skill["name"] for skill in found["skills"]], sorted(named)

    with barred(other / ".claude"), barred(other / ".github"), barred(other / ".opencode"), barred(other / ".codex"):
        assert check(cwd=other) == (
            ["reports"],
            [str(other / f".{x}") for x in ("claude", "codex", "github", "opencode")],
        )
    with barred(other / ".claude"):
        assert check(other, home / ".claude/skills") == (["reports"], [str(other / ".claude")])
