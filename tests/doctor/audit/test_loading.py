import re

import pytest

from self_evolve.workflows.doctor import doctor
from tests.library.test_targets import ONE_TURN, memory_file
from tests.support.host_drivers import write

CENTS, TABS = "- Keep prices in whole cents.\n", "- Always indent with tabs.\n"


def test_codex_loses_the_end_of_a_long_file_from_a_named_line(audit):
    [found] = audit({"AGENTS.md": ("x" * 99 + "\n") * 400}, hosts=["codex"])
    assert (found.code, found.line) == ("INSTRUCTIONS_CUT", 328)
    assert "loses the last 7,232 of this file" in found.message


@pytest.mark.parametrize(
    ("text", "line", "amount"),
    [("- a note\n" * 240, 201, "40 of 240 lines"), (f"- {'é' * 497}\n" * 80, 51, "30 of 80")],
)
def test_memory_past_its_limit_is_a_warning(audit, home, project, text, line, amount):
    write(memory_file(home, project), "- a note\n" * 200)
    assert audit() == []
    write(memory_file(home, project), text)
    [found] = audit()
    assert (found.code, found.severity, found.line) == ("MEMORY_CUT", "warning", line)
    assert found.path == str(memory_file(home, project))
    assert amount in found.message


@pytest.mark.parametrize(
    ("host", "files", "hidden"),
    [
        ("claude", {"CLAUDE.md": TABS}, True),
        ("claude", {"CLAUDE.local.md": TABS}, True),
        ("claude", {"../CLAUDE.md": TABS}, True),
        ("claude", {"../../.claude/CLAUDE.md": TABS}, False),
        ("claude", {"CLAUDE.md": f"@AGENTS.md\n\n{TABS}"}, False),
        ("claude", {"CLAUDE.md": TABS + CENTS}, False),
        ("codex", {"AGENTS.override.md": TABS}, True),
    ],
)
def test_an_agents_file_is_hidden_if_its_rules_do_not_arrive(codes, host, files, hidden):
    assert codes({"AGENTS.md": CENTS, **files}, hosts=[host]) == [("HIDDEN_FILE", "AGENTS.md", 1)] * hidden


def test_an_excluded_file_is_a_note(audit):
    settings = {"claudeMdExcludes": ["**/rules/*.md"]}
    [found] = audit({".claude/rules/a.md": TABS, ".claude/settings.json": settings}, hosts=["claude"])
    assert (found.code, found.severity) == ("EXCLUDED_FILE", "note")


def test_a_rule_that_one_host_lacks_is_drift_unless_it_is_there_in_other_words(audit):
    files = {"CLAUDE.md": f"- Use pnpm, not npm.\n{CENTS}- Claude: use plan mode.\n", "AGENTS.md": "Always use pnpm.\n"}
    [found] = audit(files, hosts=["claude", "codex"])
    assert (found.code, found.severity, found.line, found.hosts) == ("DRIFT", "warning", 2, ("codex",))
    assert found.message == "Codex does not get “Keep prices in whole cents.”. Claude Code does."
    assert audit(hosts=["claude"]) == []


def test_a_host_with_no_file_is_told_once_and_a_rule_in_two_files_is_a_note(audit):
    files = {"CLAUDE.md": CENTS, "GEMINI.md": TABS + CENTS}
    found = audit(files, hosts=["codex", "copilot", "opencode"])
    assert [(one.code, one.severity, one.path.rpartition("/")[2], one.hosts) for one in found] == [
        ("DRIFT", "warning", "CLAUDE.md", ("codex",)),
        ("DRIFT", "note", "GEMINI.md", ("opencode",)),
        ("REPEATED_RULE", "note", "GEMINI.md", ("copilot",)),
    ]


def test_skills_of_separate_collections_clash_only_if_both_are_installed(audit, project):
    skill = "---\nname: ask\ndescription: Asks {}.\n---\n{}"
    files = {f"{folder}/skills/ask/SKILL.md": skill.format(folder, "") for folder in ("one", "two")}
    files |= {"tests/fixtures/broken/SKILL.md": "No frontmatter"}
    files |= {"one/skills/ask/SKILL.md": skill.format("one", "Save the answers to `references/log.md`.")}
    assert [(one.code, one.severity) for one in audit(files, paths=[project])] == [("SHADOWED", "note")]


def test_a_healthy_repository_passes_for_every_host(audit, install, project):
    install()
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    assert audit({"AGENTS.md": f"# Shop\n\n{CENTS}{TABS}- See `src/cart.py`.\n", "src/cart.py": ""}) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"{CENTS}{TABS}- keep prices in **whole cents**", "REPEATED_RULE"),
        ("- Always use pnpm.\n\n- Use npm to install packages.", "CONTRADICTION"),
        ("- Always squash commits.\n## Git\n- Never squash commits.", "CONTRADICTION"),
        (f"{TABS}\n- Indent with spaces.", "CONTRADICTION"),
        ("## Frontend\n- Use npm.\n## Backend\n- Use pnpm.", None),
        ("## apps/web\n- Run the tests before you push.\n## apps/api\n- Run the tests before you push.", None),
        ("- Use `==` for comparisons of prices.\n- Use `===` for comparisons of prices.", None),
        ("- Use `unwrap()` in tests.\n- Never use `unwrap()` in library code.", None),
        ("- Use pnpm.\n## Anti-patterns\n- Use npm.", None),
        ("- Preise sind immer ganze Cent.\n\n- Preise sind immer ganze Cent.", "REPEATED_RULE"),
        ("- Never use `wrap pytest`.\n- Always use `wrap test pytest`.", None),
        ("- Use tabs in Makefiles.\n- Use spaces in YAML.", None),
        ("- Never push to main unless I ask.\n- Push to main after a release.", None),
        ("- Run `ruff format` before committing.\n- CI never runs this file.", None),
        ("## Do not:\n- Use emoji in commits\n## Notes\n- Never use emoji in commits or in replies to people.", None),
        ("1. Run the whole suite with coverage.\n\nThen:\n\n1. Run the whole suite with coverage.", None),
    ],
)
def test_two_rules_that_repeat_or_contradict_are_found_at_the_later(codes, text, code):
    assert codes({"CLAUDE.md": text}) == ([(code, "CLAUDE.md", 3)] if code else [])


def test_cost_is_given_by_host_and_section_and_the_budget_counts_all_that_a_host_loads(audit, project):
    text = f"# Shop\n@package.json\n## Small\n{'a' * 390}\n## Large\n{'b' * 790}\n### Inner\n{'c' * 389}\n"
    assert audit({"CLAUDE.md": text, "package.json": "x" * 400}, hosts=["claude"], budget=506) == []
    checkup = doctor(hosts=["claude"], budget=505)
    assert checkup.hosts[0].instruction_tokens == 506
    assert [(one.title, one.line, one.tokens) for one in checkup.instructions[0].sections] == [
        ("Shop", 1, 406),
        ("Small", 3, 100),
        ("Large", 5, 300),
        ("Inner", 7, 100),
    ]
    assert [(one.code, one.line) for one in checkup.findings] == [("OVER_TOKEN_BUDGET", 5)]


WAYS_TO_IMPORT = [
    "See @X, then",
    "See @X: a",
    "See @X.",
    "(@X)",
    "(or @X)",
    "**@X**",
    '"@X"',
    "@X#top",
    "    @X",
    "a:@X",
]


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_the_real_host_loads_and_skips_what_the_audit_says(name, real_hosts, audit, home, project):
    host = real_hosts[name]
    host.act_with(lambda *_: "Done.")
    host.trust(project)
    ways = [way.replace("X", f"docs/{number}.md") for number, way in enumerate(WAYS_TO_IMPORT)]
    files = {f"docs/{number}.md": f"MARK{number}" for number in range(len(ways))}
    files |= {
        "CLAUDE.md": "\n\nText\n\n".join([*ways, "@AGENTS.md"]),
        "AGENTS.md": "MARKagents",
        "../CLAUDE.md": "MARKabove",
    }
    write(memory_file(home, project), "a\n" * 199 + "MARKlast\nb\nMARKcut\n")
    findings = audit(files, hosts=[name])
    host.run(project, *ONE_TURN[name], "Hello")
    marks = re.findall(r"MARK\w+", host.model.requests[-1].text)

    loaded = [
        re.findall(r"MARK\w+", (project / path).read_text()) for path in doctor(hosts=[name]).hosts[0].instruction_files
    ]
    assert {found[0] for found in loaded if found} == set(marks)
    skipped = {(one.line - 1) // 4 for one in findings if one.code == "SKIPPED_IMPORT"}
    assert skipped == {number for number in range(len(ways)) if f"MARK{number}" not in marks} != set()
    assert {"MARK0", "MARK1"} <= set(marks)
    assert sum(one.code == "LOADED_TWICE" for one in findings) == marks.count("MARKagents") - 1
