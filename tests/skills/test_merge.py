"""Making a change, or taking it back, in a file that has been edited since."""

import pytest

from self_evolve.skills.merge import Conflict, merge

HEAD = "---\nname: a\ndescription: Adds packages.\n---\n"
# Before Apply, after it, now, and after Undo.
UNDONE = {
    "a line added below": ("- x\n", "- x\n- a\n", "- x\n- a\n- p\n", "- x\n- p\n"),
    "both neighbours edited": ("- x\n- y\n", "- x\n- a\n- y\n", "- X\n- a\n- Y\n", "- X\n- Y\n"),
    "a moved line": ("- x\n- y\n- z\n", "- x\n- y\n- z\n- a\n", "- a\n- x\n- y\n- z\n", "- x\n- y\n- z\n"),
    "an unused heading": ("x\n", "x\n\n## H\n\n- a\n", "p\nx\n\n## H\n\n- a\n", "p\nx\n"),
    "a heading in use": ("x\n", "x\n\n## H\n\n- a\n", "x\n\n## H\n\n- a\n- p\n", "x\n\n## H\n\n- p\n"),
    "a renamed heading": ("x\n", "x\n## H\n- a\n", "x\n## P\n- a\n- p\n", "x\n## P\n- p\n"),
    "a later section": ("x\n", "x\n\n## H\n\n- a\n", "x\n\n## H\n\n- a\n\n## P\n\np\n", "x\n\n## P\n\np\n"),
    "a spaced list": ("- x\n", "- x\n\n- a\n", "- x\n\n- a\n\n- p\n", "- x\n\n- p\n"),
    "a created file": (None, "- a\n", "- a\n- p\n", "- p\n"),
    "a created file with other line ends": (None, "- a\n", "\ufeff- a\r\n", None),
    "a created skill": (None, f"{HEAD}\n# A\n\n- a\n", f"{HEAD}\n# A\n\n- a\n- p\n", f"{HEAD}\n# A\n\n- p\n"),
    "a mended line": ("- x\n- old\n", "- x\n- new\n", "- p\n- x\n- new\n- q\n", "- p\n- x\n- old\n- q\n"),
    "a removed line": ("- x\n- old\n- y\n", "- x\n- y\n", "- p\n- x\n- y\n", "- p\n- x\n- old\n- y\n"),
    "a removed line that is back": ("- x\n- old\n", "- x\n", "- old\n- p\n- x\n", "- old\n- p\n- x\n"),
    "a description": (HEAD, HEAD.replace("s.", "s. More."), HEAD.replace("s.", "s. More.") + "p\n", f"{HEAD}p\n"),
    "line ends changed since": ("- old\n", "- new\n", "- new\r\n- p\r\n", "- old\r\n- p\r\n"),
    "mixed line ends": ("- x\r\n- y\n", "- x\r\n- y\n- a\n", "- x\r\n- y\n- a\n- p\r\n", "- x\r\n- y\n- p\r\n"),
    "a byte order mark": ("\ufeff", "\ufeff- a\n", "\ufeff- a\n- p\n", "\ufeff- p\n"),
    "no final newline": ("- x", "- x\n- a", "- p\n- x\n- a", "- p\n- x"),
    "the same line before": ("- a\n# H\n", "- a\n# H\n- a\n", "p\n- a\n# H\n- a\n", "p\n- a\n# H\n"),
    "the same line since": ("# G\n# H\n", "# G\n# H\n- a\n", "# G\n- a\n# H\n- a\n", "# G\n- a\n# H\n"),
    "the same line beside it": ("- x\n", "- x\n- a\n", "- x\n- a\n- a\n", "- x\n- a\n"),
    "the other copy deleted": ("- a\n# H\n", "- a\n# H\n- a\n", "# H\n- a\n", "# H\n"),
    "bytes that are no text": ("- x\n", "- x\n- a\n", "\udcff\n- x\n- a\n", "\udcff\n- x\n"),
}
REFUSED = {
    "reworded": ("- x\n", "- x\n- a\n", "- x\n- a, always\n"),
    "deleted": ("- x\n", "- x\n- a\n", "- p\n- x\n"),
    "one of two lines edited": ("- x\n", "- x\n- a\n- b\n", "- x\n- a\n- B\n"),
    "given a sub-item": ("- x\n", "- x\n- a\n", "- x\n- a\n  - p\n"),
    "a code block added to": ("x\n", "x\n```\na\n```\n", "x\n```\na\np\n```\n"),
    "deleted, with a copy left": ("- a\n# H\n", "- a\n# H\n- a\n", "p\n- a\n# H\n"),
    "deleted, with a copy beside it": ("- x\n- a\n", "- x\n- a\n- a\n", "p\n- x\n- a\n"),
    "copied, then reworded": ("x\ny\n", "x\ny\n- Use pnpm.\n", "- Use pnpm.\nx\ny\n- Use pnpm 9.\n"),
    "a mended line edited": ("- run old\n", "- run new\n", "- run new now\n"),
    "a description edited": (HEAD, HEAD.replace("s.", "s. More."), HEAD.replace("s.", "s. More. Mine.")),
    "no place for a removed line": ("- x\n- old\n", "- x\n", "mine\n"),
}
# The file when it was drafted, with the change, now, and with the change then.
MADE = {
    "the same place": ("- x\n", "- x\n- b\n", "- x\n- a\n", "- x\n- a\n- b\n"),
    "the same new file": (None, "- b\n", "- a\n", "- a\n- b\n"),
    "the same new heading": ("x\n", "x\n\n## H\n\n- b\n", "x\n\n## H\n\n- a\n", "x\n\n## H\n\n- a\n- b\n"),
    "another new heading": ("x\n", "x\n\n## G\n- b\n", "x\n\n## H\n- a\n", "x\n\n## H\n- a\n\n## G\n- b\n"),
    "above a new heading": ("- x\n", "- x\n- b\n", "- x\n\n## H\n- a\n", "- x\n- b\n\n## H\n- a\n"),
    "a heading that has gone": ("x\n\n## H\n\n- a\n", "x\n\n## H\n\n- a\n- b\n", "x\n", "x\n\n## H\n\n- b\n"),
    "a file that has gone": ("- a\n", "- a\n- b\n", None, "- b\n"),
    "the same new skill": (None, f"{HEAD}\n# A\n\n- b\n", f"{HEAD}\n# A\n\n- a\n", f"{HEAD}\n# A\n\n- a\n- b\n"),
    "no final newline": ("- x", "- x\n- b", "- x\n- a", "- x\n- a\n- b"),
}


def as_bytes(texts):
    return [None if text is None else text.encode(errors="surrogateescape") for text in texts]


@pytest.mark.parametrize("case", UNDONE)
def test_only_the_changes_own_lines_are_taken_back(case):
    before, after, now, expected = as_bytes(UNDONE[case])
    assert merge(after, before, now) == expected


@pytest.mark.parametrize("case", REFUSED)
def test_lines_that_were_edited_are_not_taken_back(case):
    before, after, now = as_bytes(REFUSED[case])
    with pytest.raises(Conflict):
        merge(after, before, now)


@pytest.mark.parametrize("case", MADE)
def test_a_change_is_made_beside_another(case):
    *given, expected = as_bytes(MADE[case])
    assert merge(*given) == expected
