"""The diagnosis can ask why a host does not show a skill to its model."""

import pytest

from self_evolve.control import settings
from self_evolve.doctor.hidden import shows_names_only, why_hidden
from self_evolve.library.library import Library
from self_evolve.workflows.state import open_state
from tests.doctor.odd_skills import put, skill
from tests.support.host_drivers import write


@pytest.fixture
def library(project):
    def as_it_is_now():
        with open_state(create=False) as db:
            return Library.around(db, settings.load(db), project)

    return as_it_is_now


def test_a_folder_that_the_host_does_not_read_is_repaired_with_a_link(library, project):
    path = put(project / ".claude/skills", "notes")

    hidden = why_hidden(path, "codex", library())

    assert (hidden.code, hidden.repair.links) == ("NOT_READ", (str(project / ".agents/skills/notes"),))
    assert hidden.repair.content == hidden.repair.original == path.read_bytes()
    assert why_hidden(path, "claude", library()) is None


def test_unparsable_frontmatter_hides_a_skill_only_from_the_hosts_that_refuse_it(library, project):
    path = put(project / ".claude/skills", "notes", skill("notes", "Use when: asked"))

    hidden = why_hidden(path, "copilot", library())

    assert (hidden.code, hidden.repair.content) == ("REJECTED", skill("notes", '"Use when: asked"').encode())
    assert why_hidden(path, "claude", library()) is None


def test_shadowing_switches_and_the_budget_are_named_and_have_no_repair(library, project, home):
    winner, loser = put(home / ".claude/skills", "notes"), put(project / ".claude/skills", "notes")
    manual = put(project / ".claude/skills", "manual", skill("manual", more="disable-model-invocation: true\n"))
    *_, last = [put(project / ".claude/skills", f"s{n:02}", skill(f"s{n:02}", "x" * 900)) for n in range(40)]

    found = [why_hidden(path, "claude", library()) for path in (loser, manual, last)]

    assert [(one.code, one.repair) for one in found] == [("SHADOWED", None), ("DISABLED", None), ("OVER_BUDGET", None)]
    assert str(winner) in found[0].message


def test_codex_shows_names_only_until_its_setting_says_otherwise(library, home):
    assert [shows_names_only(host, library()) for host in ("codex", "claude")] == [True, False]

    write(home / ".codex/config.toml", "[features]\nomit_skill_descriptions = false\n")

    assert not shows_names_only("codex", library())
