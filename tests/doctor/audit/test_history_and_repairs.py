import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from tests.support.host_drivers import write
from tests.support.product import PNPM, snapshot

RELEASE = "## Releasing\n\n" + "".join(
    f"{n}. Do part {n} of the work with care. {'More. ' * 50}\n" for n in range(1, 6)
)
RELEASE += "\n```sh\ncargo publish\n```\n"


@pytest.fixture
def doctor(cli, project):
    return lambda *arguments: cli("doctor", *arguments, cwd=project)


def sessions(history, times, *steps, request="Fix the cart"):
    for _ in range(times):
        history.write(Round(request, steps))


def test_lines_that_lead_to_failures_are_found_with_their_counts_after_sync_alone(cli, doctor, history, project):
    write(project / "CLAUDE.md", "# Shop\n\nAlways prefix commands with `wrap`.\n\nRun `tox lint` and `tox test`.\n")
    failing = Step("wrap cargo check", "error: unrecognized subcommand 'cargo'")
    missing = Step("tox lint", "sh: tox: command not found")
    red = Step("tox test", "FAILED tests/test_cart.py::test_total - AssertionError")
    sessions(history, 4, failing, Step("cargo check"))
    sessions(history, 3, missing, red)
    assert doctor()["findings"] == []
    cli("sync", "--since", "all")
    assert [(one["code"], one["line"], one["message"], one["fixable"]) for one in doctor()["findings"]] == [
        (
            "FAILING_LINE",
            3,
            "`wrap cargo` failed 4 times in 4 sessions (unknown option or script). Then `cargo` worked.",
            True,
        ),
        ("FAILING_LINE", 5, "`tox lint` failed 3 times in 3 sessions (command not found).", False),
    ]
    [drafted] = cli.learn()
    assert [one["id"] for one in doctor("--fix")["recommendations"]] == [drafted["id"]]
    cli.apply(drafted)
    assert [one["line"] for one in doctor()["findings"]] == [5]
    cli("exclude", cwd=project)
    assert doctor()["findings"] == []


def test_a_written_rule_that_is_still_corrected_is_found_with_its_counts(cli, doctor, history, project):
    write(project / "CLAUDE.md", "# Shop\n\n- Use pnpm, not npm.\n")
    history.correct(PNPM, 4)
    cli.learn()
    [found] = doctor()["findings"]
    assert (found["code"], found["line"]) == ("STILL_CORRECTED", 3)
    assert "4 times in 4 sessions" in found["message"]


def test_each_repair_is_a_recommendation_that_is_applied_and_undone_in_any_order(cli, doctor, project, install):
    install("claude")
    lines = ["@docs/gone.md", "", "- Never log card numbers.", "- Run `make lnit`.", "- See `docs/stile.md`."]
    lines += ["- Never log card numbers.", "", "See (@docs/style.md)", ""]
    write(project / "Makefile", "lint:\n")
    write(project / "docs/style.md", "Style")
    write(project / "AGENTS.md", "- Keep prices in whole cents.\n")
    (project / "CLAUDE.md").write_bytes("\ufeff".encode() + "\r\n".join(["# Shop", *lines]).encode())
    before = snapshot(project)
    queued = doctor("--fix")["recommendations"]
    assert (len(queued), snapshot(project)) == (6, before)
    assert [one["id"] for one in doctor("--fix")["recommendations"]] == [one["id"] for one in queued]
    for one in queued:
        cli.apply(one)
    assert doctor()["findings"] == []
    mended = (project / "CLAUDE.md").read_bytes().decode().split("\r\n")
    assert mended[:5] == [
        "\ufeff# Shop",
        "",
        "- Never log card numbers.",
        "- Run `make lint`.",
        "- See `docs/style.md`.",
    ]
    for one in queued[::2] + queued[1::2]:
        cli("undo", one["id"])
    assert snapshot(project) == before


def test_a_rejected_repair_stays_rejected_when_the_rest_of_the_file_changes(cli, doctor, project):
    write(project / "CLAUDE.md", "@docs/gone.md\n")
    cli("reject", doctor("--fix")["recommendations"][0]["id"])
    write(project / "CLAUDE.md", "# Shop\n\n@docs/gone.md\n")
    assert [one["reason"] for one in doctor("--fix")["not_fixed"]] == ["You have turned this repair down before."]


def test_drift_is_repaired_by_a_link_or_by_copying_the_rule(cli, doctor, project):
    write(project / "CLAUDE.md", "- Keep prices in whole cents.\n")
    [link] = doctor("--fix", "--host", "claude,codex")["recommendations"]
    cli.apply(link)
    assert str((project / "AGENTS.md").readlink()) == "CLAUDE.md"
    cli("undo", link["id"])
    write(project / "CLAUDE.md", "- Keep prices in whole cents.\n\n## Anti-patterns\n\n- Commit directly to main.\n")
    write(project / "AGENTS.override.md", "- Be brief.\n")
    for one in doctor("--fix", "--host", "claude,codex")["recommendations"]:
        cli.apply(one)
    assert doctor("--host", "claude,codex")["findings"] == []
    copied = "- Keep prices in whole cents.\n\n## Anti-patterns\n\n- Commit directly to main.\n"
    assert (project / "AGENTS.override.md").read_text() == f"- Be brief.\n{copied}"


def test_a_procedure_that_few_sessions_need_moves_into_a_skill_and_back(cli, doctor, history, project):
    write(project / "CLAUDE.md", f"# Shop\n\n{RELEASE}\n## Style\n\n{'Be brief. ' * 30}\n")
    before = snapshot(project)
    assert [(one["code"], one["line"]) for one in doctor()["findings"]] == [("LONG_PROCEDURE", 3)]
    sessions(history, 19)
    sessions(history, 1, Step("cargo publish --locked"))
    cli("sync", "--since", "all")
    checkup = doctor("--fix")
    assert checkup["findings"][0]["message"].endswith("It came up in 1 of your last 20 sessions.")
    [move] = checkup["recommendations"]
    assert cli("review", move["id"])["token_cost"]["every_session"] < -300
    cli.apply(move)
    assert (project / ".claude/skills/releasing/SKILL.md").read_text().endswith(f"---\n\n{RELEASE}")
    assert "## Releasing\n\nFor this, use the `releasing` skill.\n\n## Style" in (project / "CLAUDE.md").read_text()
    assert doctor()["findings"] == []
    cli("undo", move["id"])
    assert snapshot(project) == before
    sessions(history, 3, request="Release the cart")
    cli("sync", "--since", "all")
    assert doctor()["findings"] == []


def test_ci_gets_an_exit_code_and_annotations_with_no_state_and_no_host(cli, project):
    write(project / "CLAUDE.md", "# Shop\n\nKeep it at 100%.\n")
    assert cli.text("doctor", ".", "--strict", cwd=project).endswith("1 instruction file: nothing is wrong.\n")
    assert [cli.run("doctor", ".", "--max-tokens", most, cwd=project).returncode for most in (6, 7)] == [1, 0]
    write(project / "a,b/AGENTS.md", "\nSee `docs/gone.md`.\n")
    done = cli.run("doctor", "a,b/AGENTS.md", "CLAUDE.md", "--strict", "--format", "github", cwd=project)
    assert (done.returncode, done.stdout) == (
        1,
        "::warning file=a%2Cb/AGENTS.md,line=2,title=Path that is not there (DEAD_PATH)::"
        "`docs/gone.md` does not exist. Correct the path, or remove it.\n",
    )
    assert not cli.state.exists()
    write(project / "README.md", "Shop")
    assert "no host loads it" in cli.error("doctor", "README.md", cwd=project)["message"]


def test_a_models_finding_counts_only_if_its_quotes_are_in_the_files(cli, doctor, model, project):
    write(
        project / "CLAUDE.md", "We have two services.\n\nAPI_TOKEN=k3Jx9qLm2Zp7Rt5w\n\nAll three services use gRPC.\n"
    )
    two, three = {"file": 1, "line": 1, "text": "two services"}, {"file": 1, "line": 4, "text": "All three services"}
    claim = {"kind": "contradiction", "quote": three, "other": two, "reason": "Two is not three.", "fix": "Say three."}
    made_up = [
        {"other": {**two, "text": "ten services"}},
        {"other": None},
        {"kind": "stale", "other": None, "evidence": "x"},
    ]
    model.answer(auditor={"findings": [claim, *({**claim, "quote": two, **one} for one in made_up), "nonsense"]})
    assert (doctor()["findings"], model.prompts()) == ([], [])
    checkup = doctor("--with-model")
    assert [(one["code"], one["line"], one["next_step"]) for one in checkup["findings"]] == [
        ("CONTRADICTION", 5, "Say three.")
    ]
    assert checkup["llm_calls"] == 1
    assert "k3Jx9q" not in model.prompts()[0]
    cli("exclude", cwd=project)
    assert cli.error("doctor", "--with-model", cwd=project)["code"] == "PROJECT_EXCLUDED"
    cli("model", "offline")
    assert cli.error("doctor", "--with-model", cwd=project)["code"] == "MODEL_NEEDED"
