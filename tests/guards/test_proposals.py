"""The backtest, and the guards that `learn`, `draft` and `outcomes` propose."""

import json
import time

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.hosts.names import HOSTS
from self_evolve.workflows import decide, guards
from self_evolve.workflows.review import review
from tests.support.guards import AMEND, FILE

A = "git commit --amend"
RULE = f"Never run `{A}`."
SLIP = Round("Fix the typo", (Step(f"git add . && {A} --no-edit"),))
SUGGESTION = {"rule": "R1", "command": A, "say": "Make a new commit.", "harmful": True}


def slips(history, times=3, first=SLIP, **options):
    for _ in range(times):
        history.write(first, RULE, **options)


def figures(proposed):
    return [proposed["backtest"][name] for name in ("calls", "sessions", "objected", "asked")]


def test_the_backtest_counts_calls_on_every_host_and_what_the_person_said(cli, history, project):
    secret = "ghp_" + "a1B2" * 9
    for host in HOSTS:
        history.write(SLIP, "Push it", "Hm, the amend broke the review.", host=host)
    history.write(Round("Amend the last commit", (Step(f"git commit -m '{secret} {'x' * 2000}' --amend"),) * 2))
    history.write(Round("Explain it", (Step(f"echo {A}"), Step(f"git commit -m '{A}'"))))
    history.write(SLIP, folder=history.project("other"))
    proposed = cli("guard", "add", *AMEND, cwd=project)
    assert (figures(proposed), proposed["backtest"]["recommended"]) == ([6, 5, 4, 2], True)
    shown = cli.text("review", proposed["id"])
    assert "It would have stopped 6 calls, in 5 of 6 sessions" in shown
    assert 'You then said: "Hm, the amend broke the review."' in shown
    assert shown.count("the amend broke the review") == 1
    assert secret.encode() not in cli.stored_bytes()

    cli("retention", "--evidence-days", "0")
    cli("work")
    assert b"broke the review" not in cli.stored_bytes()
    assert cli("review", proposed["id"])["backtest"]["calls"] == 6


def test_a_guard_that_would_mostly_stop_wanted_work_is_not_recommended(cli, history, project):
    for request in ("Create a PR", "Open a pull request", "Open a draft PR"):
        history.write(Round(request, (Step("gh pr create --fill"),)))
    history.write(Round("Open a draft PR", (Step("gh pr create --draft"),)))
    proposed = cli("guard", "add", "--command", "gh pr create", "--unless", "--draft", "--say", "Draft.", cwd=project)
    assert (figures(proposed), proposed["backtest"]["recommended"]) == ([3, 3, 0, 2], False)
    assert "Not recommended" in cli.text("review", proposed["id"])


def test_the_backtest_follows_checks_and_edits(cli, history, project):
    check, push, edit = Step("make check"), Step("git push"), Step("sed -i s/a/b/ f")
    for steps in ((check, push), (check, edit, push), (Step("make check", error="Failed"), push), (push, check, push)):
        history.write(Round("Ship it", steps), "Did you run the check?")
    proposed = cli("guard", "add", "--command", "git push", "--needs", "make check", "--say", "Check.", cwd=project)
    assert figures(proposed) == [3, 3, 3, 0]


def test_the_backtest_reads_no_off_period_and_nothing_unsynced_from_before_set_up(cli, history, project):
    history.write(SLIP)
    cli("work")
    cli("off")
    history.write(SLIP, started=time.time())
    time.sleep(1.5)  # The sample's calls follow its turn by a moment.
    cli("on")
    assert figures(cli("guard", "add", *AMEND, cwd=project))[0] == 0
    cli("sync", "--since", "all")
    assert figures(cli("guard", "add", *AMEND, cwd=project))[0] == 1
    assert len(cli("inbox")) == 1


def test_learn_proposes_a_guard_for_a_written_rule_that_is_still_broken(cli, history, project):
    (project / "CLAUDE.md").write_text(f"# Git\n\n- {RULE}\n")
    slips(history)
    [proposed] = cli.learn()
    shown = cli("review", proposed["id"])
    assert (shown["guard"], shown["cause_code"]) == ({"command": A, "say": RULE}, "ignored")
    assert (figures(shown), len(shown["evidence"])) == ([3, 3, 3, 0], 3)
    assert cli.learn() == [proposed]
    cli.apply(proposed)
    assert cli("guard", "test", A, cwd=project)["blocked"]
    assert cli.learn() == []
    cli("undo", proposed["id"])
    assert cli.learn() == []


@pytest.mark.parametrize("first", [Round("Amend it", SLIP.steps), Round("Fix the typo", (Step(A, error="fatal: no"),))])
def test_learn_proposes_none_for_calls_that_were_wanted_or_failed(cli, history, project, first):
    (project / "CLAUDE.md").write_text(f"- {RULE}\n")
    for _ in range(3):
        history.write(first, "Add a chart", "Add a form", "Add a table", RULE)
    assert [one for one in cli.learn() if one["form"] == "guard"] == []


def test_outcomes_propose_a_guard_when_an_applied_line_has_not_helped(cli, history, project):
    slips(history)
    [line] = cli.learn()
    assert line["form"] == "instruction"
    cli.apply(line)
    for n in range(4):
        history.write(SLIP, RULE, started=time.time() + 1 + n)
    [outcome] = cli("outcomes")
    [proposed] = cli("inbox")
    assert (outcome["queued"], proposed["form"], proposed["kind"]) == (proposed["id"], "guard", "repair")
    cli.apply(proposed)
    assert (len(cli("outcomes")), cli.learn()) == (2, [])


def test_a_lesson_can_be_drafted_as_a_guard_reworded_and_switched_back(cli, history, project):
    slips(history)
    history.correct("Always write short commit messages.")
    lessons = {one["title"]: one for one in cli.learn()}
    line = lessons.pop(RULE)
    drafted = cli("draft", line["lesson"], "--as", "guard")
    assert (drafted["id"], drafted["target"]) == (line["id"], str(project / FILE))
    cli("draft", line["lesson"], "--rule", "Make a new commit.")
    assert cli("review", line["id"])["guard"] == {"command": A, "say": "Make a new commit."}
    assert cli("draft", line["lesson"], "--as", "instruction")["target"] == line["target"]
    shown = cli("review", line["id"])
    assert (shown["backtest"], shown["content"].endswith(f"- {RULE} Make a new commit.\n")) == (None, True)
    error = cli.error("draft", lessons.popitem()[1]["lesson"], "--as", "guard")
    assert (error["code"], error["suggestion"].startswith("self-evolve guard add")) == ("NO_PATTERN", True)


@pytest.mark.parametrize(
    ("suggestion", "form"),
    [
        (SUGGESTION, "guard"),
        (SUGGESTION | {"harmful": False}, "instruction"),
        (SUGGESTION | {"command": f"{A}; rm -r src"}, "instruction"),
        (SUGGESTION | {"needs": "sh install.sh"}, "instruction"),
        (SUGGESTION | {"command": "git rebase"}, "instruction"),
    ],
)
def test_a_model_suggests_the_pattern_and_code_validates_and_backtests_it(cli, history, model, suggestion, form):
    for said in ("please don't amend, it breaks the review", "why did you amend?", "no amending here"):
        history.write(SLIP, said)
    rule = "Make a new commit instead of amending."
    model.answer(
        reader={"findings": [{"kind": "correction", "turns": [2, 4, 6], "rule": rule}]},
        drafter={"action": "instruction", "title": rule, "lines": [rule]},
        guard={"guards": [suggestion]},
    )
    [proposed] = cli.learn()
    [[asked]] = (given["rules"] for given in model.inputs("guard"))
    assert (proposed["form"], asked["calls"][0]) == (form, f"{A} --no-edit")
    assert (cli.learn(), len(model.prompts("guard"))) == ([proposed], 1)


@pytest.mark.parametrize(
    ("earlier", "rule", "forms", "calls"),
    [
        ("Hm, the amend broke the review.", "Do not amend commits.", ["guard"], 1),
        ("Thanks.", "Do not amend commits.", [], 1),
        ("Hm, the amend broke the review.", "Do not squash commits.", [], 0),
    ],
)
def test_a_ban_that_was_said_once_becomes_a_guard_if_the_calls_were_objected_to_twice(
    cli, history, model, earlier, rule, forms, calls
):
    for said in ("please don't amend commits", earlier, "Thanks."):
        history.write(SLIP, said)
    finding = {"kind": "correction", "turns": [2], "rule": rule}
    model.answer(reader={"findings": [finding]}, guard={"guards": [SUGGESTION]})
    assert [[one["form"] for one in cli.learn()] for _ in range(2)] == [forms] * 2
    assert len(model.prompts("guard")) == calls


def test_a_failed_call_for_a_pattern_costs_no_draft_and_only_an_outage_is_tried_again(cli, history, model):
    slips(history)
    model.answer(
        reader={"findings": [{"kind": "correction", "turns": [2, 4, 6], "rule": RULE}]},
        drafter={"action": "instruction", "lines": [RULE]},
        guard=["fail", "No JSON."],
    )
    assert [[one["form"] for one in cli.learn()] for _ in range(3)] == [["instruction"]] * 3
    assert (len(model.prompts("guard")), cli.text("activity").count("No guard was suggested")) == (2, 2)


def test_a_typed_rule_becomes_a_guard_which_the_person_may_edit(cli, history, project, model, monkeypatch):
    history.write(SLIP, Round("Ship it", (Step("git push"), Step("git push"))))
    monkeypatch.chdir(project)
    with pytest.raises(Problem, match="No guard fits"):
        guards.add_for_rule("Never rewrite a commit.", offline=True)
    with pytest.raises(Problem, match="No guard fits"):
        guards.add_for_rule("Never use `unknown`.", offline=True)
    model.answer(guard={"guards": [SUGGESTION]})
    assert guards.add_for_rule("Never rewrite a commit.").guard.say == "Make a new commit."
    proposed = guards.add_for_rule(RULE)
    assert (proposed.guard.say, proposed.backtest.calls, len(model.prompts("guard"))) == (RULE, 1, 1)

    shown = review(proposed.id)
    with pytest.raises(Problem, match="this one guard"):
        decide.replace_content(shown.id, shown.approve, f'{shown.content}b = {{ path = "x", say = "No." }}'.encode())
    decide.replace_content(shown.id, shown.approve, shown.content.replace(json.dumps(A), '"git push"').encode())
    assert review(shown.id).backtest.calls == 2
    cli.apply({"id": shown.id})
    assert [cli("guard", "test", command)["blocked"] for command in (A, "git push")] == [False, True]
