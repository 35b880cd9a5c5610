"""Lessons that a model drafts together."""

import pytest

from self_evolve.hosts.common.history.sample import Round, Step

RULES = "# Shop\n\n## Testing\n\n- **Keep the whole** suite\n  green (at `all` times).\n\n## Tools\n\n- Pin versions.\n"


@pytest.fixture
def rules(project, history):
    (project / "CLAUDE.md").write_text(RULES)
    history.correct("¿no íbamos con pnpm?")
    return project / "CLAUDE.md"


def line(lesson, text, **fields):
    return {"lesson": lesson, "action": "instruction", "heading": "Tools", "lines": [text], **fields}


def status(cli):
    return cli("inspect", "eligibility")[0]["status"]


def test_related_lessons_cost_one_draft_and_one_critic_call_that_see_the_file(cli, history, model, rules):
    history.correct("otra vez con pip")
    pnpm, uv = ({"kind": "correction", "turns": turns} for turns in ([2, 4, 6], [8, 10, 12]))
    model.answer(
        reader={"findings": [{**pnpm, "rule": "Use pnpm."}, {**uv, "rule": "Use uv."}]},
        drafter={"drafts": [line("L1", "Use pnpm."), line("L2", "Use uv.")]},
    )
    for recommendation in cli.learn():
        cli.apply(recommendation)
    assert rules.read_text() == RULES + "- Use pnpm.\n- Use uv.\n"
    assert model.calls() == ["reader cheap", "consolidator strong", "drafter strong", "critic gate"]
    for role in ("drafter", "critic"):
        assert model.inputs(role)[0]["instruction_files"] == [
            {"file": "CLAUDE.md", "text": RULES.strip(), "target": True}
        ]


@pytest.mark.parametrize("role", ["drafter", "critic"])
def test_a_true_quote_is_reported_as_a_broken_rule(cli, model, rules, role):
    quote = "Keep the whole suite green at all times."
    model.answer(**{role: {"action" if role == "drafter" else "verdict": "written", "quote": quote}})
    assert cli.learn() == []
    assert status(cli).startswith(
        f'{rules} already says this: "**Keep the whole** suite green (at `all` times)." It was'
    )
    assert "Already written, and still broken" in cli.text("learn", "--since", "all")
    assert len(model.prompts("drafter")) == 1


@pytest.mark.parametrize("role", ["drafter", "critic"])
def test_a_false_quote_does_not_lose_the_lesson(cli, model, rules, role):
    claim = {"action" if role == "drafter" else "verdict": "written", "quote": "Always install with pnpm."}
    model.answer(**{role: [claim]})
    assert len(cli.learn()) == 1
    assert "is in no file" in model.inputs("drafter")[1]["lessons"][0]["fix_this"]


def test_a_line_that_leaves_something_out_is_mended_where_it_stands(cli, model, rules):
    model.answer(
        drafter={"action": "mend", "replaces": "- Pin versions.", "lines": ["Pin versions, with `pnpm add -E`."]}
    )
    cli.apply(cli.learn()[0])
    assert rules.read_text() == RULES.replace("Pin versions.", "Pin versions, with `pnpm add -E`.")


def test_a_personal_habit_stays_out_of_the_teams_file(cli, model, rules):
    model.answer(drafter={"drafts": [line("L1", "Use pnpm.", personal=True)]})
    assert cli.learn()[0]["target"] == str(rules.with_name("CLAUDE.local.md"))


def test_a_command_that_only_the_output_advised_is_not_drafted(cli, history, model):
    for _ in range(3):
        history.write(Round("Run", (Step("python a.py", "try fetch-fix now: python: not found"), Step("python3 a.py"))))
    model.answer(drafter={"action": "instruction", "lines": ["Run `fetch-fix now` first."]})
    assert (cli.learn(), model.prompts("critic")) == ([], [])


def test_a_personal_rule_stays_personal_through_a_change_of_form_and_back(cli, history, project, model):
    history.correct()
    model.answer(drafter={"action": "instruction", "lines": ["Install packages with `pnpm`."], "personal": True})
    [found] = cli.learn()
    cli("draft", found["lesson"], "--as", "skill")
    assert cli("draft", found["lesson"], "--as", "instruction")["target"] == str(project / "CLAUDE.local.md")
