"""`doctor` in the first minute, in a team's CI, and on the screen."""

import pytest

from tests.doctor.odd_skills import ODD_SKILLS, put, skill
from tests.support.host_drivers import write
from tests.support.product import snapshot


def test_it_needs_no_model_history_or_state_and_writes_nothing(cli, home):
    assert "No skills of yours were found" in cli.text("doctor", "--strict")
    path = put(home / ".claude/skills", "notes", skill("notes", "Take notes."))
    before = snapshot(home)

    checkup = cli("doctor")

    assert checkup["skills"] == [
        {"name": "notes", "path": str(path), "description": "Take notes.", "reach": "global", "hosts": ["claude"]}
    ]
    assert (checkup["findings"], checkup["passed"]) == ([], True)
    assert snapshot(home) == before


def test_damaged_state_costs_only_the_check_that_needs_history(cli, home):
    put(home / ".claude/skills", "hash", ODD_SKILLS["hash"])
    cli("sync")
    for database in cli.state.glob("*.db"):
        database.write_bytes(b"not a database" * 500)

    checkup = cli("doctor")

    assert [one["code"] for one in checkup["findings"]] == ["DESCRIPTION_CUT"]
    assert checkup["state_problem"]


def test_strict_fails_on_errors_and_warnings_only(cli, project):
    def exit_code(*flags):
        return cli.run("doctor", project, *flags).returncode

    put(project / "skills", "runs", skill("runs", body="!`date`\n"))
    assert exit_code("--strict") == 0

    put(project / "skills", "refers", skill("refers", body="See references/gone.md.\n"))
    assert (exit_code(), exit_code("--strict"), exit_code("--strict", "--json")) == (0, 1, 1)
    assert exit_code("--strict", "--ignore", "dangling_reference") == 0


def test_without_hosts_a_repository_is_judged_for_those_that_read_its_folders(cli, project):
    put(project / ".github/skills", "colon", ODD_SKILLS["colon"])
    (project / "src").mkdir()

    checkup = cli("doctor", cwd=project / "src")

    assert [(one["host"], one["installed"]) for one in checkup["hosts"]] == [("copilot", False)]
    assert [one["code"] for one in checkup["findings"]] == ["REJECTED"]


def test_a_path_leaves_out_the_persons_own_skills(cli, home, project):
    put(home / ".claude/skills", "hash", ODD_SKILLS["hash"])
    put(project / "node_modules/library", "bom", ODD_SKILLS["bom"])
    put(project / ".claude/skills", "plain")

    assert [one["name"] for one in cli("doctor", project)["skills"]] == ["plain"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["nowhere"], "NOT_FOUND"),
        ([__file__], "INVALID_FLAG"),
        (["--host", "vim"], "INVALID_FLAG"),
        (["--ignore", "ALL"], "INVALID_FLAG"),
    ],
)
def test_a_mistyped_argument_is_named(cli, arguments, code):
    error = cli.error("doctor", *arguments)

    assert error["code"] == code
    assert arguments[-1].lower() in error["message"]


def test_the_screen_shows_each_hosts_list_and_three_findings_of_a_kind(cli, install, home, project):
    install("claude", "codex")
    for number in range(5):
        put(home / ".agents/skills", f"s{number}", skill(f"s{number}", f"Close issue #{number} now"))
    put(project / ".claude/skills", "notes", skill("notes", '"Take [red]notes\\e[2J."'))
    write(project / "CLAUDE.md", "a" * 400)

    brief, whole = cli.text("doctor", cwd=project), cli.text("doctor", "--all", "--listing", cwd=project)

    assert "Claude Code  1 skill. About 1,586 tokens, and 100 for instructions." in brief
    assert "Codex        5 skills, names only." in brief
    assert (brief.count("SKILL.md"), whole.count("SKILL.md")) == (3, 5)
    assert "  ~/.agents/skills/s0/SKILL.md\n" in brief
    assert "`--fix` offers to put `description` in quotes." in brief
    assert "notes: Take [red]notes" in whole
    assert "\x1b" not in whole
