import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from self_evolve.errors import Problem
from self_evolve.skills.document import parse
from self_evolve.skills.edit import add_bullets, headings, new_skill, replace_text, set_description

HEAD = "---\nname: deploy\ndescription: Ship it.\n---\n"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
SYNTAX = [*"\n\r\t \"'\\#:-*>|[]`<&\x85\u2028é😀", "---", "\n---\n", "hooks: ", "```", "1. ", "yes", "word", "<!--"]
texts = (st.lists(st.sampled_from(SYNTAX)).map("".join) | st.text()).filter(lambda text: text.strip().strip("\0 -"))
STYLES = ["Old text", '"Old"', "'Old'", ">\n  Old\n  text", "|-\n    Old\n\n    text", "Old\n  text"]


def refusal(edit, *arguments):
    with pytest.raises(Problem) as raised:
        edit(*arguments)
    assert raised.value.code == "CANNOT_EDIT"
    return raised.value.message


def test_a_new_skill_is_plain_to_read():
    assert new_skill("deploy", "Ship it.", "# Deploy\r\n\r\n- Test first.") == (
        f"{HEAD}\n# Deploy\n\n- Test first.\n".encode()
    )


@seeded
@given(texts)
def test_no_description_breaks_out_of_a_new_skill(text):
    data = new_skill("deploy", text, "Body")
    assert parse(data).fields == {"name": "deploy", "description": text.strip()}
    assert data.count(b"---") == 2


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (" Old  # why", "New", " New  # why"),
        (" Old", "Use when: x #1", ' "Use when: x #1"'),
        (" Old", "true", ' "true"'),
        (" 'Old'", "It's new", " 'It''s new'"),
        (' "Old"', "New", ' "New"'),
        (" >- # why\n    Old\n    text\n\n# next", "New: text", " >- # why\n    New: text\n\n# next"),
        (" |\n  Old", "One\nTwo", " |\n  One\n  Two"),
        (" >\n  Old\n  text", "Old text", " >\n  Old\n  text"),
        ("", "New", " New"),
        (" Use when: broken", "Use when: mended", ' "Use when: mended"'),
    ],
)
def test_a_description_keeps_its_style_and_comments(old, text, new):
    skill = "---\nname: a\ndescription:{}\nmetadata:\n  description: inner\n---\ndescription: body"
    assert set_description(skill.format(old).encode(), text) == skill.format(new).encode()


def test_a_missing_description_is_added():
    assert set_description(b"---\nname: deploy\n---\n", "Ship it.") == HEAD.encode()


@seeded
@given(texts, st.sampled_from(STYLES), st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n"]))
def test_a_description_edit_changes_nothing_else(text, style, bom, newline):
    above, written, below = (
        part.replace("\n", newline).encode()
        for part in (f"{bom}---\n# é😀\nz: 1\ndescription: ", style, "\n\nname:   a # kept\n---\nBody")
    )
    edited = set_description(above + written + below, text)
    assert edited.startswith(above)
    assert edited.endswith(below)
    assert list(parse(edited).fields) == ["z", "description", "name"]
    assert parse(edited).description == text.strip()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"# No frontmatter\n", "no frontmatter"),
        (b"---\nname: [a\ndescription: b\n---\n", "not valid YAML"),
        (b"---\nname: &n a\ndescription: *n\n---\n", "another field"),
        (HEAD.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_description_that_cannot_be_changed_alone_is_refused(data, reason):
    assert reason in refusal(set_description, data, "New")


@pytest.mark.parametrize(
    ("before", "heading", "after"),
    [
        ("", None, "- New\n"),
        ("\ufeff", "Rules", "\ufeff## Rules\n\n- New\n"),
        ("  - A\n- B\n", None, "  - A\n- B\n- New\n"),
        ("Prose", None, "Prose\n\n- New"),
        ("- Old\r\n\r\n", None, "- Old\r\n- New\r\n\r\n"),
        (HEAD.rstrip(), None, f"{HEAD}\n- New"),
        (f"{HEAD}# Deploy\n", "## Rules", f"{HEAD}# Deploy\n\n## Rules\n\n- New\n"),
        ("## Rules\n* A\n  * B\n\nProse\n## Next\n", "rules", "## Rules\n* A\n  * B\n* New\n\nProse\n## Next\n"),
        ("Rules\n-----\nProse\n\n### Sub\n- A\n", "Rules", "Rules\n-----\nProse\n\n- New\n\n### Sub\n- A\n"),
        ("## Rules\nNext\n====\n", "Rules", "## Rules\n\n- New\n\nNext\n====\n"),
        ("```\n## Rules\n- A\n```\n", "Rules", "```\n## Rules\n- A\n```\n\n## Rules\n\n- New\n"),
        ("## Rules\n~~~~sh\n- A\n~~~", "Rules", "## Rules\n~~~~sh\n- A\n~~~\n~~~~\n\n- New"),
        ("Prose\n\n[link]: /path\n", None, "Prose\n\n[link]: /path\n\n- New\n"),
    ],
)
def test_a_bullet_goes_where_a_person_would_put_it(before, heading, after):
    assert add_bullets(before.encode(), ["New"], heading) == after.encode()


def test_a_bullet_is_never_hidden_in_an_unclosed_comment():
    assert "unclosed comment" in refusal(add_bullets, b"<!-- notes\n", ["New"], None)


@seeded
@given(texts)
def test_no_text_breaks_out_of_its_bullet(text):
    edited = add_bullets(b"## Rules\n- Old\n\n## Next\n", [text], "Rules").decode()
    opened = [token.tag for token in MarkdownIt().parse(edited) if token.nesting >= 0 and token.type != "inline"]
    assert opened == ["h2", "ul", "li", "p", "li", "p", "h2"]


LINES = [
    "",
    "## Rules",
    "# Other",
    "- item",
    "  - sub",
    " * star",
    "1. step",
    "prose",
    "```",
    "  ```",
    "> quote",
    "===",
]


@seeded
@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n"]), st.sampled_from([None, "Rules"]))
def test_adding_a_bullet_only_inserts_and_never_into_code(lines, newline, heading):
    before = newline.join(lines)
    after = add_bullets(before.encode(), ["NEW"], heading).decode()
    added = len(after) - len(before)
    assert any(after[:cut] + after[cut + added :] == before for cut in range(len(before) + 1))
    assert "NEW" in [token.content for token in MarkdownIt().parse(after) if token.type == "inline"]


def test_a_replacement_follows_the_files_line_ends_and_skips_the_frontmatter():
    before = f"{HEAD}Ship it.\nNow.".replace("\n", "\r\n").encode()
    assert replace_text(before, "Ship it.", "Test\\1.\nShip.").endswith(b"it.\r\n---\r\nTest\\1.\r\nShip.\r\nNow.")
    assert replace_text(before, "\nNow", " Later").endswith(b"---\r\nShip it. Later.")


@pytest.mark.parametrize(
    ("data", "old", "new", "reason"),
    [
        (HEAD + "Body", "deploy", "x", "not in the body"),
        ("aaa", "aa", "x", "more than once"),
        ("Body", "", "x", "empty"),
        ("Body", "Body", "---\nhooks: x\n---\n", "frontmatter"),
    ],
)
def test_a_replacement_needs_exactly_one_place_in_the_body(data, old, new, reason):
    assert reason in refusal(replace_text, data.encode(), old, new)


def test_headings_leave_out_frontmatter_and_code():
    assert headings(f"{HEAD}# One #\n```\n# no\n```\nTwo `x`\n---\n> # quoted\n".encode()) == ["One", "Two `x`"]
