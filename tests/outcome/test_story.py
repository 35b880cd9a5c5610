from pathlib import Path

from tests.outcome.conftest import SKILL


def test_a_skill_that_does_not_load_is_repaired_and_then_helps(cli, days):
    days.corrected()
    [first] = cli.learn_as_skills()
    assert cli("review", first["id"])["cause_code"] == "missing"
    cli.apply(first)
    skill = Path(first["target"])
    learned = skill.read_bytes()
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["before"]["with_friction"], outcome["left_out"]) == ("too-early", 0, 3)

    days.corrected(4)
    [outcome] = cli("outcomes")
    assert (outcome["verdict"], outcome["loaded"]) == ("not-helping", 0)
    assert (outcome["after"]["with_friction"], outcome["after"]["opportunities"]) == (4, 4)
    assert skill.read_bytes() == learned
    repair = cli("review", outcome["queued"])
    assert (repair["kind"], repair["cause_code"], repair["target"]) == ("repair", "not-loaded", str(skill))
    changed = [line[1:] for line in repair["diff"].splitlines()[2:] if line[0] in "+-"]
    assert [line.split(":")[0] for line in changed] == ["description", "description"]
    assert "as a dependency" in changed[1]
    cli.apply(repair)
    assert cli("outcomes")[0]["verdict"] == "too-early"

    days.clean(8, skill=SKILL)
    latest, earlier = cli("outcomes")
    assert (latest["id"], latest["verdict"], latest["loaded"]) == (repair["id"], "helped", 8)
    assert latest["after"] == {"opportunities": 8, "with_friction": 0, "rate": 0, "interval": [0, 0.369]}
    assert (earlier["verdict"], earlier["repaired_by"]) == ("helped", repair["id"])
    assert cli.learn() == []
    assert "Observational" in cli.text("outcomes")
