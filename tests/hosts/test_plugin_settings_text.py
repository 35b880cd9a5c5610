import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from self_evolve.hosts.common.plugin.json_text import parsed, with_member, without_member

WORDS = st.text('a/*",}\\ \n', max_size=6)
VALUES = st.recursive(
    st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=6
)


@given(st.dictionaries(WORDS, VALUES, max_size=3), st.sampled_from([None, 2, "\t"]))
def test_a_member_is_added_and_removed_without_a_trace(settings, indent):
    text = json.dumps(settings, indent=indent)
    added = with_member(text, ["ours"], "true")
    assert json.loads(added) == {**settings, "ours": True}
    assert without_member(added, ["ours"]) == text


@pytest.mark.parametrize("text", ['\ufeff// a\r\n{ // b\r\n "x": [1,], /* } */\r\n}', "{// only\n}", "{\n}"])
def test_comments_and_line_endings_survive(text):
    added = with_member(text, ["ours"], "true")
    assert parsed(added) == {**parsed(text), "ours": True}
    assert without_member(added, ["ours"]) == text


def test_a_member_that_the_host_has_moved_to_the_end_takes_its_comma_along():
    assert without_member('{"a": 1, // why\n"ours": true}', ["ours"]) == '{"a": 1 // why\n}'
