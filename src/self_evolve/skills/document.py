"""A SKILL.md as the hosts see it."""

from typing import Any

from msgspec import Struct


class Document(Struct, frozen=True):
    """A parsed SKILL.md. With an `error`, the other fields hold whatever could still be read."""

    name: str
    description: str
    fields: dict[str, Any]
    body: str
    error: str


def parse(data: bytes) -> Document:
    """Returns the document, and never raises. `error` is "" for strict YAML that gives a name and a description."""
    from self_evolve.skills.frontmatter import body_start, read_frontmatter

    try:
        text = data.decode()
    except UnicodeDecodeError:
        return Document("", "", {}, "", "The file is not UTF-8 text.")
    frontmatter = read_frontmatter(text)
    texts = {key: value.text.strip() for key, value in frontmatter.values.items()}
    missing = " and no ".join(key for key in ("name", "description") if not texts.get(key))
    return Document(
        name=texts.get("name", ""),
        description=texts.get("description", ""),
        fields=frontmatter.fields,
        body=text[body_start(text) :],
        error=frontmatter.error or (f"The frontmatter has no {missing}." if missing else ""),
    )
