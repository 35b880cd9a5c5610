import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from self_evolve.skills.document import Document, parse

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 28))


def test_a_skill_is_read_into_its_parts():
    data = b"---\nname: deploy\ndescription: Ship it.\nupdated: 2026-13-45\n---\n# Deploy\n\n---\nmore\n"
    fields = {"name": "deploy", "description": "Ship it.", "updated": "2026-13-45"}
    assert parse(data) == Document("deploy", "Ship it.", fields, "# Deploy\n\n---\nmore\n", "")


@pytest.mark.parametrize("written", ["Ship it.", '"Ship it."', "'Ship it.'", ">\n  Ship\n  it.", "Ship\n  it. # why"])
def test_every_style_of_description_is_read_through_a_bom_and_crlf(written):
    document = parse(f"\ufeff---\nname: 2048\ndescription: {written}\n---".replace("\n", "\r\n").encode())
    assert (document.name, document.description, document.error) == ("2048", "Ship it.", "")


def test_an_unquoted_colon_is_an_error_but_the_skill_is_still_read():
    document = parse(b"---\nname: deploy\ndescription: Use when: shipping\n---\nBody\n")
    assert (document.name, document.description, document.body) == ("deploy", "Use when: shipping", "Body\n")
    assert "not valid YAML at line 3" in document.error


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", "no frontmatter"),
        (b"\n---\nname: a\n---\n", "first line"),
        (b"---\nname: a\n", "not enclosed"),
        (b"---\n---\n", "no name and no description"),
        (b"---\nname: a\ndescription: [b]\n---\n", "no description"),
        (b"---\n- a\n---\n", "key: value"),
        (b"---\nname: a\nname: b\n---\n", "same key twice"),
        (b"---\nname: \xff\n---\n", "not UTF-8"),
        (b"---\na: !!python/object/apply:os.getcwd []\n---\n", "not valid YAML"),
        (b"---\na: !!bool maybe\n---\n", "does not allow"),
        (b"---\na: &a [*a]\n---\n", "too deeply"),
        (b"---\na: " + b"[" * 40 + b"]" * 40 + b"\n---\n", "too deeply"),
        (b"---\na: " + b"[" * 60_000 + b"\n---\n", "nest"),
        (b"---\na: " + b"x" * 70_000 + b"\n---\n", "longer than"),
        (f"---\n{ALIAS_BOMB}---\n".encode(), "too many values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_or_hostile_file_says_what_is_wrong(data, error):
    assert error in parse(data).error


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"[]{}&*!|>'\"#?-:,=\t\n\0a1 \x85", "name: ", "<<: ", "!!int ", "!!set "])))
def test_no_frontmatter_makes_the_parser_raise(pieces):
    assert parse(f"---\n{''.join(pieces)}\n---\nBody".encode()).body.endswith("Body")
