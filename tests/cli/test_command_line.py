import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pexpect
import pytest

from self_evolve.cli import values
from self_evolve.hosts.common.history.sample import Round, Step
from tests.support.product import ScriptedModel, snapshot


@pytest.fixture
def terminal(cli):
    def start(*arguments, columns=200, **variables):
        environment = {**os.environ, "SELF_EVOLVE_HOME": str(cli.state), "TERM": "xterm", **variables}
        command = ["-m", "self_evolve", *arguments]
        return pexpect.spawn(
            sys.executable, command, env=environment, encoding="utf-8", timeout=120, dimensions=(50, columns)
        )

    return start


def answer(session, *questions_and_answers):
    for question, typed in zip(questions_and_answers[::2], questions_and_answers[1::2], strict=True):
        session.expect_exact(question)
        session.sendline(typed)
    session.expect(pexpect.EOF)
    return session.before


def test_the_demo_runs_the_pipeline_and_touches_nothing_of_the_persons(cli, history, home):
    history.correct("Never mention the zebra.")
    before = snapshot(home)
    printed = cli.text("demo", env={"SELF_EVOLVE_MODEL": "command:false", "CLAUDECODE": "1"})
    assert "You have told your agents this 4 times, in 4 sessions" in printed
    assert "The change is undone." in printed
    assert ("zebra" in printed, snapshot(home)) == (False, before)


def test_at_a_terminal_prose_breaks_between_words_and_a_command_stays_whole(terminal, history):
    history.correct("No, never install a storefront dependency with npm, because the lock file belongs to pnpm.")
    printed = answer(terminal("learn", "--offline", columns=60, NO_COLOR="1", TERM="dumb")).splitlines()
    at = next(number for number, line in enumerate(printed) if "Never install" in line)
    assert [line[14:] for line in printed[at : at + 2]] == [
        "Never install a storefront dependency with",
        "npm, because the lock file belongs to pnpm.",
    ]
    with terminal("review", columns=60, TERM="dumb") as session:
        session.expect_exact("Your choice")
        assert "To do that:\r\nself-evolve prove " in session.before


def test_the_demo_ends_by_naming_a_report_page(cli, home):
    assert cli.text("demo", "--html", "sample.html").endswith(f"{home / 'sample.html'}\n")
    assert "Never push to main." in (home / "sample.html").read_text()


def test_learn_with_no_history_says_so_and_what_to_do(cli):
    printed = cli.text("learn")
    assert printed.startswith("Found no typed turns since ")
    assert printed.endswith("Next: self-evolve learn --since all\n")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["lern"], "UNKNOWN_COMMAND"),
        (["learn", "--fast"], "INVALID_FLAG"),
        (["learn", "--since", "03/04/2026"], "INVALID_FLAG"),
        (["learn", "--max-calls", "-1"], "INVALID_FLAG"),
        (["approve", "abc"], "MISSING_FLAG"),
        (["review", "%"], "NOT_FOUND"),
        (["draft", "nothing"], "NOT_FOUND"),
        (["model", "gpt"], "INVALID_FLAG"),
        (["budget", "--quiet-hours", "25-26"], "INVALID_FLAG"),
        (["purge"], "INVALID_FLAG"),
        (["purge", "global-recommendation"], "INVALID_FLAG"),
        (["consent", "everything", "off"], "INVALID_FLAG"),
        (["allowlist", "add", "relative", "--confirm", "UPDATE ALLOWLIST"], "INVALID_FLAG"),
    ],
)
def test_a_bad_command_line_gives_one_error_with_a_next_step(cli, arguments, code):
    error = cli.error(*arguments)
    assert (error["code"], error["retryable"], bool(error["suggestion"])) == (code, False, True)


@pytest.mark.parametrize("typed", ["2026-03-04", " 2026/3/4 ", "2026.03.04", "20260304", "2026-03-04t00:00"])
def test_a_date_may_be_spelled_in_several_ways(typed):
    assert values.since(typed) == time.mktime(datetime.fromisoformat("2026-03-04").timetuple())


def test_removed_verbs_give_guidance_and_touch_nothing(cli, home):
    for verb in ("scan", "manual", "auto", "yolo", "repo on", "pause", "resume", "disable", "consent passive"):
        assert "has been removed" in cli.text(*verb.split())
    assert snapshot(home) == {}


def test_help_lists_the_commands(cli):
    assert "review" in cli.text("help")
    assert "learn" in cli("help")


@pytest.mark.parametrize("words", ["report", "settings model", "guard add"])
def test_help_with_a_command_is_that_commands_help(cli, words):
    assert cli.text("help", *words.split()) == cli.text(*words.split(), "--help")


def test_a_persons_text_stays_text_on_the_screen(cli, history):
    history.correct("No, use [bold red]pnpm[/], not npm :smile: \x1b[2J\u202e")
    printed = cli.text("learn") + cli.text("review")
    assert "[bold red]pnpm[/], not npm :smile:" in printed
    assert not {"\x1b", "\u202e"} & set(printed)


def test_commands_that_only_read_work_on_a_read_only_file_system(cli, pending, home):
    script = 'mount --bind "$HOME" "$HOME" && mount -o remount,ro,bind "$HOME" && ! touch "$HOME/x" && exec "$@"'
    sandbox = ["unshare", "-rm", "sh", "-c", script, "-"]
    if sys.platform != "linux" or subprocess.run([*sandbox, "true"], check=False).returncode:
        pytest.skip("This system cannot make a read-only mount without privileges.")
    printed = {}
    for command in ("status", "inbox", "review", "health", "activity", "budget", "report", "learn"):
        done = subprocess.run(
            [*sandbox, sys.executable, "-m", "self_evolve", command, "--json"],
            capture_output=True,
            text=True,
            check=False,
        )
        printed[command] = done.stdout
        assert done.returncode == (command == "learn"), done.stdout
    assert pending["id"] in printed["review"]
    assert "STATE_UNWRITABLE" in printed["learn"]


def test_review_at_a_terminal_applies(terminal, pending):
    assert "Applied to" in answer(terminal("review"), "Your choice", "x", "Your choice", "a")
    assert Path(pending["target"]).read_text().endswith("- Use pnpm, not npm.\n")


def test_enter_alone_decides_nothing(cli, terminal, pending):
    answer(terminal("review"), "Your choice", "")
    assert cli("inbox") == [pending]


@pytest.mark.parametrize(
    ("key", "question", "typed", "state"), [("r", "Why?", "no", "rejected"), ("s", "long?", "", "snoozed")]
)
def test_review_at_a_terminal_rejects_and_snoozes(cli, terminal, pending, key, question, typed, state):
    answer(terminal("review"), "Your choice", key, question, typed)
    assert cli("inbox", "--all")[0]["state"] == state


def test_a_mistyped_length_does_not_end_the_review(cli, terminal, pending):
    answer(terminal("review"), "Your choice", "s", "long?", "soon", "not a length of time", "s", "long?", "2h")
    assert cli("inbox", "--all")[0]["state"] == "snoozed"


def test_an_edit_is_checked_and_shown_again_before_it_is_applied(terminal, pending):
    broken = terminal("review", EDITOR="sed -i s/^name:/nome:/")
    answer(broken, "Your choice", "e", "Edit it again?", "n", "Your choice", "q")
    session = terminal("review", EDITOR="sed -i 's/not npm./always./'")
    answer(session, "Your choice", "e", "+- Use pnpm, always.", "a")
    assert Path(pending["target"]).read_text().endswith("- Use pnpm, always.\n")


def test_review_at_a_terminal_switches_to_an_instruction(terminal, pending, project):
    answer(terminal("review"), "Your choice", "m", "Your choice", "a")
    assert (project / "CLAUDE.md").read_text() == "- Use pnpm, not npm.\n"


def test_review_of_a_global_skill_offers_folders_and_rewording(cli, terminal, history, home):
    for name in ("north", "south"):
        history.correct(folder=history.project(name))
    cli.learn_as_skills()
    steps = ("Confirm it, or reword it", "w", "one sentence", "Prefer pnpm.", "Your choice", "c", "A number", "1")
    answer(terminal("review"), *steps, "Your choice", "a")
    assert (home / ".claude/skills/learned-installing-packages/SKILL.md").read_text().endswith("- Prefer pnpm.\n")


def test_a_model_from_the_environment_is_not_used_at_a_terminal_without_a_yes(terminal, history, model, cli):
    cli("model", "offline")
    history.correct()
    printed = answer(terminal("learn", SELF_EVOLVE_MODEL=model.spec), "Send them?", "n")
    assert ("The offline reader" in printed, model.prompts()) == (True, [])


@pytest.mark.parametrize(("typed", "chosen"), [("y", "claude"), ("n", "offline")])
def test_the_first_learn_at_a_terminal_offers_the_logged_in_host_once(cli, terminal, real_hosts, typed, chosen):
    assert real_hosts["claude"]
    assert cli("learn")["reader"] == "offline"
    answer(terminal("learn"), "Use Claude Code as the model?", typed)
    assert cli("model")["model"] == chosen
    assert "as the model?" not in answer(terminal("learn"))


@pytest.mark.parametrize(("reply", "calls"), [("n", []), ("y", ["guard strong"])])
def test_learn_asks_before_a_call_that_only_looks_for_guards(cli, terminal, history, model, tmp_path, reply, calls):
    for said in ("please don't amend commits", "Hm, the amend broke the review.", "Thanks."):
        history.write(Round("Fix the typo", (Step("git commit --amend"),)), said)
    model.answer(reader={"findings": [{"kind": "correction", "turns": [2], "rule": "Do not amend commits."}]})
    cli("learn", "--max-calls", "1")
    other = ScriptedModel(tmp_path / "other")
    printed = answer(terminal("learn", SELF_EVOLVE_MODEL=other.spec), "[y/N]", reply)
    assert (other.calls(), "The offline reader" in printed) == (calls, not calls)


@pytest.mark.parametrize("key", ["c", "d"])
def test_ctrl_c_or_the_end_of_input_at_a_question_stops_learn(terminal, history, model, cli, key):
    cli("model", "offline")
    history.correct()
    session = terminal("learn", SELF_EVOLVE_MODEL=model.spec)
    session.expect_exact("[y/N]")
    session.sendcontrol(key)
    assert ("What was finished is kept." in answer(session), model.prompts()) == (True, [])


@pytest.mark.parametrize(
    "command",
    [
        *("status", "inbox", "inbox --all", "sync", "sync --since all", "sync --since x"),
        *("learn", "learn --offline", "learn --since x", "learn --since all --offline"),
    ],
)
def test_an_everyday_command_prints_the_same_with_and_without_the_parser(cli, pending, command):
    plain = cli.run(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    parsed = cli.run(*command.split(), "--", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (plain.returncode, plain.stdout) == (parsed.returncode, parsed.stdout)
    assert (" typer\n" in plain.stderr, " typer\n" in parsed.stderr) == (False, True)


def test_the_shell_completes_a_command(cli):
    typed = {"_SELF_EVOLVE_COMPLETE": "complete_bash", "COMP_WORDS": "self-evolve stat", "COMP_CWORD": "1"}
    assert cli.text(env=typed) == "status\n"


def test_uninstall_says_so_when_there_is_no_host(cli):
    assert cli.text("uninstall").splitlines()[0] == "No agent is on PATH, and none has the plugin."
