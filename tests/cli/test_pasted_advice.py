"""A suggested command works when it is pasted into a shell."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import self_evolve
from self_evolve.text.commands import command_line
from self_evolve.text.visible import visible


@pytest.mark.parametrize(
    "word", ["", "a b", "Zoë's", "$HOME;*", '"`x`\\', "~x", "#1", "a\nb'!", "a\u200db", "caf\udce9"]
)
def test_a_word_reaches_the_program_as_it_is(word):
    printed = visible(command_line("%s", word, program="printf"))
    assert subprocess.run(["bash", "-c", printed], capture_output=True, check=True).stdout == os.fsencode(word)


def test_no_suggestion_takes_a_path_or_a_name_without_the_helper():
    takes_text = "allowlist (add|remove)|creation-root|promote|doctor|inspect transcript"
    pattern = re.compile(rf"self-evolve (({takes_text})|[a-z -]+ --skill(-path)?) ['\"]?\{{")
    assert [path for path in Path(self_evolve.__file__).parent.rglob("*.py") if pattern.search(path.read_text())] == []


@pytest.mark.parametrize("name", ["My Skills", "Zoë's skills v1.2"])
def test_the_advice_for_a_linked_folder_approves_that_folder(cli, history, home, project, name):
    (home / name).mkdir()
    (project / ".claude").mkdir()
    (project / ".claude/skills").symlink_to(home / name)
    history.correct()
    draft = ["draft", cli("learn")["lessons"][0]["id"], "--as", "skill"]
    advice = cli.error(*draft)["suggestion"]
    assert cli.error("allowlist", "add", home / name)["suggestion"] == advice
    assert cli(*shlex.split(advice)[1:])["roots"] == [str(home / name)]
    assert cli(*draft)["target"].startswith(str(home / name))
