import errno
import os
import stat

import pytest

from self_evolve.apply import files
from self_evolve.errors import Problem
from self_evolve.skills.reading import digest, read

OLD = digest(b"old")


@pytest.fixture
def skill(home):
    path = home.resolve() / "skills/deploy/SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"old")
    return path


def refusal(action, *arguments):
    with pytest.raises(Problem) as raised:
        action(*arguments)
    return raised.value


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_digest_tells_an_empty_file_from_none(skill):
    assert digest(b"").startswith("e3b0c44298fc1c14")
    assert digest(read(skill.with_name("absent"))) == "must-not-exist"


def test_a_replaced_file_keeps_its_mode_and_owner_and_gets_a_new_time(skill):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), skill.stat().st_gid)
    os.chown(skill, *owner)
    skill.chmod(0o640)
    os.utime(skill, (1, 1))
    files.replace(skill, OLD, b"new\r\n")
    status = skill.stat()
    assert (skill.read_bytes(), stat.S_IMODE(status.st_mode)) == (b"new\r\n", 0o640)
    assert (status.st_uid, status.st_gid) == owner
    assert status.st_mtime > 1
    assert names(skill.parent) == ["SKILL.md"]


def test_a_later_edit_is_never_overwritten_or_removed(skill):
    skill.write_bytes(b"mine")
    assert refusal(files.replace, skill, OLD, b"new").code == "TARGET_CHANGED"
    assert refusal(files.replace, skill, "must-not-exist", b"new").code == "TARGET_CHANGED"
    assert refusal(files.remove, skill, OLD).code == "TARGET_CHANGED"
    assert (skill.read_bytes(), names(skill.parent)) == (b"mine", ["SKILL.md"])


def test_a_deleted_file_is_not_brought_back(skill):
    skill.unlink()
    assert refusal(files.replace, skill, OLD, b"new").code == "TARGET_CHANGED"
    assert names(skill.parent) == []


@pytest.mark.parametrize("expected", [OLD, "must-not-exist"])
def test_a_save_made_during_the_write_wins(skill, monkeypatch, expected):
    if expected != OLD:
        skill.unlink()
    monkeypatch.setattr(os, "fsync", lambda _: skill.write_bytes(b"mine"))
    assert refusal(files.replace, skill, expected, b"new").code == "TARGET_CHANGED"
    assert (skill.read_bytes(), names(skill.parent)) == (b"mine", ["SKILL.md"])


def swap_for_link(path):
    path.symlink_to(path.rename(path.with_name("moved")))


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (swap_for_link, "symbolic link"),
        (lambda skill: swap_for_link(skill.parent), "symbolic link"),
        (lambda skill: os.link(skill, skill.with_name("twin")), "hard links"),
        (lambda skill: skill.chmod(0o444), "read-only"),
    ],
)
def test_any_doubt_about_the_path_writes_nothing_and_says_why(skill, tamper, reason):
    tamper(skill)
    for problem in (refusal(files.replace, skill, OLD, b"new"), refusal(files.remove, skill, OLD)):
        assert problem.code == "UNSAFE_PATH"
        assert reason in problem.message
    assert skill.read_bytes() == b"old"


def test_a_pipe_is_refused_without_waiting_on_it(skill):
    skill.unlink()
    os.mkfifo(skill)
    assert "not a regular file" in refusal(files.replace, skill, OLD, b"new").message


def test_a_file_is_not_created_through_a_dangling_link(skill):
    link = skill.with_name("AGENTS.md")
    link.symlink_to("elsewhere")
    assert refusal(files.create, link, b"new").code == "UNSAFE_PATH"
    assert names(skill.parent) == ["AGENTS.md", "SKILL.md"]


def test_an_owner_that_cannot_be_kept_stops_the_write(skill, monkeypatch):
    real = os.fstat
    monkeypatch.setattr(os, "fstat", lambda file: os.stat_result((*real(file)[:4], 4321, *real(file)[5:])))
    monkeypatch.setattr(os, "fchown", failing(errno.EPERM))
    assert refusal(files.replace, skill, OLD, b"new").code == "UNSAFE_PATH"
    assert (skill.read_bytes(), names(skill.parent)) == (b"old", ["SKILL.md"])


def test_a_full_disk_leaves_the_old_file_and_no_litter(skill, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    problem = refusal(files.replace, skill, OLD, b"new")
    assert (problem.code, problem.retryable) == ("WRITE_FAILED", True)
    assert "No space left on device. Nothing was written." in problem.message
    assert (skill.read_bytes(), names(skill.parent)) == (b"old", ["SKILL.md"])


def test_a_read_only_folder_is_respected(skill):
    skill.parent.chmod(0o555)
    assert refusal(files.replace, skill, OLD, b"new").code == "WRITE_FAILED"
    assert refusal(files.make_folders, [skill.parent / "new"]).code == "WRITE_FAILED"


def test_a_new_linked_skill_can_be_taken_back_without_a_trace(home):
    path, link = home / ".agents/skills/new/SKILL.md", home / ".claude/new"
    folders = files.missing_folders(path) + files.missing_folders(link)
    assert folders == [home / ".agents", home / ".agents/skills", path.parent, home / ".claude"]
    files.make_folders(folders)
    files.create(path, b"new")
    files.make_link(link, path.parent)
    assert str(link.readlink()) == "../.agents/skills/new"
    assert ((link / "SKILL.md").read_bytes(), path.stat().st_nlink) == (b"new", 1)

    files.remove_link(link, path.parent)
    files.remove(path, digest(b"new"))
    files.remove_empty_folders(folders)
    assert names(home) == []


def test_folders_and_links_of_others_are_left_alone(skill, home):
    link = home / "deploy"
    link.symlink_to("elsewhere")
    assert refusal(files.make_link, link, skill.parent).code == "TARGET_CHANGED"
    files.remove_link(link, skill.parent)
    files.remove_empty_folders([skill.parent, home / "absent", link])
    assert (str(link.readlink()), skill.read_bytes()) == ("elsewhere", b"old")


def test_folders_are_made_all_or_none(skill, home):
    assert refusal(files.make_folders, [home / "new", skill]).code == "TARGET_CHANGED"
    assert names(home) == ["skills"]


def test_sweeping_after_a_crash_removes_only_our_leftovers(skill):
    os.link(skill, skill.with_name(".self-evolve-0123456789abcdef.tmp"))
    skill.with_name(".self-evolve-notes.tmp").touch()
    files.sweep_temporaries(skill.parent)
    files.sweep_temporaries(skill.parent / "absent")
    files.replace(skill, OLD, b"new")
    assert names(skill.parent) == [".self-evolve-notes.tmp", "SKILL.md"]
