"""What `doctor` reports, and what it keeps quiet about."""

import json
import os
import time

import pytest

from self_evolve.hosts.common.history.sample import Round
from tests.doctor.odd_skills import ODD_SKILLS, put, skill
from tests.support.host_drivers import write
from tests.support.product import DAY

STEPS = "".join(f"{n}. Compare ledger {n} with invoice {n * 7}, and note the gap.\n" for n in range(30))


@pytest.fixture
def root(project):
    return project / ".claude/skills"


def test_findings_come_in_the_order_of_harm(found, install, root, home):
    install("claude", "copilot")
    put(root, "a-runs", skill("a-runs", "Show the state.", body="!`git status`\n"))
    put(root, "b-refers", skill("b-refers", "Fill forms.", body="Read [the guide](guide.md).\n"))
    put(root, "c-cut", skill("c-cut", "Close issue #12 now"))
    put(root, "d-hidden", skill("d-hidden", "In the project."))
    put(home / ".claude/skills", "d-hidden", skill("d-hidden", "Everywhere."))
    (root / "e-gone").symlink_to(home / "nothing")
    put(root, "f-broken", skill("f-broken", "Use when: asked"))

    assert found() == [
        ("REJECTED", "f-broken"),
        ("DANGLING_LINK", "e-gone"),
        ("SHADOWED", "d-hidden"),
        ("DESCRIPTION_CUT", "c-cut"),
        ("DANGLING_REFERENCE", "b-refers"),
        ("RUNS_ON_LOAD", "a-runs"),
    ]


def test_keys_and_names_that_work_are_not_mentioned(found, install, project, root):
    install()
    working = "plain crlf literal manual model-only paths when tools unknown-keys folder capitals trailing-space"
    for folder in working.split():
        put(root, folder, ODD_SKILLS[folder])
    (project / ".agents").mkdir()
    (project / ".agents/skills").symlink_to(root)

    assert found() == []


@pytest.mark.parametrize(
    ("folder", "host", "expected"),
    [
        ("colon", "copilot", [("REJECTED", "error")]),
        ("colon", "claude", []),
        ("bom", "codex", [("REJECTED", "error")]),
        ("hint", "copilot", [("REJECTED", "error")]),
        ("blank-line", "claude", [("FRONTMATTER_IGNORED", "error")]),
        ("dashes", "claude", [("DESCRIPTION_CUT", "error")]),
        ("no-description", "claude", [("NO_DESCRIPTION", "warning")]),
        ("long", "claude", []),
        ("long", "copilot", [("DESCRIPTION_TOO_LONG", "error")]),
        ("longer", "claude", [("DESCRIPTION_TOO_LONG", "warning")]),
        ("longer", "opencode", []),
    ],
)
def test_a_file_is_judged_by_what_the_host_does_with_it(cli, home, folder, host, expected):
    path = put(home / "skills", folder, ODD_SKILLS[folder])

    findings = cli("doctor", path, "--host", host)["findings"]

    assert [(one["code"], one["severity"]) for one in findings] == expected


def test_a_host_that_is_not_installed_matters_only_for_a_file_that_is_unsound(found, install, root):
    install("claude")
    put(root, "colon", ODD_SKILLS["colon"])
    put(root, "hint", ODD_SKILLS["hint"])

    assert found() == [("NOT_PORTABLE", "colon")]


def test_a_crowded_list_is_one_finding_that_names_the_losers(cli, install, root, project):
    install("claude", "opencode")
    paths = [put(root, f"s{n:02}", skill(f"s{n:02}", f"{n}x" * 330)) for n in range(10, 50)]

    checkup = cli("doctor", cwd=project)

    [finding] = checkup["findings"]
    bare = [one["path"] for one in checkup["hosts"][0]["listed"] if not one["description"]]
    assert (finding["code"], finding["hosts"], finding["path"]) == ("OVER_BUDGET", ["claude"], str(root))
    assert finding["related"] == bare == [str(path) for path in paths[23:]]


def test_instructions_count_towards_the_cost_and_a_cut_is_reported(cli, install, project):
    install("codex", "opencode")
    write(project / "AGENTS.md", "a" * 40_000)

    checkup = cli("doctor", cwd=project)

    assert [one["instruction_tokens"] for one in checkup["hosts"]] == [8192, 10_000]
    assert [(one["code"], one["hosts"]) for one in checkup["findings"]] == [("INSTRUCTIONS_CUT", ["codex"])]
    assert "the last 7,232" in checkup["findings"][0]["message"]


def test_each_host_is_said_to_load_the_namesake_that_it_does(cli, install, project, root, home):
    install("claude", "copilot", "opencode")
    own = put(root, "notes", skill("notes", "In the project."))
    other = put(home / ".claude/skills", "notes", skill("notes", "Everywhere."))
    (home / ".copilot/skills").symlink_to(home / ".claude/skills")

    [finding] = cli("doctor", cwd=project)["findings"]

    assert {finding["path"], *finding["related"]} == {str(own), str(other)}
    claude, copilot = ("that", "this") if finding["path"] == str(own) else ("this", "that")
    assert f"Claude Code loads only {claude} one." in finding["message"]
    assert f"Copilot CLI loads only {copilot} one." in finding["message"]
    assert "OpenCode picks either by chance." in finding["message"]


def test_an_installers_copies_for_each_host_matter_only_once_they_differ(found, install, project, root):
    install()
    put(root, "notes", skill("notes", body=STEPS))
    copy = put(project / ".agents/skills", "notes", skill("notes", body=STEPS))
    assert found() == []

    copy.write_text(skill("notes", body=STEPS + "One more.\n"))
    assert found() == [("SHADOWED", "notes")]


def test_two_folders_with_one_name_are_duplicates_for_codex(found, project):
    for folder in ("one", "two"):
        put(project / ".agents/skills", folder, skill("notes"))

    assert found("--host", "codex") == [("DUPLICATE_NAME", "one")]


def test_near_copies_and_rivals_are_found_but_not_siblings_from_one_template(found, root):
    put(root, "audit", skill("audit", "Audit the books.", body=STEPS))
    put(root, "reconcile", skill("reconcile", "Match payments.", body=STEPS.replace("ledger 3 ", "journal 3 ")))
    put(root, "pdf", skill("pdf", "Extract text and tables from PDF documents, and fill in PDF forms."))
    put(root, "pdf-tools", skill("pdf-tools", "Fill in PDF forms, or extract tables from a PDF document."))
    for name in ("django", "laravel"):
        put(root, f"{name}-check", skill(f"{name}-check", f"Verify {name} before release: lint, coverage, security."))

    assert found("--host", "claude") == [("NEAR_DUPLICATE", "reconcile"), ("COMPETING", "pdf")]


def test_near_copies_in_chinese_are_found(found, root):
    body = "首先阅读修改过的文件。然后检查单元测试。确认没有泄露密钥。最后写出审查意见。"
    put(root, "audit", skill("audit", "审查合并请求。", body=body))
    put(root, "check", skill("check", "提交之前自查。", body=f"{body}不要修改作者的代码。"))

    assert found("--host", "claude") == [("NEAR_DUPLICATE", "check")]


def test_a_pair_is_found_in_a_crowd_that_shares_its_common_words(found, root):
    common = "Handle requests about project files, whenever someone asks for general help with"
    for number in range(200):
        own = " ".join(f"{letter}{number:03}" for letter in "abcdefghijklmnop")
        put(root, f"m{number:03}", skill(f"m{number:03}", f"{common} {own}."))
    for name in ("a-books", "z-books"):
        put(root, name, skill(name, f"{common} ledgers, invoices, refunds and payroll."))

    assert found("--host", "opencode") == [("COMPETING", "z-books")]


def test_only_a_file_that_the_skill_really_sends_the_agent_to_is_missed(cli, project, root):
    body = (
        "Read [this](here.md#top), [that](<my notes.md>), [gone](gone.md) and `references/lost.md`.\n"
        "Run ${CLAUDE_SKILL_DIR}/run.py, then the project's scripts/build.sh and [its guide](docs/guide.md).\n"
        "See [a site](https://example.org/a.md), [a part](#part), `[text](link.md)` and [some](path/to/file.md).\n"
        "Keep details apart, e.g. in references/api.md.\n\n```md\n[shown](sample.md)\n```\n"
    )
    folder = put(root, "notes", skill("notes", body=body)).parent
    guide = "Write a SKILL.md. Keep SKILL.md short, with details in `references/aws.md`. Then test the SKILL.md.\n"
    put(root, "skill-guide", skill("skill-guide", "Write skills.", body=guide))
    for path in (folder / "here.md", folder / "my notes.md", project / "docs/guide.md"):
        write(path, "Text.\n")

    [finding] = cli("doctor", cwd=project)["findings"]

    assert finding["message"] == "Not there: gone.md, references/lost.md, run.py."


def test_what_was_meant_as_a_skill_and_cannot_be_opened_is_reported(found, root, home):
    put(root, "lower").rename(root / "lower/skill.md")
    put(root, "pipe").unlink()
    os.mkfifo(root / "pipe/SKILL.md")
    (root / "loop").symlink_to(root / "loop")
    put(root, "linked").unlink()
    (root / "linked/SKILL.md").symlink_to(home / "nothing")

    assert found() == [
        ("REJECTED", "skill.md"),
        ("REJECTED", "pipe"),
        ("DANGLING_LINK", "linked"),
        ("DANGLING_LINK", "loop"),
    ]


def test_hooks_and_inline_commands_are_quoted_without_secrets(cli, project, root):
    hooks = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: make clean\n"
    put(root, "notes", skill("notes", more=hooks, body=f"!`login ghp_{'aB3dE6gH9' * 4}`\n"))

    [finding] = cli("doctor", "--host", "claude", cwd=project)["findings"]

    assert (finding["code"], finding["severity"]) == ("RUNS_ON_LOAD", "note")
    assert "“make clean”" in finding["message"]
    assert "“login " in finding["message"]
    assert "aB3dE6gH9" not in finding["message"]


def test_a_folder_that_no_host_of_mine_reads_is_a_warning_and_one_that_some_read_a_note(cli, install, project, root):
    install("claude", "codex")
    put(root, "for-claude")
    put(project / ".github/skills", "for-nobody")

    findings = cli("doctor", cwd=project)["findings"]

    assert [(one["code"], one["severity"], one["hosts"]) for one in findings] == [
        ("NOT_READ", "warning", ["claude", "codex"]),
        ("NOT_READ", "note", ["codex"]),
    ]


def test_a_skill_is_unused_only_if_enough_sessions_could_have_loaded_it(cli, found, history, home, root):
    def old(path):
        os.utime(path, (time.time() - 20 * DAY,) * 2)
        return path

    everywhere = home / ".claude/skills"
    for name in ("idle", "loaded", "on-record"):
        old(put(everywhere, name))
    old(put(everywhere, "manual", ODD_SKILLS["manual"]))
    put(everywhere, "new")
    (everywhere / "newly-linked").symlink_to(old(put(home / "dotfiles", "newly-linked")).parent)
    old(put(root, "elsewhere"))
    write(home / ".claude.json", {"skillUsage": {"on-record": {"usageCount": 1}}})
    blog = history.project("blog")
    history.correct(times=19, folder=blog)
    cli("sync", "--since", "all")
    assert found() == []

    history.write(Round("Write the post", skill="loaded"), folder=blog)
    cli("sync", "--since", "all")
    assert found() == [("NEVER_USED", "idle")]


@pytest.mark.shared
def test_third_party_skills_are_rejected_as_their_index_says_and_none_is_called_a_rival(cli, shared):
    folder = shared / "real/skills"
    index = json.loads((folder / "index.json").read_text())

    findings = cli("doctor", folder)["findings"]

    rejected = {one["path"] for one in findings if one["code"] == "REJECTED"}
    assert rejected == {str(folder / name / "SKILL.md") for name, entry in index.items() if entry["yaml_failures"]}
    assert not {"COMPETING", "NEAR_DUPLICATE"} & {one["code"] for one in findings}
