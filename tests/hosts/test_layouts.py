import json

import pytest

from self_evolve.hosts.claude import layout as claude
from self_evolve.hosts.codex import layout as codex
from self_evolve.hosts.copilot import layout as copilot
from self_evolve.hosts.opencode import layout as opencode

OPENCODE_OWN = [".config/opencode/skills", ".config/opencode/skill", ".opencode/skills", ".opencode/skill"]


@pytest.fixture
def project(tmp_path):
    return tmp_path / "shop"


def write(path, text="- A rule\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def paths(roots):
    return [root.path for root in roots]


@pytest.mark.parametrize(
    ("layout", "in_project", "in_home"),
    [
        (claude, [".claude/skills"], [".claude/skills"]),
        (codex, [".agents/skills", ".codex/skills"], [".agents/skills", ".codex/skills"]),
        (copilot, [".github/skills", ".agents/skills", ".claude/skills"], [".copilot/skills", ".agents/skills"]),
        (
            opencode,
            [".agents/skills", ".claude/skills", ".opencode/skills", ".opencode/skill"],
            [".agents/skills", ".claude/skills", *OPENCODE_OWN],
        ),
    ],
)
def test_each_host_lists_its_roots_best_first(layout, in_project, in_home, home, project):
    assert [(root.path, root.reach) for root in layout.skill_roots(project)] == [
        (project / name, "project") for name in in_project
    ]
    assert [(root.path, root.reach) for root in layout.skill_roots(None)] == [
        (home / name, "global") for name in in_home
    ]
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("layout", "variable", "root", "instructions"),
    [
        (claude, "CLAUDE_CONFIG_DIR", "skills", "CLAUDE.md"),
        (codex, "CODEX_HOME", "skills", "AGENTS.md"),
        (copilot, "COPILOT_HOME", "skills", "copilot-instructions.md"),
        (opencode, "OPENCODE_CONFIG_DIR", "skill", "AGENTS.md"),
        (opencode, "XDG_CONFIG_HOME", "opencode/skills", "opencode/AGENTS.md"),
    ],
)
def test_a_hosts_own_variable_moves_its_folder(layout, variable, root, instructions, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert tmp_path / "moved" / root in paths(layout.skill_roots(None))
    assert layout.instruction_files(None) == [tmp_path / "moved" / instructions]


def test_copilot_reads_added_folders(home, monkeypatch):
    monkeypatch.setenv("COPILOT_SKILLS_DIRS", f"{home}/one,{home}/two")
    write(home / ".copilot/settings.json", json.dumps({"skillDirectories": [f"{home}/three"]}))
    assert paths(copilot.skill_roots(None))[2:] == [home / "one", home / "two", home / "three"]


def test_opencode_reads_the_last_layer_of_skill_paths(home, project):
    write(home / ".config/opencode/opencode.json", '{"skills": {"paths": ["~/replaced"]}}')
    write(
        home / ".config/opencode/opencode.jsonc",
        '{"$schema": "https://example.org", // mine\n "skills": {"paths": ["~/a", "{env:HOME}/b", "local", /**/],},}',
    )
    assert paths(opencode.skill_roots(None))[6:] == [home / "a", home / "b"]
    assert paths(opencode.skill_roots(project))[4:] == [project / "local"]


def test_a_project_cannot_configure_a_root_outside_itself(home, project):
    write(project / "opencode.json", '{"skills": {"paths": ["tools", "../other", "~/private"]}}')
    assert paths(opencode.skill_roots(project))[4:] == [project / "tools"]
    assert len(opencode.skill_roots(None)) == 6


@pytest.mark.parametrize("broken", ["{", "[]", '{"skills": {"paths": "x"}}', '{"skills": {"paths": [1]}}'])
def test_broken_configuration_leaves_the_standard_roots(broken, home, monkeypatch):
    write(home / ".config/opencode/opencode.json", broken)
    monkeypatch.setenv("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1")
    assert paths(opencode.skill_roots(None)) == [home / name for name in OPENCODE_OWN]


@pytest.mark.parametrize(
    ("layout", "present", "loaded"),
    [
        (claude, [], ["CLAUDE.md"]),
        (claude, ["AGENTS.md"], ["AGENTS.md"]),
        (claude, ["AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], [".claude/CLAUDE.md", "CLAUDE.local.md"]),
        (codex, ["CLAUDE.md"], ["AGENTS.md"]),
        (codex, ["AGENTS.md", "AGENTS.override.md"], ["AGENTS.override.md"]),
        (copilot, [], ["AGENTS.md"]),
        (copilot, ["CLAUDE.md", ".github/copilot-instructions.md"], [".github/copilot-instructions.md", "CLAUDE.md"]),
        (opencode, ["CLAUDE.md"], ["CLAUDE.md"]),
        (opencode, ["CLAUDE.md", "AGENTS.md"], ["AGENTS.md"]),
    ],
)
def test_instruction_files_are_the_ones_the_host_loads(layout, present, loaded, project):
    for name in present:
        write(project / name)
    assert layout.instruction_files(project) == [project / name for name in loaded]


def test_codex_falls_back_to_the_names_in_its_configuration(home, project):
    write(home / ".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    team = write(project / "TEAM.md")
    assert codex.instruction_files(project) == [team]


def test_claude_code_loads_unconditional_rules_and_imports_inside_the_project(project, tmp_path):
    main = write(project / "CLAUDE.md", "@AGENTS.md and @../outside.md, not `see @quoted.md`")
    imported = write(project / "AGENTS.md", "@CLAUDE.md")
    rule = write(project / ".claude/rules/style.md")
    write(project / ".claude/rules/api.md", "---\npaths: [api/**]\n---\n")
    write(project / "quoted.md")
    write(tmp_path / "outside.md")
    assert claude.instruction_files(project) == [main, rule, imported]
