"""Everyday tasks that rules tend to be about. With no model, they name a skill and say when to load it."""

from msgspec import Struct

from self_evolve.text.terms import terms

FILLER = "conventions rules guidelines guide tips workflow style standards manager management"
"""Words in a skill's name that say nothing of its topic."""


class Topic(Struct, frozen=True):
    name: str
    occasion: str
    signs: str
    """Words in a rule that point to it."""
    names: str
    """Words that a person's own skill for it would have in its name."""

    def is_named_by(self, name_terms: frozenset[str]) -> bool:
        plain = set(terms(f"{self.names} {self.name}"))
        return bool(name_terms & set(terms(self.names))) and name_terms <= plain


# A rule about two of them goes to the earlier: "lint before you commit" must load when committing.
_TOPICS = (
    Topic(
        "git-commits",
        "committing, branching, pushing or opening a pull request",
        "git commit push rebase squash merge pr branch",
        "git commit",
    ),
    Topic(
        "installing-packages",
        "installing, adding or updating dependencies, or running package scripts",
        "npm pnpm yarn bun npx pip pip3 uv poetry conda dependency lockfile",
        "package dependency deps",
    ),
    Topic(
        "testing",
        "writing, changing or running tests",
        "test pytest unittest jest vitest mock fixture assertion",
        "test",
    ),
    Topic("writing-docs", "writing or changing documentation", "readme docs documentation changelog", "docs"),
    Topic(
        "database-changes",
        "changing a database schema or writing a query or migration",
        "migration sql schema database",
        "database migration",
    ),
    Topic(
        "writing-code",
        "writing or editing code",
        "comment docstring indent tab spaces quote semicolon type import variable function helper lint formatter "
        "camelcase snake_case print log exception hardcode",
        "code coding",
    ),
    Topic("running-python", "running a Python script, module or tool", "python python3 venv virtualenv", "python"),
)


def topic_of(rule: str) -> Topic | None:
    said = set(terms(rule))
    return next((topic for topic in _TOPICS if said & set(terms(topic.signs))), None)
