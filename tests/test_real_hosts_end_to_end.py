import json
import subprocess

SKILL = "learned-installing-packages"


def test_one_correction_in_three_real_hosts_becomes_a_skill_that_all_four_list(cli, real_hosts, home):
    project = home / "shop"
    project.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    said = {"claude": "No, use pnpm, not npm.", "codex": "We use pnpm here.", "opencode": "Don't use npm, use pnpm."}
    for host, correction in said.items():
        real_hosts[host].chat(project, ["Add a date picker", correction])
    [recommendation] = cli.learn_as_skills()
    evidence = cli("review", recommendation["id"])["evidence"]
    assert {found["host"]: found["excerpt"] for found in evidence} == said
    assert SKILL not in real_hosts["claude"].listed_skills(project)
    cli.apply(recommendation)
    assert [host for host in (*said, "copilot") if SKILL not in real_hosts[host].listed_skills(project)] == []


def test_a_real_host_serves_as_the_model_for_learn(cli, real_hosts, history):
    history.write("Add a form", "¿no íbamos con pnpm?")
    finding = {"kind": "correction", "turns": [2], "rule": "Use pnpm."}
    real_hosts["claude"].model.reply_with(json.dumps({"findings": [finding]}))
    cli("model", "claude")
    assert cli("learn")["llm_calls"] == 1
    assert [lesson["title"] for lesson in cli("inspect", "eligibility")] == ["Use pnpm."]
    assert cli("sync", "--since", "all")["turns"] == 0
