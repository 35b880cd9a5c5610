"""Every edit, on generated files: it is refused, or it does what it says and nothing else."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from self_evolve.errors import Problem
from self_evolve.skills import edit
from self_evolve.skills.document import parse
from tests.skills.test_edit import LINES, STYLES, seeded, texts

bodies = st.lists(st.sampled_from([*LINES, "---", "hooks: x", "é😀", "<!--"]), max_size=12).map("\n".join)
heads = st.builds(
    "---\nname:{}\n{}description: {}\n---\n".format,
    st.sampled_from([" a", " 'a'  # why", "\n  a", " >-\n  a", "", "\ta"]),
    st.sampled_from(["", "# note\n", "metadata:\n  name: inner\n"]),
    st.sampled_from(STYLES),
)
EDITS = {
    "set_description": lambda data, text, _: edit.set_description(data, text),
    "extend_description": lambda data, text, _: edit.extend_description(data, text),
    "set_name": lambda data, *_: edit.set_name(data, "new-name"),
    "add_bullets": lambda data, text, _: edit.add_bullets(data, [text], "Rules"),
    "insert_lines": lambda data, text, line: edit.insert_lines(data, text, below=line),
    "replace_text": lambda data, text, line: edit.replace_text(data, line, text),
}
edits = st.tuples(st.sampled_from(list(EDITS)), texts | bodies, st.sampled_from(LINES))


def edited(data, name, text, line):
    try:
        return EDITS[name](data, text, line)
    except Problem as problem:
        return problem.code


@seeded
@given(st.binary() | texts.map(str.encode) | st.builds("---\n{}\n---\n".format, texts).map(str.encode), edits)
def test_any_bytes_are_edited_or_refused(data, step):
    result = edited(data, *step)
    assert result == "CANNOT_EDIT" or "not UTF-8" not in parse(result).error


@seeded
@given(heads | st.just("") | st.just("---\nhooks: x\n"), bodies, st.lists(edits, min_size=1, max_size=4))
def test_each_edit_keeps_to_its_own_part_of_the_file(head, body, steps):
    data = (head + body).encode()
    for step in steps:
        if (result := edited(data, *step)) == "CANNOT_EDIT":
            continue
        before, after = parse(data), parse(result)
        own = {"set_name": "name", "set_description": "description", "extend_description": "description"}.get(step[0])
        assert before.fields | {own: ""} == after.fields | {own: ""}
        assert own is None or after.body == before.body
        data = result


@seeded
@given(heads, bodies, edits.filter(lambda step: "\r" not in step[1]))
def test_a_byte_order_mark_and_crlf_change_nothing_but_themselves(head, body, step):
    def from_notepad(data):
        return data if isinstance(data, str) else b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")

    clean = (head + body).encode()
    assert edited(from_notepad(clean), *step) == from_notepad(edited(clean, *step))


@seeded
@given(heads, bodies, texts)
def test_setting_a_description_twice_is_setting_it_once(head, body, text):
    with suppress(Problem):
        once = edit.set_description((head + body).encode(), text)
        assert (edit.set_description(once, text), parse(once).description) == (once, text.strip())
