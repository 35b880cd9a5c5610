"""Files as people save them, and files past the limits."""

import json
import os
from datetime import date

import pytest

from self_evolve.control.values import since
from self_evolve.errors import Problem
from self_evolve.ledger.lines import entries_in, malformed_line_numbers
from self_evolve.prove.cases.eval_sets import read_eval_set
from self_evolve.skills.document import parse
from self_evolve.text.formats import json_value, toml_table

SKILL = "---\nname: dependencies\ndescription: Adds packages, à la carte.\n---\n\n# Rules\n\n- Pin versions.\n"
LEDGER = "".join(f"- 2026-01-1{n} | small-prs | git | Keep café change {n} small.\n" for n in range(3))
SAVINGS = {
    "clean": lambda text: text,
    "Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": lambda text: text.rstrip(),
    "blank lines and trailing spaces": lambda text: text.replace("\n", " \n\n"),
}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_skill_and_a_ledger_give_the_same_however_they_are_saved(cli, history, saving):
    project, saved = history.project("Zoë's [new] shop"), SAVINGS[saving]
    skill = put(project / ".claude/skills/dependencies/SKILL.md", saved(SKILL))
    put(project / ".omp/self-evolve/log.md", saved(LEDGER).replace("café ", "café\xa0"))
    history.correct(folder=project)
    found = {one["target"]: one for one in cli.learn()}
    edit, new = found.pop(str(skill)), *found.values()
    assert (new["observations"], "- Keep café change 2 small.\n" in cli("review", new["id"])["content"]) == (3, True)
    cli.apply(edit)
    lines = [line.strip() for line in parse(skill.read_bytes()).body.splitlines() if line.strip()]
    assert (lines[:2], lines[-1]) == (["# Rules", "- Pin versions."], "- Use pnpm, not npm.")
    assert skill.read_bytes().count(b"\r\n") in (0, skill.read_bytes().count(b"\n"))
    cli("undo", edit["id"])
    assert skill.read_bytes() == saved(SKILL).encode()


def test_accents_work_in_the_c_locale_and_bytes_that_are_no_text_are_named(cli, history):
    project = history.project("Zoë")
    history.correct("No, use pnpm, not npm, at the café.", folder=project)
    there = {"env": {"LC_ALL": "C"}, "cwd": project}
    [found] = cli("learn", **there)["recommendations"]
    cli(*cli.approval(found), **there)
    assert "café" in (project / "CLAUDE.md").read_text()
    assert cli("log", "--topic", "caf\udce9", "Caf\udce9.", cwd=project)["recorded"]
    for error in (cli.error("reject", "caf\udce9"), cli.error("exclude", cwd=history.project("caf\udce9"))):
        assert (error["code"], "caf" in error["message"]) == ("NOT_TEXT", True)


DAYS = ["2026-01-13", "2026/1/13", "2026.01.13", "20260113", "13 Jan 2026", "13-JAN-2026", "January 13th, 2026"]


@pytest.mark.parametrize("day", [*DAYS, "2026年1月13日"])
def test_a_date_that_can_mean_one_day_is_that_day(day):
    lines = [f"- {day} | a | b | c", f"* **{day}** | a | b | c", f"[{day} 09:30]|a|b|c", f"| {day} | a | b | c |"]
    data = "\n".join(["| Date | Topic | Area | Summary |", "|---|---|---|:--|", *lines]).encode()
    read = [(entry.day, entry.topic, entry.area, entry.summary) for entry in entries_in(data)]
    assert (read, [*malformed_line_numbers(data)]) == ([(date(2026, 1, 13), "a", "b", "c")] * 4, [])
    assert since(day) == since("2026-01-13T00:00")


def test_an_ambiguous_date_and_a_lost_accent_are_named_by_line(cli, project):
    ledger = put(project / ".omp/self-evolve/log.md", ("- 01/02/2026 | a | b | c\n" + LEDGER).encode("cp1252"))
    unclear, garbled = cli("log", "--topic", "x", "y", cwd=project)["notes"]
    assert unclear.startswith(f"Not counted in {ledger}: line 1.")
    assert garbled.startswith(f"Not UTF-8 in {ledger}: line 2, 3 and 4.")
    with pytest.raises(Problem, match="01/02/2026"):
        since("01/02/2026")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("- 2026-01-13\ta\tb\tc", "| topic |"), ("- 2026-01-13 | a | b | " + "c" * 64_000, "64,000 characters")],
    ids=["tabs", "long"],
)
def test_a_ledger_line_that_is_not_counted_is_named_with_the_cause(cli, project, line, cause):
    put(project / ".omp/self-evolve/log.md", f"# Log\n2026-01-13\n{line}\n")
    [note] = cli("log", "--topic", "x", "y", cwd=project)["notes"]
    assert ("log.md: line 3." in note, cause in note) == (True, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SKILL.replace("\n", "\r"), "carriage return"),
        (SKILL.replace("description: ", "description:\xa0"), "line 3 has a no-break space"),
        (SKILL.replace("description:", "metadata:\n\ta: b\ndescription:"), "line 4 has a tab"),
        (SKILL.replace("Adds", "\x1b[1mAdds"), "U+001B at line 3"),
    ],
)
def test_what_cannot_be_seen_in_a_frontmatter_is_named(text, cause):
    assert cause in parse(text.encode()).error


def test_an_eval_set_may_be_pasted_from_a_chat_and_annotated(home):
    entry = '{"query": "see http://a/*b*/", "should_trigger": true, "invocation_type": "Explicit.",}'
    path = put(home / "set.json", f"```json\n// Mine\n[\n/* one\n*/ {entry},\n]\n```\n")
    assert [(one.query, one.invocation_type) for one in read_eval_set(path, "a")] == [("see http://a/*b*/", "explicit")]
    with pytest.raises(Problem, match="line 5"):
        read_eval_set(put(path, path.read_text().replace('"query":', '"query"')), "a")


SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "copilot": ".copilot/settings.json",
    "opencode": ".config/opencode/opencode.json",
}


@pytest.mark.parametrize("host", SETTINGS)
def test_malformed_settings_are_named_with_their_line_and_left_alone(cli, home, tmp_path, monkeypatch, host):
    (tmp_path / host).touch(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    text = "a = 1\nb = “x”\n" if host == "codex" else '{"a": 1,\n"b": “x”}'
    settings = put(home / SETTINGS[host], text)
    error = cli.error("install", host)
    assert (error["code"], settings.read_text()) == ("CONFIG_MALFORMED", text)
    assert (str(settings) in error["message"], "line 2" in error["message"]) == (True, True)


@pytest.mark.parametrize(
    ("read", "nested"),
    [
        (json_value, lambda depth: "[" * depth + "]" * depth),
        (toml_table, lambda depth: "a = " + "[" * (depth - 1) + "]" * (depth - 1)),
        (toml_table, lambda depth: "a" + ".a" * (depth - 1) + " = 1"),
    ],
)
def test_settings_may_be_nested_a_hundred_deep(read, nested):
    assert read(nested(100))
    for depth in (101, 100_000):
        with pytest.raises(ValueError, match="more than 100 levels"):
            read(nested(depth))


def huge(path):
    os.truncate(put(path, ""), 20 << 30)


def endless(path):
    put(path, "").unlink()
    os.mkfifo(path)


def deep(path):
    opening = {".toml": "a = ", ".md": "---\na: "}.get(path.suffix, '{"a": ')
    put(path, opening + "[" * 500_000 + "\n---\n" + ">" * 200_000 + "\n" + "- " * 100_000)


def one_line(path):
    opening = "- 2026-01-13 | a | b | " if path.name == "log.md" else SKILL if path.suffix == ".md" else ""
    put(path, opening + "pnpm " * 150_000)


FILES = (
    "CLAUDE.md",
    "AGENTS.md",
    ".git/config",
    ".claude/settings.json",
    ".claude/rules/style.md",
    ".claude/skills/dependencies/SKILL.md",
    ".codex/config.toml",
    ".omp/self-evolve/log.md",
    ".omp/self-evolve/drafts/tabs/SKILL.md",
    "opencode.json",
    "package.json",
    "cases.json",
)


@pytest.mark.parametrize("make", [huge, endless, deep, one_line])
def test_files_past_every_limit_stop_nothing_else_and_fit_in_bounded_memory(cli, history, home, project, model, make):
    history.correct("No, never commit to main.", folder=history.project("other"))
    history.correct()
    history.correct(times=1, host="codex", folder=home / "code/worktree")
    put(project / ".claude/skills/reports/SKILL.md", SKILL.replace("dependencies", "reports"))
    odd = [
        *(project / name for name in FILES),
        *(home / name for name in SETTINGS.values()),
        home / "code/worktree/.git",
    ]
    for path in odd:
        make(path)
    bounded = {"fault": ["limit_memory", 400], "cwd": project}
    assert "Never commit to main." in [one["title"] for one in cli("learn", "--offline", **bounded)["recommendations"]]
    for command in ("status", "health", "catalog", "doctor", "install --dry-run", "log --topic a b", "promote tabs"):
        done = cli.run(*command.split(), "--json", **bounded)
        assert ("Traceback" not in done.stderr, len(done.stdout) < 100_000) == (True, True), (command, done.stderr)
        assert json.loads(done.stdout)
    assert "cases.json" in cli.error("improve", "--skill", "reports", "--eval-set", "cases.json", **bounded)["message"]
