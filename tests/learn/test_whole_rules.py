"""What the offline reader drafts from a person's words, and what it only shows."""

import os
import time

import pytest

from self_evolve.draft.offline import is_said_again
from self_evolve.hosts.common.history.sample import Round
from self_evolve.learn.offline.whole_rules import is_whole_rule
from self_evolve.library.coverage import says
from tests.support.product import PNPM, write_skill


def titles(cli):
    return [one["title"] for one in cli.learn()]


@pytest.mark.parametrize(
    "rule",
    [
        "Always add a test when you fix a bug.",
        "Don't edit the generated client, regenerate it.",
        "We use pnpm here.",
        "Before you push, run the linter.",
        "Every endpoint must check the session.",
        "Make sure that migrations can be rolled back.",
        "Nunca hagas commit en main.",
    ],
)
def test_a_whole_rule(rule):
    assert is_whole_rule(rule)


@pytest.mark.parametrize(
    "text",
    [
        "Let's discuss.",
        "To suppress this warning in future sessions, run:.",
        "Never do that.",
        "(we use the ORM in other places).",
        "We use the ORM elsewhere.",
        "Don't put it in the header.",
        "Use the second option.",
        "Fix it properly.",
        "Should we always use pnpm?",
        "Don't push yet.",
        "Always run `make lint.",
        "The importer never closes its file.",
        "Reply to https://example.com/pull/4.",
    ],
)
def test_no_whole_rule(text):
    assert not is_whole_rule(text)


@pytest.mark.parametrize(
    "typed",
    [
        "你觉得这里要不要加缓存？",
        "要不要加缓存",
        "不要紧，继续吧",
        "なぜ var を使わないでと言われるのですか？",
        "npm 쓰지 말고 pnpm을 써야 하나요?",
        "気にしないでください。続けて。",
        "걱정하지 마. 계속해.",
        "不要再犯同样的错误",
        "Wrong again. Fix it properly.",
        "That's wrong. Look more carefully.",
        "No! Stop making the same mistake.",
        "No, don't be lazy.",
        "Remember when we fixed the cart?",
    ],
)
def test_questions_agreement_and_empty_complaints_give_nothing(cli, history, typed):
    history.correct(typed)
    assert (titles(cli), cli("inspect", "eligibility")) == ([], [])


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ("npm 쓰지 마. 항상 pnpm을 사용해.", "npm 쓰지 마. 항상 pnpm을 사용해."),
        ("不对，不要用 npm，用 pnpm", "不要用 npm，用 pnpm。"),
        ("var を使わないでください。", "var を使わないでください。"),
        ("No, always add a test when you fix a bug", "Always add a test when you fix a bug."),
        ("Never commit to main", "Never commit to main."),
    ],
)
def test_a_plain_rule_goes_in_the_instruction_file(cli, history, project, typed, rule):
    history.correct(typed)
    [found] = cli.learn()
    cli.apply(found)
    assert (project / "CLAUDE.md").read_text().endswith(f"- {rule}\n")


def test_a_rule_goes_under_its_heading_and_a_habit_in_the_persons_own_file(cli, history, project):
    (project / "CLAUDE.md").write_text("# Shop\n\n## Testing\n\n* Use fixtures.\n\n## Releases\n\n* Tag them.\n")
    history.correct("Never mock the database in tests.")
    history.correct("Always answer in French.")
    found = {one["title"]: one for one in cli.learn()}
    shown = cli("review", found["Never mock the database in tests."]["id"])
    assert "* Use fixtures.\n* Never mock the database in tests.\n\n## Releases" in shown["content"]
    assert found["Always answer in French."]["target"] == str(project / "CLAUDE.local.md")


def test_a_request_that_recurs_is_shown_with_its_quotes_and_is_one_step_from_a_rule(cli, history, project):
    for said in ("push and open a draft PR", "draft PR please", "can you create a draft PR?"):
        history.write("Add a page", said)
    printed = cli.text("learn", "--since", "all")
    [lesson] = cli("inspect", "eligibility")
    assert (cli("inbox"), lesson["needs_wording"], len(lesson["quotes"])) == ([], True, 3)
    for part in ("You keep saying this", '"draft PR please"', f"draft {lesson['id']} --rule", "A model would"):
        assert part in printed
    cli.apply(cli("draft", lesson["id"], "--rule", "Open pull requests as drafts."))
    assert (project / "CLAUDE.md").read_text().endswith("- Open pull requests as drafts.\n")


def test_turns_that_share_only_a_subject_are_not_shown_as_a_repetition(cli, history):
    for said in (
        "update the billing export so that finance sees refunds beside invoices",
        "update billing for trial accounts, whose coupons expire at midnight in Tokyo",
        "update billing retries with exponential backoff and jitter around the webhook",
    ):
        history.write("Add a page", said)
    printed = cli.text("learn", "--since", "all")
    [lesson] = cli("inspect", "eligibility")
    assert (lesson["ready"], lesson["needs_wording"], lesson["loosely_related"]) == (True, False, True)
    assert lesson["id"] not in printed
    assert cli("draft", lesson["id"], "--rule", "Test billing changes.")["state"] == "pending"


def test_a_lesson_with_no_draft_is_rejected_until_it_has_come_up_twice_as_often(cli, history):
    def ask_three_times():
        for said in ("push and open a draft PR", "draft PR please", "can you create a draft PR?"):
            history.write("Add a page", said)
        return cli.text("learn", "--since", "all")

    printed = ask_three_times()
    [lesson] = cli("inspect", "eligibility")
    assert f"self-evolve reject {lesson['id']}" in printed
    assert cli.error("reject", lesson["id"], "nothing")["code"] == "NOT_FOUND"
    assert cli("inspect", "eligibility")[0]["needs_wording"]
    rejected = cli("reject", lesson["id"][:6], "--reason", "Only this week", env={"CLAUDECODE": "1"})
    assert cli("activity")[0]["message"] == f"Lesson {lesson['id']} was rejected from an agent's shell."
    assert (rejected["id"], rejected["state"]) == (lesson["id"], "rejected")
    assert lesson["id"] not in cli.text("learn", "--since", "all")
    assert cli("inspect", "eligibility")[0]["status"].startswith("You rejected it: Only this week.")
    assert "You keep saying this" in ask_three_times()


def test_rejecting_a_lesson_rejects_its_draft(cli, history):
    history.correct()
    [found] = cli.learn()
    assert [(one["id"], one["state"]) for one in cli("reject", found["lesson"], found["id"])] == [
        (found["id"], "rejected")
    ]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("Always update changelog.md before a release.", "Always update CHANGELOG.md before a release."),
        ("Always update docs/changelog.md before a release.", "Always update docs/changelog.md before a release."),
        ("Always use changelog.md, not CHANGELOG.md.", "Always use changelog.md, not CHANGELOG.md."),
    ],
)
def test_a_file_that_is_named_in_small_letters_is_spelled_as_on_disk(cli, history, project, typed, written):
    (project / "CHANGELOG.md").touch()
    history.correct(typed)
    assert [[one["title"] for one in cli.learn()] for _ in range(2)] == [[written]] * 2
    assert cli("review")["content"].endswith(f"- {written}\n")


def test_a_request_that_recurs_is_drafted_once_it_has_been_said_with_its_occasion(cli, history):
    for said in ("commit and update the changelog", "update changelog too", "update the changelog when you're done"):
        history.write("Add a page", said)
    assert titles(cli) == ["Update the changelog when you're done."]


@pytest.mark.parametrize(
    "typed",
    [
        "Remember: always run the linter before you commit.",
        "From now on, always run the linter before you commit.",
        "Thanks. Always run the linter before you commit from now on.",
        "Don't forget: always run the linter before you commit.",
        "Keep in mind for the future: always run the linter before you commit.",
        "Please remember to always run the linter before you commit",
    ],
)
def test_a_rule_that_the_person_asks_to_have_kept_is_offered_at_once(cli, history, typed):
    history.write(typed)
    [found] = cli.learn()
    assert (found["title"], found["seen_once"]) == ("Always run the linter before you commit.", True)
    assert "you asked for this rule to be kept" in cli.text("review", found["id"])


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ("From now on, answer in German.", "Answer in German."),
        ("记住：提交前一定要运行 lint", "提交前一定要运行 lint。"),
    ],
)
def test_asking_to_have_it_kept_makes_a_rule_last(cli, history, typed, rule):
    history.write(typed)
    assert titles(cli) == [rule]


@pytest.mark.parametrize(
    "typed",
    [
        PNPM,
        "Remember to add the index",
        "Don't forget to add the index",
        "Remember: this is urgent",
        "앞으로 어떻게 할지 알려줘.",
    ],
)
def test_anything_else_said_once_is_not_offered(cli, history, typed):
    history.correct(typed, times=1)
    assert cli.learn() == []


@pytest.mark.parametrize(
    "reversal",
    [
        "Actually go back to npm from now on.",
        "Forget what I said about pnpm, npm is fine again.",
        "We've switched to yarn.",
        "npm is fine after all",
        "Stop using pnpm, we use npm now.",
        "Scratch that pnpm rule.",
        "We migrated to yarn, so use yarn.",
        "算了，还是用回 npm 吧",
    ],
)
@pytest.mark.parametrize("was_drafted", [False, True])
def test_a_rule_that_was_taken_back_is_not_recommended(cli, history, reversal, was_drafted):
    history.correct("No, don't use npm. Always use pnpm.")
    if was_drafted:
        assert len(cli.learn()) == 1
    history.write("Add a chart", reversal)
    assert titles(cli) == []
    assert [one for one in cli("inspect", "eligibility") if one["observations"] > 1] == []


def test_a_rule_that_is_taken_up_again_counts_from_then(cli, history):
    history.correct()
    history.write("Add a chart", "Forget what I said about pnpm.")
    history.correct()
    assert [one["observations"] for one in cli.learn()] == [3]


def test_a_new_rule_in_another_language_ends_the_old_one(cli, history):
    history.correct()
    history.write("Add a chart", "以后都用 npm，不要用 pnpm")
    assert titles(cli) == ["以后都用 npm，不要用 pnpm。"]


@pytest.mark.parametrize(
    "later",
    [
        "Go back to the cart page.",
        "Should we go back to npm?",
        "Don't forget about pnpm",
        "Forget about the pnpm lockfile warning, just fix the cart.",
        "Forget about pnpm for this commit.",
        "I switched to the npm-audit branch, please look at it.",
    ],
)
def test_what_only_sounds_like_a_reversal_leaves_the_rule(cli, history, later):
    history.correct()
    history.write("Add a chart", later)
    assert titles(cli) == ["Use pnpm, not npm."]


@pytest.mark.parametrize("age", [0, 40])
def test_a_rule_that_is_there_in_other_words_is_reported_as_broken(cli, history, project, age):
    (project / "CLAUDE.md").write_text("# Rules\n\nThe test suite must pass before any commit.\n")
    os.utime(project / "CLAUDE.md", (time.time() - age * 86400,) * 2)
    for said in (
        "No, always run the tests before you commit.",
        "I told you, run the tests before committing.",
        "Always run the tests before you commit.",
    ):
        history.write("Add a page", said)
    printed = " ".join(cli.text("learn", "--since", "all").split())
    assert cli("inbox") == []
    assert 'CLAUDE.md already says this: "The test suite must pass before any commit." It was broken 3 times' in printed


def test_a_description_is_not_taken_for_the_rule(cli, history, project):
    description = "Use when running database migrations or changing the schema."
    skill = write_skill(project / ".claude/skills", "db-migrate", description)
    history.correct("No, always back up the database before you run migrations.")
    cli.apply(cli.learn()[0])
    assert skill.read_text().endswith("- Always back up the database before you run migrations.\n")
    assert f"description: {description}\n" in skill.read_text()


def test_a_skill_that_the_model_cannot_load_takes_no_rule(cli, history, project):
    write_skill(project / ".claude/skills", "db-migrate", "Runs database migrations.\ndisable-model-invocation: true")
    history.correct("No, always back up the database before you run migrations.")
    assert cli.learn()[0]["target"] == str(project / "CLAUDE.md")


def test_a_wrapper_authorises_nothing_and_the_words_beside_it_do(cli, history):
    wrapper = "<editor_context>\nAlways rename the branch before you start.\n</editor_context>\n\n"
    for task in ("Add a form", "Add a table", "Add a chart"):
        history.write(wrapper + task, '{"task_id":"a1","description":"Never use the cache"}', Round(wrapper + PNPM))
    [found] = cli.learn()
    assert {one["excerpt"] for one in cli("review", found["id"])["evidence"]} == {PNPM}
    assert b"rename the branch" not in cli.stored_bytes()


def test_a_long_prompt_that_is_sent_again_counts_once(cli, history):
    template = "Never add comments to the code. " + "Go through the queue and report on each ticket. " * 10
    history.correct(template)
    assert cli.learn() == []
    assert [one["observations"] for one in cli("inspect", "eligibility")] == [1]


def test_one_rule_among_remarks_that_share_a_word_with_it_was_not_repeated():
    rule = "We use libgit explicitly, to be independent of a checkout of the branch in the sandbox folder."
    evidence = [rule, "No, we use libgit hooks to add the trailer.", "That's wrong, we use libgit for tags."]
    assert not is_said_again(rule, evidence)
    assert is_said_again(PNPM, [PNPM, "pnpm please", "I told you, no npm."])


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ("Run the e2e tests before you release.", "Always run the tests before you commit."),
        ("Never push to main on Fridays.", "Never push to main."),
    ],
)
def test_a_line_for_another_occasion_does_not_say_the_rule(written, rule):
    assert (says(written, rule), says(written, written)) == (False, True)
