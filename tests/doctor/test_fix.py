"""`doctor --fix` queues repairs, which are applied and undone like any other recommendation."""

from tests.doctor.odd_skills import put, skill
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
