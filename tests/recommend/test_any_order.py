"""Changes of every kind, made by the real editors and undone in every order."""

from itertools import permutations

import pytest

from self_evolve.errors import Problem
from self_evolve.library.instructions import with_rules
from self_evolve.recommend.edits import ExactBytes, InstructionFile
from self_evolve.recommend.rebase import without_undone
from self_evolve.recommend.records import Draft, Recommendation
from self_evolve.recommend.removal import reverse_files
from self_evolve.skills import edit

TEXT = "# Shop\n\nAbout it.\n\n## Tests\n\n- Run python in src.\n- Stale.\n\n## Style\n\nPlain words.\n"
FOLDED = "---\nname: a\ndescription: >\n  Adds packages" + ", and more" * 8 + "\n---\n\n"


def rule(word, heading=None):
    return word, lambda data: with_rules(data or b"", [f"Mind {word}."], heading)


def mend(old, new):
    return new, lambda data: edit.replace_text(data, old, new)


def sentence(word):
    return word, lambda data: edit.extend_description(data, f"Also use when: {word} is named in the request.")


def bullet(word):
    new = edit.new_skill("a", "Adds packages.", f"# A\n\n- Mind {word}.\n")
    return word, lambda data: edit.add_bullets(data, [f"Mind {word}."], None) if data else new


RULES = [rule("one"), rule("two"), rule("six", "New"), rule("ten", "New")]
REMOVAL = "", lambda data: edit.replace_lines(data, {"- Stale.": ""})
CASES = {
    "no file": (None, RULES),
    "empty": ("", RULES),
    "new headings": (TEXT, RULES),
    "spaced": ("# A\n\n- x\n\n- y\n\n\n", RULES),
    "numbered": ("## Rules\n1. x\n2. y\n", RULES),
    "sections": (TEXT, [rule("one", "Style"), rule("two", "Style"), rule("six", "Shop"), rule("ten", "Shop")]),
    "mends": (TEXT, [mend("python", "python3"), rule("one", "Tests"), REMOVAL, mend("in src", "in lib")]),
    "the same line twice": (TEXT, [("", rule("one", heading)[1]) for heading in ("Tests", "Style", "New", "New")]),
    "a new skill": (None, [bullet("one"), bullet("two"), sentence("six"), bullet("ten")]),
    "descriptions": (FOLDED + TEXT, [sentence("one"), sentence("two"), bullet("six")]),
    "quoted descriptions": ("---\nname: a\ndescription: Adds\n---\n", [sentence("one"), sentence("two")]),
}
SAVED = {
    "plain": lambda text: text,
    "CRLF with a mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
}


def applied_in_turn(path, data, edits):
    changes, draft = {}, Draft("", "offline", (ExactBytes(InstructionFile()),))
    for number, (word, change) in enumerate(edits):
        original, data = data, change(data)
        changes[str(number)] = Recommendation(
            str(number), word, None, "applied", draft, str(path), original, data, (), 0, 0
        )
    path.write_bytes(data)
    return changes


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", CASES)
def test_undoing_all_changes_in_any_order_ends_at_the_original_bytes(tmp_path, case, saved):
    text, edits = CASES[case]
    path, original = tmp_path / "file.md", None if text is None else SAVED[saved](text).encode()
    for order in permutations(map(str, range(len(edits)))):
        applied, waiting = applied_in_turn(path, original, edits), list(order)
        while waiting:
            change = applied[waiting.pop(0)]
            try:
                [file] = reverse_files(change, [*applied.values()])
            except Problem as problem:
                # A skill cannot pass to a change that only extended its description.
                assert (case, problem.suggestion[-6:]) == ("a new skill", "undo 2"), order  # noqa: PT017
                waiting.append(change.id)
                continue
            path.write_bytes(file.content or b"")
            del applied[change.id]
            applied |= {one.id: one for one in without_undone(change, [*applied.values()])}
            now = " ".join(path.read_text().split())
            assert all(one.lesson in now for one in applied.values()), order
            assert not change.lesson or change.lesson not in now, order
        assert file.content == original, order
