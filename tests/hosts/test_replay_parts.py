"""What is staged, and what counts as only looking around."""

import pytest

from self_evolve.hosts.common.replay.stage import Staged
from self_evolve.hosts.common.replay.stand_ins import stand_ins, write_stand_ins
from self_evolve.hosts.common.replay.steps import shell_use


def staged_files(home, skills):
    write_stand_ins(stand_ins(skills), home / "stage")
    return {str(path.relative_to(home)): path.read_text() for path in home.rglob("SKILL.md")}


def test_a_staged_skill_keeps_only_what_routing_needs(home):
    content = (
        b"---\nname: other\ndescription: Use when: shipping\nallowed-tools: Bash\nfuture-key: run\n"
        b"disable-model-invocation: true\n---\n!`make` @~/notes.txt\n!`make more`\n"
    )
    assert staged_files(home, [Staged("deploy", content)]) == {
        "stage/deploy/SKILL.md": "---\nname: deploy\ndescription: 'Use when: shipping'\n"
        "disable-model-invocation: true\n---\nmake /notes.txt\n"
    }


def test_no_name_leads_out_of_the_stage_or_takes_anothers_folder(home):
    names = ["../../up", "a/b", "a-b", "..", "A-B"]
    files = staged_files(home, [Staged(name, f"---\ndescription: Is {name}\n---\n".encode()) for name in names])

    assert sorted(files) == ["stage/a-b/SKILL.md", "stage/up/SKILL.md"]
    assert "Is a-b" in files["stage/a-b/SKILL.md"]


@pytest.mark.parametrize("command", ["ls -la", "git status && cat a | head", "rg 'a|b' 2>/dev/null", "sed -n 1,9p a"])
def test_a_look_is_passed_over(command):
    assert shell_use(command).only_looks


@pytest.mark.parametrize("command", ["ls; npm i", "cat a > b", "find . -delete", "ls $(make)", "git push", "lsof"])
def test_anything_else_is_an_action(command):
    assert not shell_use(command).only_looks
