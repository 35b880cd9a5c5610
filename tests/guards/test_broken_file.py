"""A guard that cannot be read stops nothing, so `doctor` and `status` say so."""

import pytest

from tests.support.guards import AMEND, FILE, accept
from tests.support.host_drivers import write

SOUND = 'amend = { command = "git commit --amend", say = "Make a new commit." }\n'


def findings(cli, *arguments, cwd):
    return [(one["code"], one["path"], one["line"]) for one in cli("doctor", *arguments, cwd=cwd)["findings"]]


@pytest.mark.parametrize(
    ("added", "line", "said"),
    [
        ("<<<<<<< HEAD\n", 2, "none of its guards is in force"),
        ('typo = { comand = "ls", say = "No." }\n', 2, "`typo`"),
        ('\n[chain]\ncommand = "ls; pwd"\nsay = "No."\n', 3, "not one plain command"),
        ("#" * 2**20, None, "1 MiB"),
    ],
    ids=["conflict", "unknown-field", "invalid", "long"],
)
def test_with_no_state_doctor_fails_on_it_and_status_names_it(cli, project, added, line, said):
    write(project / FILE, SOUND + added)
    (project / "src").mkdir()
    for arguments, folder in ((["."], project), ([], project / "src")):
        assert findings(cli, *arguments, cwd=folder) == [("GUARD_FILE_BROKEN", str(project / FILE), line)]
    done = cli.run("doctor", ".", "--strict", cwd=project)
    assert (done.returncode, said in " ".join(done.stdout.split())) == (1, True)
    [note] = cli("status", cwd=project / "src")["notes"]
    assert (FILE in note, note.endswith("self-evolve doctor"), cli.state.exists()) == (True, True, False)


@pytest.mark.parametrize("make", [lambda path: path.mkdir(), lambda path: path.symlink_to("gone.toml")])
def test_what_is_no_file_is_named_too(cli, project, make):
    (project / FILE).parent.mkdir()
    make(project / FILE)
    assert findings(cli, cwd=project) == [("GUARD_FILE_BROKEN", str(project / FILE), None)]


def test_an_accepted_guard_is_noted_only_while_its_file_is_broken(cli, project):
    accept(cli, project, *AMEND)
    assert (findings(cli, cwd=project), cli("status", cwd=project)["notes"]) == ([], [])
    write(project / FILE, "<<<<<<< HEAD\n")
    assert FILE in cli.text("status", cwd=project)


def test_a_linked_worktree_is_told_of_the_main_ones_file(cli, project, home):
    write(project / FILE, "<<<<<<< HEAD\n")
    write(home / "linked/.git", f"gitdir: {project}/.git/worktrees/linked\n")
    assert findings(cli, cwd=home / "linked") == [("GUARD_FILE_BROKEN", str(project / FILE), 1)]
    assert findings(cli, ".", cwd=home / "linked") == []
