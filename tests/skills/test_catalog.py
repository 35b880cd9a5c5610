import os

import pytest

from self_evolve.library.catalog import Skill, skills_under
from self_evolve.skills.roots import Root
from self_evolve.skills.scan import Scan


@pytest.fixture
def claude(home):
    return Root(home / ".claude/skills", "global", "claude")


@pytest.fixture
def codex(home):
    return Root(home / ".agents/skills", "global", "codex", nested=True)


def scan(roots, allowed):
    return skills_under(roots, allowed, Scan())


def write_skill(folder):
    folder.mkdir(parents=True)
    path = folder / "SKILL.md"
    path.write_text(f"---\nname: {folder.name}\ndescription: Does it.\n---\nBody\n")
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def reasons(*roots):
    return {skill.name: skill.not_a_target for skill in scan(roots, [])}


def test_missing_roots_are_empty_and_are_not_created(claude, codex, home):
    assert scan([claude, codex], []) == []
    assert not list(home.iterdir())


def test_a_link_into_another_root_is_the_same_skill(claude, codex):
    real = write_skill(codex.path / "deploy")
    link(claude.path / "deploy", real.parent)
    listed_at = (claude.path / "deploy/SKILL.md", real)
    assert scan([claude, codex], []) == [
        Skill("deploy", "Does it.", real, "global", ("claude", "codex"), listed_at, "Body\n", "", None)
    ]


@pytest.mark.parametrize("linked", ["", "skills", "skills/deploy", "skills/deploy/SKILL.md"])
def test_a_link_into_dotfiles_is_a_target_only_once_allowed(linked, claude, home):
    real = write_skill(home / "dotfiles/skills/deploy")
    link(home / ".claude" / linked, home / "dotfiles" / linked)
    [skill] = scan([claude], [home / "dot"])
    assert (skill.path, skill.link_root) == (real, home / "dotfiles/skills")
    assert "unapproved link" in skill.not_a_target
    [skill] = scan([claude], [skill.link_root])
    assert (skill.not_a_target, skill.link_root) == ("", None)


def test_the_whole_home_is_never_suggested_for_the_allowlist(claude, home):
    link(claude.path / "deploy", write_skill(home / "deploy").parent)
    assert scan([claude], [])[0].link_root == home / "deploy"


def test_a_linked_home_needs_no_approval(claude, home, tmp_path, monkeypatch):
    write_skill(claude.path / "deploy")
    link(tmp_path / "alias", home)
    monkeypatch.setenv("HOME", str(tmp_path / "alias"))
    assert reasons(Root(tmp_path / "alias/.claude/skills", "global", "claude")) == {"deploy": ""}


def test_reach_follows_the_real_file(claude, home):
    project = Root(home / "shop/.claude/skills", "project", "claude")
    link(claude.path / "local", write_skill(project.path / "local").parent)
    link(project.path / "mine", write_skill(claude.path / "mine").parent)
    assert [(skill.name, skill.reach) for skill in scan([project, claude], [])] == [
        ("local", "project"),
        ("mine", "global"),
    ]


def test_two_files_with_one_name_are_both_ambiguous(claude, codex):
    first, second = write_skill(codex.path / "deploy"), write_skill(claude.path / "deploy")
    assert [skill.not_a_target for skill in scan([claude, codex], [])] == [
        f"It is an ambiguous duplicate: {other} has the same name." for other in (second, first)
    ]


def test_another_hosts_built_in_is_no_duplicate(claude, codex):
    write_skill(codex.path / ".system/creator")
    write_skill(claude.path / "creator")
    built_in, own = scan([claude, codex], [])
    assert "built-in" in built_in.not_a_target
    assert own.not_a_target == ""


def test_each_skill_that_is_no_target_says_why(codex, home):
    write_skill(codex.path / "group/inner")
    write_skill(codex.path / ".old")
    write_skill(codex.path / "broken").write_text("---\nlist: [\n---\n")
    write_skill(codex.path / "locked").chmod(0o444)
    os.link(write_skill(codex.path / "twinned"), home / "twin")
    os.truncate(write_skill(codex.path / "huge"), 2**31)
    link(codex.path / "cached", write_skill(home / ".claude/plugins/cache/tools/cached").parent)
    (codex.path / "pipe").mkdir()
    os.mkfifo(codex.path / "pipe/SKILL.md")
    assert {name: reason.split(". ")[0] for name, reason in reasons(codex).items()} == {
        "inner": "It is part of a nested collection, which not every host loads.",
        ".old": "It is in a hidden folder, which not every host loads.",
        "broken": "Its frontmatter is malformed",
        "locked": "Its path is unsafe: the file is read-only.",
        "twinned": "Its path is unsafe: the file has other hard links.",
        "huge": "Its path is unsafe: it is larger than 4 MiB.",
        "cached": "It is a built-in or plugin skill, which its host or installer will overwrite.",
        "pipe": "Its path is unsafe: it is not a regular file.",
    }


def test_a_flat_root_hides_deeper_skills(claude):
    write_skill(claude.path / "group/inner")
    assert reasons(claude) == {}


def test_loops_and_dangling_links_hide_nothing(codex):
    real = write_skill(codex.path / "deploy")
    link(codex.path / "deploy/up", codex.path)
    link(codex.path / "deploy/here", real.parent)
    link(codex.path / "self", codex.path / "self")
    link(codex.path / "gone/SKILL.md", codex.path / "absent")
    assert [(skill.listed_at, skill.not_a_target) for skill in scan([codex], [])] == [((real,), "")]
