import json
import random
import shlex
from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Round
from tests.support import simulation
from tests.support.host_drivers import write
from tests.support.product import write_skill
from tests.support.simulation import BETTER, DESCRIPTION, NO_OP, THIEF

ROUTING = "## Workflow Routing\n\n| Trigger | Workflow |\n|---|---|\n| print | print.md |\n"
BODY = f"# Reports\n\nSee references/setup.md.\n\n{ROUTING}\n## Notes\n\nBe brief.\n"


@pytest.fixture
def skill(project, monkeypatch):
    for name, description in simulation.SIBLINGS.items():
        write_skill(project / ".claude/skills", name, description)
    (project / "evals.json").write_text(json.dumps(simulation.cases(40, random.Random(1))))
    monkeypatch.chdir(project)
    return write_skill(project / ".claude/skills", "reports", DESCRIPTION, BODY)


@pytest.fixture
def improve(cli, skill, model):
    """Piped, as a script would run it. Gives the result with the exit code and stderr added."""

    def run(*flags, command="improve", eval_set=True):
        given = ["--eval-set", "evals.json"] * eval_set
        done = cli.run(*command.split(), "--skill", "reports", *given, *flags)
        assert "Traceback" not in done.stderr, done.stderr
        return {**json.loads(done.stdout), "exit": done.returncode, "stderr": done.stderr}

    return run


def proposing(*descriptions, confidence=0.9):
    return {"candidates": [{"description": text, "confidence": confidence} for text in descriptions]}


def editing(*edits):
    return {"candidates": [{"edits": [{"file": file, "find": find, "replace": text} for file, find, text in edits]}]}


def test_yes_deploys_a_proven_winner_and_rollback_restores_the_bytes(cli, improve, skill, model):
    before = skill.read_bytes()
    result = improve("--yes")
    assert (result["exit"], result["deployed"], result["verdict"], result["after"]) == (0, True, "proven", 1)
    assert result["net_change"] == pytest.approx(result["new_passes"] / 30, abs=0.001)
    assert result["proof"]["origins"] == {"eval-set": 30}
    assert result["llm_calls"] == len(model.calls()) <= result["plan"]["most_calls"]
    assert (result["validation_mode"], bool(result["validation_fallback_reason"])) == ("llm_judge", True)
    assert result["stderr"].startswith("Plan: at most ")
    assert (" tokens and " in result["stderr"], result["plan"]["tokens"] > 0, result["plan"]["seconds"] > 0) == (
        True,
    ) * 3
    run = {one["request"] for batch in model.inputs("router") for one in batch["requests"]}
    assert {case["query"] for case in json.loads((skill.parents[3] / "evals.json").read_text())} <= run
    assert skill.read_bytes() == before.replace(DESCRIPTION.encode(), BETTER.encode())
    assert {"created", "validated", "applied"} <= {entry["action"] for entry in cli("activity", 100)}
    assert improve("--dry-run", command="evolve rollback", eval_set=False)["rolledBack"] is False
    undone = improve(command="evolve rollback", eval_set=False)
    assert (undone["rolledBack"], undone["restoredDescription"], skill.read_bytes()) == (True, DESCRIPTION, before)
    assert improve(command="evolve rollback", eval_set=False)["exit"] == 1


@pytest.mark.parametrize(("flags", "code"), [(["--dry-run"], 0), (["--dry-run", "--yes"], 0), ([], 1)])
def test_without_a_decision_the_winner_waits_in_the_inbox_unchanged(cli, improve, skill, flags, code):
    result = improve(*flags, command="evolve")
    assert (result["exit"], result["deployed"], BETTER in skill.read_text()) == (code, False, False)
    assert result["gate"]["after"] == 1
    shown = cli(*shlex.split(result["next_command"])[1:])
    assert (shown["verdict"], cli.learn()[0]["id"]) == ("proven", shown["id"])
    assert "Paired exact test" in cli.text("review")
    cli.apply(shown)
    assert skill.read_text() == shown["content"]


def test_a_result_is_withdrawn_once_the_skill_has_been_edited(cli, improve, skill):
    approval = cli.approval({"id": improve("--dry-run")["proposal_id"]})
    skill.write_text(mine := skill.read_text() + "Mine.\n")
    assert cli.error(*approval)["code"] == "TARGET_CHANGED"
    assert (skill.read_text(), cli("inbox")) == (mine, [])


def test_the_proposer_never_sees_a_sealed_case_and_the_writer_never_a_candidate(improve, model):
    improve("--dry-run")
    sealed = {one["request"] for one in model.inputs("router")[-1]["requests"]}
    assert len(sealed) == 30
    assert not any(query in prompt for query in sealed for prompt in model.prompts("description_proposer"))
    assert model.calls().index("trigger_cases cheap") < model.calls().index("description_proposer cheap")


def test_a_later_run_seals_no_used_case_and_reuses_cached_trials(improve, model):
    improve("--dry-run")
    first = {one["request"] for batch in model.inputs("router") for one in batch["requests"]}
    model.answer(description_proposer=proposing(BETTER + " Really."))
    assert improve("--dry-run")["proof"]["origins"] == {"synthetic": 40}
    assert first.isdisjoint(one["request"] for one in model.inputs("router")[-1]["requests"])


def test_a_run_that_fails_midway_is_resumed_with_its_sealed_cases_and_no_call_paid_twice(cli, improve, model):
    model.answer(router=[None] * 12 + ["fail"])
    assert improve("--dry-run")["error"]["code"] == "MODEL_FAILED"
    paid = model.prompts()[1:-1]
    result = improve("--dry-run")
    assert (result["verdict"], result["proof"]["origins"]) == ("proven", {"eval-set": 30})
    assert (result["proof"]["error_rate"], set(paid) & set(model.prompts()[len(paid) + 2 :])) == (0.05, set())
    assert json.loads(Path(cli("export", "all")["path"]).read_text())["unfinished_calls"] == []


def test_the_same_finalist_is_not_tested_twice(improve):
    first, second = improve("--dry-run"), improve("--yes")
    assert (second["proposal_id"], second["deployed"]) == (first["proposal_id"], True)
    assert second["llm_calls"] < first["llm_calls"]


def test_checks_that_are_asked_for_still_run_on_a_finalist_that_was_tested_before(improve, model):
    improve("--dry-run")
    model.answer(reviewer={"verdict": "reject", "reason": "No."})
    assert improve("--yes", "--review")["deployed"] is False


def test_trying_the_same_bytes_again_after_a_rejection_halves_the_error_rate(cli, improve):
    cli("reject", improve("--dry-run")["proposal_id"])
    assert improve("--dry-run")["proof"]["error_rate"] == 0.025


def test_without_its_siblings_requests_nothing_is_proven_and_a_sealed_case_is_never_one(improve, model, project):
    ours = json.loads((project / "evals.json").read_text())
    copied = [{"skill": name, "query": case["query"]} for name in simulation.SIBLINGS for case in ours]
    model.answer(trigger_cases={"cases": simulation.cases(30, random.Random(2)), "sibling_cases": copied})
    result = improve("--yes")
    assert (result["verdict"], "Too few of its siblings' requests" in result["reason"]) == ("unproven", True)


def test_a_bad_answer_in_a_later_iteration_keeps_the_best_so_far(improve, model):
    model.answer(description_proposer=[proposing(THIEF), "Sorry.", "Sorry."])
    assert improve("--dry-run")["verdict"] == "harmful"


def test_another_projects_skill_of_the_same_name_gives_no_case(cli, improve, history):
    history.write(Round("summarise the zebra merger", skill="reports"), folder=history.project("other"))
    cli("sync")
    assert improve("--offline", command="eval generate", eval_set=False)["error"]["code"] == "MISSING_DATA"


def test_a_change_that_does_nothing_is_dropped_and_the_rates_are_still_reported(improve, model):
    model.answer(description_proposer=proposing(NO_OP))
    result = improve("--yes", "--max-iterations", "2")
    assert (result["exit"], result["verdict"], result["proposal_id"]) == (1, "untested", None)
    assert 0 < result["before"] == result["after"] < 1
    assert (
        model.inputs("description_proposer")[1]["earlier_tries"][0]["result"] == "It does no better than the original."
    )
    assert len(model.prompts("description_proposer")) == 2


def test_a_description_that_steals_a_siblings_requests_is_harmful_and_stays_so(cli, improve, model, skill):
    model.answer(description_proposer=proposing(THIEF))
    result = improve("--yes")
    assert (result["verdict"], result["deployed"], THIEF in skill.read_text()) == ("harmful", False, False)
    assert result["proof"]["regressed"][0].startswith("decks ")
    model.answer(trigger_cases={"cases": simulation.cases(48, random.Random(2))})
    assert cli("prove", result["proposal_id"])["verdict"] == "harmful"


def test_prove_runs_the_authors_unused_cases_and_adds_none(cli, improve, skill):
    finalist = improve("--dry-run")["proposal_id"]
    (skill.parent / "evals.json").write_text(json.dumps(simulation.cases(45, random.Random(3))))
    [proof] = cli("prove", finalist)["proofs"]
    assert (proof["verdict"], proof["origins"], proof["error_rate"]) == ("proven", {"eval-set": 45}, 0.025)


def test_with_pareto_the_candidate_that_steals_nothing_wins(improve, model):
    model.answer(description_proposer=proposing(THIEF, BETTER))
    result = improve("--dry-run", "--verbose")
    assert ([one["on_front"] for one in result["candidates"]], result["verdict"]) == ([False, True], "proven")
    assert "Candidate 2: It passes 100%" in result["stderr"]


def test_pareto_false_keeps_one_candidate(improve, model):
    improve("--dry-run", "--pareto", "false")
    improve("--dry-run", "--candidates", "4")
    assert [given["count"] for given in model.inputs("description_proposer")] == [1, 4]


@pytest.mark.parametrize(("flags", "winner"), [([], BETTER + " A longer one."), (["--token-efficiency"], BETTER)])
def test_token_efficiency_prefers_the_shorter_of_equals(improve, model, flags, winner):
    model.answer(description_proposer=proposing(BETTER + " A longer one.", BETTER))
    assert improve("--dry-run", "--verbose", *flags)["proposal"]["proposed_description"] == winner


@pytest.mark.parametrize(
    "description", ["handouts " * 120, "Short handouts.", BETTER + " <b>Now</b>", BETTER + " Use for everything."]
)
def test_a_candidate_that_fails_a_static_check_costs_no_trial(improve, model, description):
    model.answer(description_proposer=proposing(description))
    assert improve("--dry-run", "--max-iterations", "1")["proposal_id"] is None
    assert model.calls()[-1] == "description_proposer cheap"


@pytest.mark.parametrize(
    ("flags", "proposer", "judge", "gate"),
    [
        ("", "cheap", "cheap", "gate"),
        ("--full-model", "strong", "strong", "strong"),
        ("--no-cheap-loop --gate-model sonnet --gate-effort max", "strong", "strong", "gate max"),
        ("--proposal-model big --validation-model sonnet --gate-model opus", "strong big", "gate", "strong"),
        ("--teacher-model sonnet --teacher-effort low --student-model tiny", "gate low", "strong tiny", "gate"),
        ("--adaptive-gate", "cheap", "cheap", "gate"),
    ],
)
def test_each_model_flag_reaches_its_calls(improve, model, flags, proposer, judge, gate):
    result = improve("--dry-run", *flags.split())
    calls = model.calls()
    assert (f"description_proposer {proposer}" in calls, calls[0], calls[-1]) == (
        True,
        f"router {judge}",
        f"router {gate}",
    )
    assert (result["gate"] is None) == (flags == "--full-model")


def test_low_confidence_warns_and_feeds_the_adaptive_gate_but_never_skips_validation(improve, model):
    model.answer(description_proposer=proposing(BETTER + " More words here." * 4, confidence=0.8))
    result = improve("--dry-run", "--confidence", "0.95", "--adaptive-gate")
    assert (result["verdict"], len(result["warnings"]), model.calls()[-1]) == ("proven", 1, "router strong high")


def test_the_baseline_is_an_empty_description(improve, model):
    result = improve("--dry-run", "--with-baseline")
    assert {"name": "reports", "description": ""} in model.inputs("router")[-2]["skills"]
    assert result["baseline"]["lift"] == pytest.approx(1 - result["baseline"]["empty"])


def test_a_reviewers_no_keeps_a_winner_from_being_deployed(improve, model):
    model.answer(reviewer={"verdict": "reject", "reason": "It overclaims."})
    result = improve("--yes", "--review")
    assert (result["verdict"], result["deployed"], "It overclaims." in result["reason"]) == ("unproven", False, True)


def test_the_persons_purpose_and_examples_reach_the_proposer(improve, model, project):
    (project / "good.md").write_text("A fine example.")
    improve("--dry-run", "--task-description", "Print well.", "--few-shot", "good.md, good.md")
    given = model.inputs("description_proposer")[0]
    assert (given["purpose"], given["examples"]) == ("Print well.", ["A fine example."] * 2)


def test_a_failed_control_or_too_many_unknowns_is_untestable(improve, model):
    model.answer(router="No idea.")
    result = improve("--yes")
    assert (result["verdict"], result["llm_calls"]) == ("untestable", 3)
    model.answer(router={"choices": {"1": "reports"}})
    assert "9 of 10 cases timed out or gave no clear answer" in improve("--yes")["reason"]


def test_a_hidden_description_costs_no_call(improve, skill):
    skill.write_text(skill.read_text().replace("name:", "disable-model-invocation: true\nname:"))
    result = improve("--dry-run")
    assert (result["verdict"], result["llm_calls"], "rewording" in result["reason"]) == ("untestable", 0, True)


def test_max_calls_is_never_passed(improve, model):
    too_few = improve("--dry-run", "--max-calls", "5")
    assert (too_few["exit"], too_few["llm_calls"], model.calls()) == (1, 0, [])
    model.answer(description_proposer=proposing(NO_OP))
    assert improve("--dry-run", "--max-calls", "44")["plan"]["most_calls"] == 44


def test_cases_come_from_history_with_each_use_credited_to_its_own_prompt(improve, history, model):
    history.write("Tidy the kitchen sink", Round("plain numbers for the board", skill="reports"), "Thanks a lot")
    history.write(Round("yes", skill="reports"))
    improve("--dry-run", eval_set=False)
    improve("--dry-run", "--sync-first", "--sync-force", eval_set=False)
    assert [given["already_have"] for given in model.inputs("trigger_cases")] == [[], ["plain numbers for the board"]]


def test_a_project_outside_git_has_its_history_too(cli, history, home):
    write_skill(home / "notes/.claude/skills", "reports", DESCRIPTION)
    history.write(Round("plain numbers for the board", skill="reports"), folder=home / "notes")
    cli("sync")
    assert cli("eval", "generate", "--skill", "reports", "--offline", cwd=home / "notes")["from_history"] == 1


def test_eval_generate_saves_a_set_that_improve_finds_and_never_overwrites(improve, project):
    saved = improve(command="eval generate", eval_set=False)
    assert (saved["path"], saved["cases"]) == (str(project / "reports_trigger_eval.json"), 48)
    assert improve(command="eval generate", eval_set=False)["error"]["code"] == "INVALID_FLAG"
    assert improve("--dry-run", eval_set=False)["proof"]["origins"] == {"eval-set": 36}


def test_a_skill_outside_any_hosts_folder_competes_with_those_beside_it(cli, model, home):
    path = write_skill(home / "work/skills", "reports", DESCRIPTION)
    write_skill(home / "work/skills", "slides", simulation.SIBLINGS["slides"])
    assert cli("improve", "--skill-path", path, "--yes")["deployed"]
    assert [skill["name"] for skill in model.inputs("router")[0]["skills"]] == ["reports", "slides"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--sync-force", "INVALID_FLAG"),
        ("--full-model --adaptive-gate", "INVALID_FLAG"),
        ("--scope package --validation-mode judge", "INVALID_FLAG"),
        ("--scope description --surface body", "INVALID_FLAG"),
        ("--confidence 2", "INVALID_FLAG"),
        ("--pareto=maybe", "INVALID_FLAG"),
        ("--eval-set absent.json", "FILE_NOT_FOUND"),
        ("--skill-path absent/SKILL.md", "FILE_NOT_FOUND"),
        ("--skill absent", "FILE_NOT_FOUND"),
        ("--agent copilot", "AGENT_NOT_FOUND"),
        ("--teacher-agent codex", "AGENT_NOT_FOUND"),
        ("--student-agent pi", "AGENT_NOT_FOUND"),
        ("--validation-mode replay", "REPLAY_UNAVAILABLE"),
    ],
)
def test_errors_have_selftunes_codes_and_come_before_any_call(improve, model, flags, code):
    result = improve(*flags.split())
    assert (result["error"]["code"], result["exit"], model.calls()) == (code, 1, [])
    assert json.loads(result["stderr"])["error"]["code"] == code


def test_with_no_usable_case_the_error_is_missing_data(improve, model):
    model.answer(trigger_cases={"cases": []})
    assert improve(eval_set=False)["error"]["code"] == "MISSING_DATA"


def test_an_agent_cannot_deploy(cli, skill, model):
    assert cli.error("improve", "--skill", "reports", "--yes", env={"CLAUDECODE": "1"})["code"] == "AGENT_SHELL"


def test_pi_can_be_the_judge(improve, model, tmp_path, monkeypatch):
    program = tmp_path / "bin/pi"
    program.parent.mkdir()
    variables = 'SELF_EVOLVE_TIER="$2" SELF_EVOLVE_MODEL_NAME= SELF_EVOLVE_EFFORT='
    program.write_text(f"#!/bin/sh\n{variables} exec {model.spec.removeprefix('command:')}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    assert improve("--dry-run", "--student-agent", "pi")["verdict"] == "proven"
    assert {"router --no-tools", "description_proposer cheap"} < set(model.calls())


def test_a_body_is_tested_on_behaviour_with_every_description_flag(improve, model, skill):
    before = skill.read_text()
    flags = "--yes --with-baseline --adaptive-gate --token-efficiency --confidence 0.5 --candidates 2 --review"
    result = improve("--target", "body", *flags.split(), command="evolve body")
    assert (result["validation"]["kind"], result["deployed"]) == ("behaviour", True)
    assert [entry["action"] for entry in result["auditEntries"]][-3:] == ["validated", "created", "deployed"]
    assert skill.read_text() == before + "\nInstall with pnpm.\n"
    assert "body_proposer strong" in model.calls()
    assert not any("instructions" in given for given in model.inputs("grader"))


@pytest.mark.parametrize(
    ("flags", "edit", "deployed"),
    [
        ("--scope routing", ("| print | print.md |", "| print | print.md, after pnpm install |"), True),
        ("--scope routing", ("Be brief.", "Use pnpm."), False),
        ("--scope body --surface body", ("print.md", "pnpm.md"), False),
        ("--scope body", ("# Reports", "# Reports with pnpm"), False),
        ("--scope body", (DESCRIPTION, "Use pnpm."), False),
        ("--scope body", ("Be brief.", "Run !`pnpm install`."), False),
    ],
)
def test_an_edit_stays_inside_its_scope(improve, model, flags, edit, deployed):
    model.answer(body_proposer=editing(("SKILL.md", *edit)))
    assert improve("--yes", "--max-iterations", "1", *flags.split())["deployed"] == deployed


@pytest.fixture
def package(improve, model, skill):
    reference = skill.parent / "references/setup.md"
    reference.parent.mkdir()
    reference.write_bytes(b"Install things.\r\n")
    edits = ("references/setup.md", "things", "with pnpm"), ("SKILL.md", "Be brief.", "Be very brief.")
    model.answer(body_proposer=editing(*edits))
    result = improve("--dry-run", command="search-run")
    assert (result["improved"], result["applied_winner"], result["candidates_evaluated"]) == (True, False, 1)
    return {"id": result["winner_candidate_id"]}, reference


def test_a_package_is_applied_and_undone_as_one_change(cli, package, skill):
    recommendation, reference = package
    assert cli("review")["paths"] == [str(skill), str(reference)]
    cli.apply(recommendation)
    assert (reference.read_bytes(), "very brief" in skill.read_text()) == (b"Install with pnpm.\r\n", True)
    reference.write_text("mine")
    assert (cli.error("undo", recommendation["id"])["code"], "very brief" in skill.read_text()) == (
        "TARGET_CHANGED",
        True,
    )
    reference.write_bytes(b"Install with pnpm.\r\n")
    cli("undo", recommendation["id"])
    assert (reference.read_bytes(), skill.read_text().endswith(BODY)) == (b"Install things.\r\n", True)


def test_a_package_edits_only_the_markdown_that_it_references(improve, model, skill):
    (skill.parent.parent / "outside.md").write_text("things")
    skill.write_text(skill.read_text() + "And ../outside.md\n")
    model.answer(body_proposer=editing(("../outside.md", "things", "pnpm")))
    result = improve("--scope", "package", "--yes", "--max-candidates", "2")
    assert (result["exit"], result["improved"], result["provenance"]["files"]) == (0, False, ["SKILL.md"])


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "opencode"])
def test_the_whole_command_on_a_real_host_counts_every_call_and_leaves_no_turn(cli, real_hosts, project, name):
    """On three cases, since a full run would launch the host a hundred times."""
    host, seen = real_hosts[name], []
    if name == "codex":
        host.show_descriptions()
    write_skill(project / (".claude/skills" if name == "claude" else ".agents/skills"), "reports", DESCRIPTION)
    cases = [{"query": f"handouts for the {group}", "should_trigger": True} for group in ("board", "crew", "press")]
    (project / "evals.json").write_text(json.dumps(cases))

    def router(query, text):
        seen.append(BETTER in text)
        return simulation.route(query, {"reports": BETTER if BETTER in text else DESCRIPTION})

    def teacher(prompt):
        seen.append(None)
        role, given = simulation.parse(prompt)
        return json.dumps({"cases": []} if role == "trigger_cases" else simulation.answer(role, given))

    host.route_with(router)
    host.answer_with(teacher)
    flags = ["--agent", name, "--eval-set", "evals.json", "--candidates", "1", "--full-model", "--dry-run"]
    gate = ["--gate-model", "opus"] * (name == "claude")
    write(project.parents[1] / ".claude/settings.json", {"model": "haiku"})
    result = cli("improve", "--skill", "reports", *flags, *gate, cwd=project)
    assert ("opus" in host.model.requests[-1].body["model"]) == bool(gate)
    assert (result["validation_mode"], result["verdict"], result["new_passes"]) == ("host_replay", "unproven", 2)
    assert (result["llm_calls"], seen.count(True), result["proof"]["more_cases"]) == (len(seen), 2, 5)
    assert cli("sync", "--since", "all")["turns"] == 0


def test_codex_hides_descriptions_by_default_so_no_call_is_spent(cli, real_hosts, project):
    write_skill(project / ".agents/skills", "reports", DESCRIPTION)
    host = real_hosts["codex"]
    result = cli("improve", "--skill", "reports", "--dry-run", cwd=project)
    assert (result["verdict"], "rewording" in result["reason"], host.model.requests) == ("untestable", True, [])
