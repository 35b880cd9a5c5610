"""The parts of the JavaScript package that need no OpenCode, run in Node."""

import json
import shutil
import subprocess

import pytest

from self_evolve.hosts.opencode.plugin import PACKAGE


def evaluate(module, body):
    if not shutil.which("node"):
        pytest.skip("NODE IS NOT INSTALLED, so parts of the OpenCode plugin were not tested.")
    script = f"import * as part from {json.dumps((PACKAGE / module).as_uri())}\nconsole.log(JSON.stringify({body}))"
    done = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_quotes_group_typed_words_and_nothing_else_is_special():
    typed = """self-evolve reject a1 --reason="not now" 'a b' don't won't $(date); C:\\skills"""
    expected = ["reject", "a1", "--reason=not now", "a b", "don't", "won't", "$(date);", "C:\\skills"]
    assert evaluate("typed.js", f"part.words({json.dumps(typed)})") == expected


def test_escape_sequences_and_invisible_characters_are_spelled_out():
    text = "\x1b[2Ja\u202eb\u200b\U000e0041\r\n\tñ"
    assert (
        evaluate("visible.js", f"part.visible({json.dumps(text)})") == "\\u{1b}[2Ja\\u{202e}b\\u{200b}\\u{e0041}\n\tñ"
    )


@pytest.mark.parametrize(
    ("seconds", "answer"), [(59, True), (60, "The confirmation ran out after 60 seconds. Nothing was changed.")]
)
def test_a_confirmation_lasts_less_than_a_minute(seconds, answer):
    confirming = f"""await (() => {{
      Date.now = () => 0
      const DialogConfirm = (dialog) => {{ Date.now = () => {seconds * 1000}; dialog.onConfirm() }}
      const ui = {{ DialogConfirm, dialog: {{ replace: (draw) => draw(), clear() {{}} }} }}
      return part.dialogs({{ ui }}).confirm("Apply?", "").catch((error) => error.message)
    }})()"""
    assert evaluate("center/dialogs.js", confirming) == answer
