import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from rich.cells import cell_len

from self_evolve.hosts.common.history.protocol import Source
from self_evolve.hosts.common.history.sample import Round, Step, iso_time
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import history as history_of
from self_evolve.hosts.registry import usage
from self_evolve.report.page import page_of
from self_evolve.ui.report_page import report_page
from self_evolve.workflows.report import report
from self_evolve.workflows.state import open_state
from tests.support.host_drivers import write
from tests.support.product import DAY, PNPM, snapshot, write_skill

SEED = Round("Seed it", (Step("python seed.py", "bash: python: command not found"), Step("python3 seed.py")))
MONDAY = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()


def counts(one):
    return one.sessions, one.turns, one.tool_calls, one.failed_tool_calls, one.corrections


def with_times(path, seconds, tokens):
    """Spreads a Claude Code transcript's rows over time, and gives each answer a count of tokens."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    start = datetime.fromisoformat(rows[0]["timestamp"]).timestamp()
    for number, row in enumerate(rows):
        row["timestamp"] = iso_time(start + number * seconds)
        if row["type"] == "assistant":
            row["message"] |= {"id": row["uuid"], "usage": {"output_tokens": tokens, "cache_read_input_tokens": 9000}}
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def test_it_counts_by_week_host_and_project_and_a_copied_session_once(history):
    blog = history.project("blog")
    first = history.write(SEED, PNPM, started=MONDAY)
    first.with_name("copy.jsonl").write_bytes(first.read_bytes())
    history.write(SEED, host="codex", folder=blog, started=MONDAY + 15 * DAY)
    found = report(0)
    assert counts(found) == (2, 3, 4, 2, 1)
    assert [(one.name, one.turns) for one in found.weeks] == [("2026-03-02", 2), ("2026-03-09", 0), ("2026-03-16", 1)]
    assert {one.name: counts(one) for one in found.hosts} == {"claude": (1, 2, 2, 1, 1), "codex": (1, 1, 2, 1, 0)}
    assert {one.name: one.turns for one in found.projects} == {str(history.project()): 2, str(blog): 1}
    assert counts(report(MONDAY + DAY)) == (1, 1, 2, 1, 0)


@pytest.mark.parametrize(("gap", "seconds"), [(10, 60), (3600, 360)])
def test_a_failure_costs_the_time_until_the_next_call_and_never_a_long_pause(history, gap, seconds):
    for _ in range(3):
        with_times(history.write(SEED), gap, tokens=50)
    [one] = report(0).costliest
    assert one.title == "Run `python3` instead of `python`."
    assert (one.count, one.sessions, one.seconds, one.tokens) == (3, 3, seconds, 150 if gap == 10 else 0)


def test_a_request_for_one_task_and_a_failing_test_are_not_listed(history):
    history.correct("No, write the plan.")
    for _ in range(3):
        history.write(
            Round("Fix the total", (Step("pytest", "FAILED tests/test_cart.py::test_total - assert 1 == 2"),))
        )
    found = report(0)
    assert (found.costliest, found.corrections, found.failed_tool_calls) == ([], 3, 3)


def test_the_command_for_an_older_history_reads_that_far_back(history):
    for day in range(3):
        history.write(SEED, started=MONDAY - day * DAY)
    assert [one.command for one in report(0).costliest] == ["self-evolve learn --since all"]


def test_it_names_the_skills_that_never_load(history, project):
    write(project / "CLAUDE.md", "x" * 4000)
    for name in ("release", "minutes"):
        write_skill(project / ".claude/skills", name, "Use when asked.")
    history.write(Round("Ship it", skill="release"))
    [one] = report(0).overhead
    assert (one.instruction_tokens, one.skills, one.never_loaded) == (1000, 2, ["minutes"])


def test_the_command_follows_the_lesson_from_learn_to_outcomes(cli, history):
    def listed():
        return [(one["count"], one["tokens"], one["command"]) for one in cli("report")["costliest"]]

    history.correct()
    assert listed() == [(3, None, "self-evolve learn")]
    [found] = cli.learn()
    assert listed() == [(3, None, f"self-evolve review {found['id']}")]
    cli.apply(found)
    assert listed() == [(3, None, "self-evolve outcomes")]
    assert cli("report")["changes"] == cli("outcomes")


def test_it_stores_nothing_and_leaves_out_off_periods_and_excluded_projects(cli, history, home):
    history.correct()
    before = snapshot(home)
    assert (cli("report")["turns"], snapshot(home)) == (6, before)
    private = history.project("private")
    history.write(SEED, folder=private)
    cli("exclude", cwd=private)
    cli("off")
    history.write(SEED, started=time.time())
    cli("on")
    printed = cli.text("report", "--json")
    assert (json.loads(printed)["turns"], json.loads(printed)["tool_calls"], "private" in printed) == (6, 0, False)
    assert b"pnpm" not in cli.stored_bytes()


def test_it_fits_one_screen(cli, history, project):
    write(project / "AGENTS.md", "# Shop\n")
    for number, tool in enumerate(["yarn", "bower", "gulp", "grunt", "lerna", "mocha", "karma", "babel", "turbo"]):
        rule = f"No, never use {tool} in the storefront's {'very long ' * 9 * (number % 2)}{tool}-scripts."
        history.correct(rule, host=list(HOSTS)[number % 4])
    for found in cli.learn()[:3]:
        cli.apply(found)
    lines = cli.text("report", env={"COLUMNS": 80}).splitlines()
    assert "Applied changes (2 of 3: self-evolve outcomes)" in lines
    assert (len(lines) < 24, max(map(len, lines)) <= 80) == (True, True), lines


@pytest.mark.parametrize("columns", [40, 80])
def test_wide_and_hidden_characters_fit_and_no_command_is_cut(cli, history, columns):
    for number, name in enumerate(["店舗" * 20, "a\x1b[2J\nb" * 9]):
        history.correct(
            f"No, never use {['yarn', 'gulp'][number]} in {'倉庫計画'[number::2] * 30}.", folder=history.project(name)
        )
    lines = cli.text("report", env={"COLUMNS": columns}).splitlines()
    assert max(map(cell_len, lines)) < columns, lines
    assert sum(line.endswith("  self-evolve learn") for line in lines) == 2


def test_an_agent_gets_whole_titles(cli, history, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    rule = "ever use yarn in the storefront's release scripts, since the staging servers have only pnpm installed."
    history.correct(f"No, n{rule}")
    assert f"  N{rule}\n" in cli.text("report")


def test_the_same_rule_in_several_projects_is_one_item(cli, history):
    for name in ("north", "south", "south"):
        history.correct(times=1, folder=history.project(name))
    [one] = report(0).costliest
    assert (one.count, one.projects, one.project) == (3, 2, str(history.project("south")))
    assert "Use pnpm, not npm. (2 projects)\n" in cli.text("report")


def test_every_view_names_a_project_alike(cli, history):
    for name in ("north", "old/south", "new/south"):
        history.correct(times=1, folder=history.project(name))
    for _ in range(3):
        history.write(SEED, folder=history.project("new/south"))
    found = report(0)
    for view in (cli.text("report"), page_of(found), report_page(found, 200).plain):
        assert all(name in view for name in ("3 projects", "north", "~/code/old/south", "~/code/new/south")), view
        assert "code/north" not in view


def test_an_item_gives_its_lesson_and_its_recommendation_unless_it_is_redacted(cli, history):
    def ids(*flags):
        return [(one["lesson"], one["recommendation"]) for one in cli("report", *flags)["costliest"]]

    history.correct()
    assert ids() == [(None, None)]
    [found] = cli.learn()
    assert (ids(), ids("--redact")) == ([(None, found["id"])], [(None, None)])
    cli("reject", found["id"])
    assert (ids(), ids("--redact")) == ([(found["lesson"], None)], [(None, None)])


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"])
@pytest.mark.parametrize(
    ("content", "unreadable"), [(b"not\nJSON\n", 1), (b"\0" * 4096, 1), (b"", 0), (b'{"type": "us', 0)], ids=range(4)
)
def test_a_transcript_of_garbage_is_unreadable_and_one_that_is_just_begun_is_not(history, host, content, unreadable):
    damaged = history.write(SEED, host=host)
    damaged.write_bytes(damaged.read_bytes() + b"one bad line\n")
    history.write(SEED, host=host).write_bytes(content)
    found = report(0)
    assert (found.sessions, found.unreadable) == (1, unreadable)


def test_an_opencode_session_of_garbage_is_unreadable(history):
    with closing(sqlite3.connect(history.write(SEED, host="opencode"), isolation_level=None)) as database:
        database.execute("UPDATE message SET data = 'garbage'")
    assert report(0).unreadable == 1


def test_the_first_report_lists_the_repeated_request_that_learn_drafts(cli, history):
    for said in ("Commit and update changelog.md when you're done.", "update changelog too", "now update changelog"):
        history.correct(said, times=2)
    before = cli("report")
    [found] = cli.learn()
    assert [one["title"] for one in before["costliest"]] == [found["title"]]
    assert before["corrections"] == cli("report")["corrections"] == 6


def test_a_rule_that_was_taken_back_is_not_listed(history):
    history.correct()
    history.correct("Forget the pnpm rule.", times=1)
    assert report(0).costliest == []


def test_a_snoozed_recommendation_is_still_the_command(cli, history):
    history.correct()
    [found] = cli.learn()
    cli("snooze", found["id"])
    assert [one["command"] for one in cli("report")["costliest"]] == [f"self-evolve review {found['id']}"]


def test_what_a_model_found_is_listed_without_another_call(cli, history, model):
    history.correct("hm, this is a pnpm shop")
    [found] = cli.learn()
    calls = model.calls()
    [one] = cli("report")["costliest"]
    assert (one["count"], one["command"], model.calls()) == (3, f"self-evolve review {found['id']}", calls)


def test_a_time_in_the_future_counts_as_now(cli, history):
    history.correct()
    path = history.write(SEED)
    rows = [json.loads(line) | {"timestamp": "9999-12-31T23:59:59Z"} for line in path.read_text().splitlines()]
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    found = cli("report", "--html", "report.html", env={"TZ": "JST-9"})
    assert (found["turns"], len(found["weeks"]) <= 3, found["last"] < "9") == (7, True, True)


def test_tokens_spent_while_off_are_not_counted(cli, history):
    now = time.time()
    for _ in range(3):
        with_times(history.write(Round(PNPM, (Step("ls"), Step("pwd"))), started=now - 1000), 10, tokens=50)
    [before] = report(0).costliest
    cli("status")
    with open_state() as db, db:
        db.execute("INSERT INTO blind_periods VALUES (NULL, ?, ?)", (now - 995, now - 985))
    [after] = report(0).costliest
    assert (before.tokens, after.tokens) == (300, 150)


def test_an_applied_guard_is_listed_unless_its_project_is_excluded(cli, history, home, project):
    history.correct()
    cli.apply(cli("guard", "add", "--command", "zanzibar", "--say", "Use pnpm.", cwd=project))
    assert cli("report")["changes"] == cli("outcomes") != []
    assert "too early: stopped 0 calls" in cli.text("report", "--html", "report.html")
    assert "Before:" not in (home / "report.html").read_text()
    assert "zanzibar" not in cli.text("report", "--redact", "--json")
    cli("exclude", cwd=project)
    assert cli("report")["changes"] == []


def test_the_rate_before_a_change_is_not_shown_without_what_it_leaves_out(cli, history, home):
    history.correct()
    cli.apply(cli.learn()[0])
    assert "too early: no session counted since" in cli.text("report", "--html", "report.html")
    assert "leaving out the 3 that led to the change" in (home / "report.html").read_text()


def test_with_no_history_it_says_what_to_do(cli):
    assert cli.text("report", "--html=~/a.html").endswith("Wrote ~/a.html\nNext: self-evolve report --since all\n")


def test_a_page_replaces_only_an_earlier_page(cli, history, home):
    history.correct()
    write(home / "index.html", "mine")
    for name in ("index.html", "notes.md", "missing/report.html"):
        assert cli.error("report", "--html", name)["code"] == "INVALID_FLAG"
    assert (home / "index.html").read_text() == "mine"
    assert [cli("report", "--html", "report.html")["html"] for _ in range(2)] == [str(home / "report.html")] * 2


def test_a_redacted_report_holds_no_quote_path_or_name(cli, history, home, project):
    write_skill(project / ".claude/skills", "zanzibar", "Use when asked.")
    history.correct()
    for _ in range(3):
        history.write(SEED)
    cli.apply(cli.learn()[0])
    printed = cli.text("report", "--redact", "--html", "report.html")
    whole = printed + (home / "report.html").read_text() + cli.text("report", "--redact", "--json")
    whole += cli.text("report", "--redact", "--json", "--html", home / "report.html")
    assert [word for word in ("pnpm", "python", "shop", "zanzibar", str(home)) if word in whole] == []
    assert "A correction" in printed


@pytest.mark.parametrize(("host", "tokens"), [("claude", 15), ("codex", 15), ("opencode", 15)])
def test_the_tokens_of_a_real_hosts_request_are_read(real_hosts, project, host, tokens):
    started = time.time()
    real_hosts[host].chat(project, ["Add a date picker"])
    sources = [one for one in history_of(host).sources() if isinstance(one, Source)]
    [(at, count)] = [one for source in sources for one in usage(host).spent(source)]
    assert (count, started <= at <= time.time()) == (tokens, True)


def test_copilots_tokens_are_those_that_it_wrote(history):
    path = history.write("Add a date picker", host="copilot", started=MONDAY)
    path.write_text(path.read_text().replace('"content":"Done."', '"content":"Done.","outputTokens":42'))
    [source] = history_of("copilot").sources()
    assert list(usage("copilot").spent(source)) == [(MONDAY, 42)]
