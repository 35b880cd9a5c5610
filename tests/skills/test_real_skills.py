"""Skills from public repositories, with every oddity that their authors left in them."""

import json
import re
import shutil

import pytest

from self_evolve.apply import files
from self_evolve.errors import Problem
from self_evolve.library.catalog import skills_under
from self_evolve.skills.checks import check_skill
from self_evolve.skills.document import parse
from self_evolve.skills.edit import add_bullets, headings, set_description
from self_evolve.skills.reading import digest
from self_evolve.skills.roots import Root
from self_evolve.skills.scan import Scan

pytestmark = pytest.mark.shared

DESCRIPTION = 'Use when: the "release" isn\'t out yet #1 — café'
DESCRIPTION_ENTRY = re.compile(rb"^description:.*\n(?:[ \t\r]*\n|[ \t].*\n)*", re.MULTILINE)


@pytest.fixture
def library(shared, home):
    """A writable copy, as each file's path and its entry in the index."""
    folder = shutil.copytree(shared / "real/skills", home / "skills", copy_function=shutil.copyfile)
    index = json.loads((folder / "index.json").read_text())
    assert len(index) == 120
    for name in index:
        (folder / name).chmod(0o755)
    return {folder / name / "SKILL.md": entry for name, entry in index.items()}


def test_every_skill_is_read(library, home):
    skills = skills_under([Root(folder, "global", "claude") for folder in (home / "skills").iterdir()], [], Scan())
    assert {skill.path for skill in skills} == set(library)
    for skill in skills:
        failures = library[skill.path]["yaml_failures"]
        assert skill.body
        assert ("malformed" in skill.not_a_target) == bool(failures), skill.path
        assert bool(skill.description) == ("no_frontmatter" not in failures), skill.path


def test_a_description_edit_changes_nothing_else_and_is_undone_exactly(library):
    refused = []
    for path, entry in library.items():
        original = path.read_bytes()
        try:
            edited = set_description(original, DESCRIPTION)
        except Problem:
            refused.append(entry["yaml_failures"])
            continue
        assert (parse(edited).description, parse(edited).error) == (DESCRIPTION, "")
        assert DESCRIPTION_ENTRY.sub(b"", edited, 1) == DESCRIPTION_ENTRY.sub(b"", original, 1)
        assert check_skill(original, edited, path.parent.name) == [], path
        files.replace(path, digest(original), edited)
        assert path.read_bytes() == edited
        files.replace(path, digest(edited), original)
        assert path.read_bytes() == original
    assert refused == [["no_frontmatter"]] * 4


def test_a_rule_can_be_added_under_any_heading(library):
    for path in library:
        original = path.read_bytes()
        for heading in (None, *headings(original)[:6], "Learned"):
            edited = add_bullets(original, ["Use pnpm, not npm."], heading)
            remaining = iter(edited.splitlines())
            assert all(line in remaining for line in original.splitlines())
        assert check_skill(original, edited, path.parent.name) == [], path
