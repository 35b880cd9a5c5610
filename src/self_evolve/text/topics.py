"""Everyday tasks that rules tend to be about. With no model, they name a skill and say when to load it."""

import re

from msgspec import Struct

from self_evolve.text.memo import memoized
from self_evolve.text.terms import folded, vocabulary

EVERY_TASK = "No description can route to a rule that holds for every task, so it belongs in the instruction file."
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
        return bool(name_terms & vocabulary(self.names)) and name_terms <= vocabulary(f"{self.names} {self.name}")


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


_MANNER = re.compile(
    r"^\W*(?:(?:always|never|please|don't|do not|stop) )*"
    r"(?:answer|reply|respond|speak|talk|apologi[sz]\w+|flatter\w*)\b"
    r"|\b(?:be|keep it|being) (?:\w+ )?(?:concise|brief|terse|verbose|wordy)\b"
    r"|\b(?:your|keep|in|short|shorter|long) (?:answers|replies)\b|\bask (?:me )?(?:first|before)\b"
)


def holds_for_every_task(rule: str) -> bool:
    """Whether the rule is about how the agent talks or when it asks, and names no task."""
    return topic_of(rule) is None and bool(_MANNER.search(folded(rule)))


@memoized
def topic_of(rule: str) -> Topic | None:
    return next((topic for topic in _TOPICS if vocabulary(rule) & vocabulary(topic.signs)), None)
