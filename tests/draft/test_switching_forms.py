"""A person's wording goes along when a draft changes its form."""

import time
from pathlib import Path

import pytest

from self_evolve.hosts.common.history.sample import Round, Step
from self_evolve.workflows import decide
from self_evolve.workflows.review import review

AMEND = "git commit --amend"
RULE = f"Never run `{AMEND}`."
SLIP = Round("Fix the typo", (Step(f"git add . && {AMEND} --no-edit"),))
WITH_PATTERN, WITHOUT_PATTERN = (
    f"Do not use `{AMEND}`; reviewers lose track.",
    "Reviewers need a fresh commit each time.",
)


@pytest.fixture
def lesson(cli, history):
    for _ in range(3):
        history.write(SLIP, RULE)
    [line] = cli.learn()
    return line["lesson"]


def switched(cli, lesson, form, **options):
    return cli("review", cli("draft", lesson, "--as", form, **options)["id"])


def edit(cli, old, new):
    shown = review(cli("inbox")[0]["id"])
    decide.replace_content(shown.id, shown.approve, shown.content.replace(old, new).encode())


@pytest.mark.parametrize("words", [WITH_PATTERN, WITHOUT_PATTERN])
@pytest.mark.parametrize("how", ["--rule", "editor"])
@pytest.mark.parametrize("first", ["instruction", "guard"])
def test_the_wording_survives_every_form(cli, lesson, first, how, words):
    if how == "editor":
        switched(cli, lesson, first)
        edit(cli, RULE, words)
    else:
        cli("draft", lesson, "--as", first, "--rule", words)
    for form in [first, "guard", "instruction", "guard", "skill"]:
        shown = switched(cli, lesson, form)
        assert (shown["form"], shown["author"]) == (form, "person")
        if form == "guard":
            assert shown["guard"] == {"command": AMEND, "say": words}
        else:
            if (words, first) == (WITHOUT_PATTERN, "guard"):
                words = f"{RULE} {words}"
            assert shown["content"].endswith(f"- {words}\n")
        assert (RULE in shown["content"]) == (RULE in words)


@pytest.mark.parametrize("forms", [["guard"], ["guard", "skill"], ["skill", "guard"]])
@pytest.mark.parametrize("sessions", [1, 3])
def test_a_personal_rule_is_personal_again_after_other_forms(cli, history, project, sessions, forms):
    for _ in range(sessions):
        history.write(SLIP, RULE)
    cli.learn()
    lesson = cli("add", RULE, "--personal", cwd=project)["lesson"]
    for form in forms:
        switched(cli, lesson, form)
    assert switched(cli, lesson, "instruction")["target"] == str(project / "CLAUDE.local.md")


def test_an_agents_wording_never_becomes_the_persons(cli, lesson):
    cli("draft", lesson, "--rule", WITH_PATTERN, env={"CLAUDECODE": "1"})
    assert [switched(cli, lesson, form)["author"] for form in ("guard", "instruction")] == ["agent-shell"] * 2


def test_a_guard_that_nobody_reworded_goes_back_to_the_lessons_words(cli, lesson):
    switched(cli, lesson, "guard")
    shown = switched(cli, lesson, "instruction")
    assert (shown["author"], shown["content"].endswith(f"- {RULE}\n")) == ("offline", True)


def test_wording_that_is_too_long_for_a_guard_is_not_cut(cli, lesson):
    words = f"{WITH_PATTERN} {'They then read it all again. ' * 13}".strip()
    cli("draft", lesson, "--rule", words)
    assert cli.error("draft", lesson, "--as", "guard")["code"] == "INVALID_GUARD"
    assert words in cli("review")["content"]


@pytest.mark.parametrize(
    ("applied_as", "forms"),
    [("instruction", ["guard", "instruction"]), ("skill", ["guard", "instruction"]), ("skill", ["instruction"])],
)
def test_a_repair_keeps_its_wording_too(cli, history, project, lesson, applied_as, forms):
    applied = cli("draft", lesson, "--as", applied_as)
    cli.apply(applied)
    loaded = Path(applied["target"]).parent.name if applied_as == "skill" else ""
    for number in range(4):
        history.write(Round(SLIP.typed, SLIP.steps, skill=loaded), RULE, started=time.time() + 1 + number)
    cli.learn()
    assert cli("draft", lesson, "--as", applied_as, "--rule", WITH_PATTERN)["form"] == applied_as
    for form in forms:
        shown = switched(cli, lesson, form)
    assert (shown["kind"], shown["author"], shown["target"]) == ("repair", "person", str(project / "CLAUDE.md"))
    assert shown["content"].endswith(f"- {WITH_PATTERN}\n")


@pytest.mark.parametrize(
    ("words", "line"), [(WITH_PATTERN, WITH_PATTERN), (WITHOUT_PATTERN, f"Never run `{AMEND}` here. {WITHOUT_PATTERN}")]
)
def test_a_rule_that_is_written_and_broken_gets_the_guards_wording(cli, history, project, words, line):
    (project / "CLAUDE.md").write_text(f"- Never run `{AMEND}` here.\n")
    for _ in range(3):
        history.write(SLIP, RULE)
    [guard] = cli.learn()
    cli("draft", guard["lesson"], "--rule", words)
    assert switched(cli, guard["lesson"], "instruction")["content"] == f"- {line}\n"


@pytest.mark.parametrize("words", [WITHOUT_PATTERN, "Make a new commit, and do not run `git push --force` either."])
def test_a_guards_message_follows_the_whole_of_a_wrapped_rule(cli, history, project, words):
    (project / "CLAUDE.md").write_text(f"- Never run `{AMEND}`, because the\n  bot pins hashes\n")
    for _ in range(3):
        history.write(SLIP, RULE)
    [guard] = cli.learn()
    edit(cli, cli("review")["guard"]["say"], words)
    written = switched(cli, guard["lesson"], "instruction")["content"]
    assert written == f"- Never run `{AMEND}`, because the bot pins hashes. {words}\n"
