import sys

import pytest

from self_evolve.errors import Problem
from self_evolve.workflows import decide
from self_evolve.workflows.add import add
from self_evolve.workflows.review import review
from tests.doctor.conftest import install  # noqa: F401
from tests.library.test_targets import ONE_TURN
from tests.support.host_drivers import write
from tests.support.product import PNPM, snapshot
from tests.support.terminal import Terminal

CENTS = "Keep prices in whole cents"
ALL = "claude codex copilot opencode"


@pytest.fixture
def set_up(install, project, monkeypatch):  # noqa: F811
    def make(hosts, files):
        install(*hosts.split())
        for name, content in files.items():
            write(project / name, content)
        monkeypatch.chdir(project)

    return make


def applied(rule=CENTS, **options):
    shown = review(add(rule, **options).id)
    decide.approve(shown.id, shown.approve)
    return shown


@pytest.mark.parametrize(
    ("hosts", "files", "effects"),
    [
        ("claude", {}, "create CLAUDE.md"),
        (ALL, {}, "create AGENTS.md"),
        (ALL, {"AGENTS.md": "A"}, "change AGENTS.md"),
        ("claude codex", {"AGENTS.md": "A", "CLAUDE.md": "C\n\n@AGENTS.md"}, "change AGENTS.md"),
        ("claude copilot", {"AGENTS.md": "A", "CLAUDE.md": "C\n\n@AGENTS.md"}, "change CLAUDE.md"),
        ("claude codex", {"AGENTS.md": "A", "CLAUDE.md": "C"}, "change CLAUDE.md, change AGENTS.md"),
        ("claude codex", {"AGENTS.md": "A", "CLAUDE.md": "See AGENTS.md"}, "change AGENTS.md, change CLAUDE.md"),
        ("claude codex", {"AGENTS.md": "A", "../CLAUDE.md": "Up"}, "change AGENTS.md, create CLAUDE.md"),
        (ALL, {"AGENTS.md": "Same", "CLAUDE.md": "Same"}, "change CLAUDE.md, change AGENTS.md"),
        (ALL, {"AGENTS.md": "A", "CLAUDE.md": "C"}, "change AGENTS.md, create .claude/CLAUDE.md"),
        ("claude codex", {"CLAUDE.md": "C"}, "change CLAUDE.md, create AGENTS.md"),
        (ALL, {"CLAUDE.md": "C"}, "change CLAUDE.md, link AGENTS.md"),
        (ALL, {"CLAUDE.md": f"{CENTS}."}, "link AGENTS.md"),
        ("claude codex", {"AGENTS.md": "A", "CLAUDE.md": f"{CENTS}."}, "change AGENTS.md"),
    ],
)
def test_a_rule_reaches_each_host_once_and_undo_leaves_nothing(set_up, project, hosts, files, effects):
    set_up(hosts, files)
    before = snapshot(project)
    shown = applied()
    assert ", ".join(f"{one.verb} {one.path.removeprefix(f'{project}/')}" for one in shown.effects) == effects
    assert not any("twice" in note or "not see" in note for note in shown.notes)
    assert add(CENTS).id is None
    decide.undo(shown.id)
    assert snapshot(project) == before


def test_a_host_that_cannot_get_it_exactly_once_is_named(set_up, project):
    set_up("claude codex copilot", {"AGENTS.md": "A", "CLAUDE.md": "@AGENTS.md"})
    assert "Copilot CLI will get it twice, through the files that the other hosts need." in review(add(CENTS).id).notes
    write(project / "AGENTS.md", "x" * 32_760)
    assert any(
        note.startswith("Codex will not see this rule. Codex reads only") for note in review(add(CENTS).id).notes
    )


def test_each_file_gets_the_rule_under_its_own_heading_and_in_its_own_style(set_up, project):
    set_up("claude codex", {"AGENTS.md": "## Git\n\n- Sign.\n\n## Testing\n\n- Be quick.\n"})
    (project / "CLAUDE.md").write_bytes(b"\xef\xbb\xbf## Tests\r\n\r\n* Use fakes.\r\n\r\n## Git\r\n\r\n* Sign.\r\n")
    applied("Run the tests with `-x`.")
    assert (project / "AGENTS.md").read_text().endswith("- Be quick.\n- Run the tests with `-x`.\n")
    assert b"* Use fakes.\r\n* Run the tests with `-x`.\r\n\r\n## Git" in (project / "CLAUDE.md").read_bytes()


@pytest.mark.parametrize(
    ("written", "is_there"),
    [
        ("- **Keep prices in whole cents.**", True),
        ("**Keep prices in whole cents.** Floats drift, and every tax report has to add up.", True),
        ("Be exact. Always keep prices\nin whole cents.", True),
        ("- Keep prices in whole dollars.", False),
        ("- Never keep prices in whole cents.", False),
        ("- Keep prices in whole cents unless a tax applies.", False),
        ("<!-- Keep prices in whole cents -->", False),
    ],
)
def test_only_a_line_that_says_all_of_the_rule_counts_as_having_it(set_up, project, written, is_there):
    set_up("claude", {"CLAUDE.md": f"# Shop\n\n{written}\n"})
    added = add(CENTS)
    assert (added.id is None, [(one.path, one.line) for one in added.already]) == (
        is_there,
        [(str(project / "CLAUDE.md"), 3)] * is_there,
    )


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ("- Use `==` for comparisons", "Use `===` for comparisons"),
        ("- Delete branches with git branch -d", "Delete branches with git branch -D"),
        ("- Convert dates from UTC to local time", "Convert dates from local time to UTC"),
        ("## Things to avoid\n- Commit directly to main", "Commit directly to main"),
    ],
)
def test_a_rule_that_differs_in_a_sign_or_a_direction_is_another_rule(set_up, written, rule):
    set_up("claude", {"CLAUDE.md": written})
    assert add(rule).already == []


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1), (2, 1, 0)])
def test_the_link_for_codex_stays_until_the_last_rule_that_needs_it_is_undone(set_up, project, order):
    set_up(ALL, {"CLAUDE.md": "- C\n"})
    before = snapshot(project)
    ids = [applied(rule).id for rule in (CENTS, "Never log card numbers", "Sign each commit")]
    for number in order:
        assert (project / "AGENTS.md").is_symlink()
        decide.undo(ids[number])
    assert snapshot(project) == before


def test_a_redraft_still_reaches_every_host(cli, set_up, project):
    set_up("claude codex", {"AGENTS.md": "- A\n", "CLAUDE.md": "- C\n"})
    added = add(CENTS)
    for flags in (["--rule", "Store prices as integers"], ["--as", "skill"], ["--as", "instruction"]):
        cli("draft", added.lesson, "--offline", *flags)
    assert cli("review", added.id)["token_cost"] == {"every_session": 14, "when_loaded": 0}
    cli.apply({"id": added.id})
    assert all("Store prices" in (project / name).read_text() for name in ("AGENTS.md", "CLAUDE.md"))


def test_a_contradiction_is_named_with_its_line(set_up, project):
    set_up("claude", {"CLAUDE.md": "# Shop\n\n- Use npm.\n"})
    added = add("Use pnpm, not npm")
    assert [(one.line, one.text) for one in added.contradicts] == [(3, "Use npm.")]
    assert f'Line 3 of {project}/CLAUDE.md seems to say the opposite: "Use npm."' in review(added.id).notes


def test_a_global_or_personal_rule_stays_out_of_the_teams_files(set_up, home, project):
    set_up(ALL, {"CLAUDE.md": "C"})
    files = {".claude/CLAUDE.md", ".codex/AGENTS.md", ".copilot/copilot-instructions.md"}
    shown = applied("Answer in British English", everywhere=True)
    assert (shown.reach, {path.removeprefix(f"{home}/") for path in shown.paths}) == ("global", files)
    assert add("Answer in British English").id is None
    shown = applied("Start from `src/cart/main.py`", personal=True)
    assert shown.paths == [str(project / "CLAUDE.local.md")]
    assert "Codex will not see this rule." in shown.notes


def test_several_rules_wait_side_by_side_and_each_applies(set_up, project):
    set_up("claude codex", {"AGENTS.md": "- A\n", "CLAUDE.md": "- C\n"})
    ids = [add(rule).id for rule in (CENTS, "Keep prices in one table", CENTS)]
    assert ids[0] == ids[2] != ids[1]
    for shown in map(review, ids[:2]):
        decide.approve(shown.id, shown.approve)
    assert (project / "AGENTS.md").read_text() == f"- A\n- {CENTS}\n- Keep prices in one table\n"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (" - ", "empty"),
        ("a " * 300, "may have 500"),
        ("Use API_TOKEN=k3Jx9qLm2Zp7Rt5w", "password"),
        ("Run !`id`", "on load"),
    ],
)
def test_a_rule_that_cannot_go_in_a_file_is_refused(set_up, rule, cause):
    set_up("claude", {})
    with pytest.raises(Problem, match=cause):
        add(rule)


def test_outside_a_project_it_asks_for_global(cli):
    assert "--global" in cli.error("add", CENTS)["suggestion"]


def test_a_skill_can_be_asked_for(cli, set_up, project):
    set_up("claude", {})
    added = cli("add", "Squash commits before merging", "--as", "skill")
    cli.apply(added)
    assert added["form"] == "skill"
    assert cli("add", "Squash commits before merging", "--as", "skill")["id"] is None
    assert "- Squash commits before merging\n" in (project / added["target"]).read_text()


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_an_added_rule_survives_learning_and_is_followed_by_outcomes(cli, history, set_up, flags):
    set_up("claude", {})
    added = cli("add", "Use pnpm, not npm", *flags)
    assert [one["id"] for one in cli.learn()] == [added["id"]]
    cli.apply(added)
    assert [(one["id"], one["verdict"]) for one in cli("outcomes")] == [(added["id"], "too-early")]
    history.say_now(PNPM, 4)
    cli.learn()
    [outcome] = cli("outcomes")
    assert (outcome["id"], outcome["verdict"]) == (added["id"], "not-helping")


def test_a_rule_that_was_being_learned_takes_over_that_lesson_and_its_evidence(cli, history, set_up):
    set_up("claude", {})
    history.correct()
    [learned] = cli.learn()
    added = cli("add", "Always use pnpm instead of npm")
    assert (added["id"], added["observations"], len(cli("inbox"))) == (learned["id"], 3, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "is_applied"), [("y", True), ("n", False)])
def test_at_a_terminal_one_key_decides(set_up, project, key, is_applied):
    set_up("claude", {})
    with Terminal([sys.executable, "-m", "self_evolve", "add", *CENTS.split()], project) as terminal:
        terminal.wait_until(lambda: terminal.has_drawn("Apply it?"), "the question")
        assert terminal.has_drawn(f"+- {CENTS}")
        terminal.wait_until(terminal.has_exited, "the end", repeating=key)
    assert (project / "CLAUDE.md").exists() == is_applied


def test_each_real_host_gives_its_model_each_added_rule_once(cli, real_hosts, history, project):
    hosts = [real_hosts[name] for name in ONE_TURN]
    other = history.project("other")
    write(project / "CLAUDE.md", "C\n")
    write(other / "CLAUDE.md", "C\n")
    write(other / "AGENTS.md", "A\n")
    for host in hosts:
        host.act_with(lambda *_: "Done.")
        host.trust(project)
        host.trust(other)
    cli.apply(cli("add", "Answer in British English", "--global"))
    for folder in (project, other):
        cli.apply(cli("add", CENTS, cwd=folder))
        for host in hosts:
            printed = host.run(folder, *ONE_TURN[host.name], "Hello")
            prompt = printed if host.name == "codex" else host.model.requests[-1].text
            assert (host.name, prompt.count(CENTS), prompt.count("in British English")) == (host.name, 1, 1)
