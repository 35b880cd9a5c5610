"""`doctor --fix` queues repairs, which are applied and undone like any other recommendation."""

import json

import pytest

from tests.doctor.odd_skills import ODD_SKILLS, put, skill
from tests.support.product import snapshot


def test_a_repair_waits_for_approval_cures_the_finding_and_is_undone_exactly(cli, project):
    path = put(project / ".claude/skills", "notes", skill("notes", "Fix issue #12 now"))
    before = snapshot(project)

    checkup = cli("doctor", "--fix", cwd=project)

    assert [(one["code"], one["path"]) for one in checkup["findings"]] == [("DESCRIPTION_CUT", str(path))]
    [queued] = checkup["recommendations"]
    assert snapshot(project) == before

    cli.apply(queued)
    assert path.read_text() == skill("notes", '"Fix issue #12 now"')
    assert cli("doctor", cwd=project)["findings"] == []

    cli("undo", queued["id"])
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("folder", "repaired"),
    [
        ("bom", skill("bom")),
        ("blank-line", skill("blank-line")),
        ("crlf-colon", skill("crlf-colon", '"Use when: x"').replace("\n", "\r\n")),
        ("inner-quotes", skill("inner-quotes", r'"say \"b\" now"')),
        ("hints", skill("hints", more='argument-hint: "[a] [b]"\n')),
        ("no-name", "---\nname: no-name\ndescription: Use it.\n---\nBody\n"),
        ("slash", skill("slash")),
    ],
)
def test_a_slip_with_one_right_correction_is_repaired_and_nothing_else_changes(cli, home, folder, repaired):
    path = put(home / ".agents/skills", folder, ODD_SKILLS[folder])

    [queued] = cli("doctor", "--fix")["recommendations"]
    cli.apply(queued)

    assert path.read_bytes() == repaired.encode()


def test_every_promised_repair_is_queued_and_cures_its_finding(cli, project):
    for folder, content in ODD_SKILLS.items():
        put(project / ".claude/skills", folder, content)

    before = cli("doctor", "--fix", cwd=project)
    for queued in before["recommendations"]:
        cli.apply(queued)
    after = cli("doctor", cwd=project)

    promised = {one["path"] for one in before["findings"] if one["fixable"]}
    assert len(promised) > 20
    assert ({one["target"] for one in before["recommendations"]}, before["not_fixed"]) == (promised, [])
    assert [one for one in after["findings"] if one["path"] in promised] == []


def test_a_description_that_holds_the_whole_former_file_is_put_back(cli, home):
    former = json.dumps(skill("notes", "Take notes."))
    path = put(home / ".claude/skills", "notes", skill("notes", former))

    checkup = cli("doctor", "--fix")
    cli.apply(checkup["recommendations"][0])

    assert [one["code"] for one in checkup["findings"]] == ["DESCRIPTION_OVERWRITTEN"]
    assert path.read_text() == skill("notes", '"Take notes."')


def test_a_link_is_offered_only_for_a_host_that_is_asked_for_and_undo_removes_it(cli, install, project):
    install("claude", "codex")
    path = put(project / ".claude/skills", "notes")
    before = snapshot(project)
    assert cli("doctor", "--fix", cwd=project)["recommendations"] == []

    [queued] = cli("doctor", "--fix", "--host", "codex", cwd=project)["recommendations"]
    cli.apply(queued)
    assert (project / ".agents/skills/notes/SKILL.md").resolve() == path
    assert cli("doctor", cwd=project)["findings"] == []

    cli("undo", queued["id"])
    assert snapshot(project) == before


def test_a_repair_is_queued_once_and_not_again_after_a_rejection(cli, home):
    put(home / ".claude/skills", "hash", ODD_SKILLS["hash"])

    first, second = (cli("doctor", "--fix")["recommendations"] for _ in range(2))
    assert [one["id"] for one in cli("inbox")] == [first[0]["id"]] == [second[0]["id"]]

    cli("reject", first[0]["id"])
    assert "turned this repair down" in cli.text("doctor", "--fix")
    assert cli("inbox") == []


def test_a_repair_never_overwrites_a_later_edit(cli, home):
    path = put(home / ".claude/skills", "hash", ODD_SKILLS["hash"])
    approval = cli.approval(cli("doctor", "--fix")["recommendations"][0])
    path.write_text(skill("hash", "My own words."))

    assert cli.run(*approval).returncode != 0
    assert path.read_text() == skill("hash", "My own words.")


def test_a_skill_in_dotfiles_is_repaired_once_its_folder_is_allowed(cli, home):
    path = put(home / "dotfiles", "hash", ODD_SKILLS["hash"])
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/hash").symlink_to(path.parent)

    [unfixed] = cli("doctor", "--fix")["not_fixed"]
    assert "allowlist add" in unfixed["reason"]

    cli("allowlist", "add", home / "dotfiles", "--confirm", "UPDATE ALLOWLIST")
    cli.apply(cli("doctor", "--fix")["recommendations"][0])
    assert path.read_text() == skill("hash", '"Fix issue #12 now"')


@pytest.mark.shared
def test_third_party_skills_are_repaired_and_restored(cli, install, project, shared):
    install()
    for path in sorted(shared.glob("real/skills/*/*/SKILL.md")):
        if not (project / ".claude/skills" / path.parent.name).exists():
            put(project / ".claude/skills", path.parent.name, path.read_bytes())
    before = snapshot(project)

    checkup = cli("doctor", "--fix", cwd=project)
    for queued in checkup["recommendations"]:
        cli.apply(queued)

    assert (len(checkup["recommendations"]), checkup["not_fixed"]) == (8, [])
    assert not any(one["fixable"] for one in cli("doctor", cwd=project)["findings"])
    for queued in checkup["recommendations"]:
        cli("undo", queued["id"])
    assert snapshot(project) == before
