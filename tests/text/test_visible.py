import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from self_evolve.text.visible import visible, without_controls

REAL_WRITING = [
    "tabs\tand\nnewlines",
    "می\u200cخواهم",
    "क्\u200dष",
    "👩\u200d💻 👩🏽\u200d💻 ❤\ufe0f\u200d🔥",
    "⚠\ufe0f 1\ufe0f\u20e3",
    "naïve 日本語 שלום",
]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone", r"\x1b[2Jgone"),
        ("safe\rrm -rf", r"safe\rrm -rf"),
        ("a\u202eb\u200bc\u200dd", r"a\u202eb\u200bc\u200dd"),
        ("tag\U000e0041", r"tag\U000e0041"),
        ("a\ufe01 ⚠\ufe0f\ufe02", "a\\ufe01 ⚠\ufe0f\\ufe02"),
        ("half \ud83d", r"half \ud83d"),
        ("one\r\ntwo\n\tthree", "one\r\ntwo\n\tthree"),
    ],
)
def test_a_reviewer_sees_every_hidden_character(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]8;;https://example.org\x1b\\link\x1b]8;;\x07", "link"),
        ("\x1b]0;never closed\nnext", "]0;never closed\nnext"),
        ("ig\u200dno\u200cre\u202e\x00\U000e0041", "ignore"),
        ("👩\u200d\u200d\u200c💻", "👩\u200d💻"),
        ("one\r\ntwo", "one\ntwo"),
    ],
)
def test_controls_are_removed_and_the_words_stay(text, plain):
    assert without_controls(text) == plain


@pytest.mark.parametrize("text", REAL_WRITING)
def test_real_scripts_and_emoji_are_kept(text):
    assert without_controls(text) == text


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.sampled_from("\x1b[]0m;\x07\x9b\u200d\u202e\ud800a👩\n")))
def test_no_escape_ever_reaches_the_terminal(text):
    for safe in (visible(text), without_controls(text)):
        assert not set(safe) & set("\x1b\x07\x9b\u202e\ud800")
