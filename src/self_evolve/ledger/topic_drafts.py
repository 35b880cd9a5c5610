"""Words the draft for a ledger topic, in the agent's own sentences and with no model."""

import re
from collections.abc import Sequence

from self_evolve.ledger.counted import Line
from self_evolve.ledger.drafts import skill_name
from self_evolve.ledger.lines import slug_of
from self_evolve.ledger.reported import rules_of
from self_evolve.library.catalog import Skill
from self_evolve.library.coverage import contradicted_in, fit, written_in
from self_evolve.library.library import Library
from self_evolve.recommend.change import LEARNED
from self_evolve.recommend.edits import (
    NewSkill,
    SkillNamed,
)
from self_evolve.recommend.records import Draft
from self_evolve.skills.checks import quote_imports
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import listed, one_line
from self_evolve.text.topics import topic_of

_MOST_AREAS = 3


def topic_draft(title: str, lines: Sequence[Line]) -> tuple[Draft, str, str]:
    """Returns the draft, with its skill's description and body."""
    topic, rules = lines[0].entry.topic, tuple(map(quote_imports, rules_of(lines)))
    words = one_line(topic.replace("-", " "), 80)
    areas = list(dict.fromkeys(one_line(cleaned(line.entry.area), 60) for line in lines if line.entry.area != "-"))
    task = topic_of(f"{words} {title}")
    occasion = task.occasion if task else f"a task involves {words}"
    occasion += f", above all in {listed(areas[-_MOST_AREAS:])}" if areas else ""
    description = quote_imports(
        re.sub("[<>`]", "", f"{words.capitalize()}, as this project wants it. Use when {occasion}.")
    )
    bullets = "".join(f"- {rule}\n" for rule in rules)
    source = f"{len(lines)} corrections that an agent reported in the ledger."
    body = f"# Learned: {words.capitalize()}\n\n## Do\n\n{bullets}\n## Source\n\n{source}\n"
    return (
        Draft(title, "agent", (NewSkill(SkillNamed(skill_name(slug_of(topic))), description, rules),)),
        description,
        body,
    )


def skill_covering(topic: str, rules: Sequence[str], library: Library) -> Skill | None:
    """Returns a skill that is named for the topic, says its rules, or is about them and does not say the opposite."""
    said_in = written_in(rules, library)
    if exact := next((s for s in library.skills if s.name == slug_of(topic) or s.path == said_in), None):
        return exact
    opposed = {contradicted_in(rule, library) for rule in rules}
    # A learned skill holds its own lesson and no more, however wide its name is.
    written = [s for s in library.skills if not s.name.startswith(LEARNED) and s.path not in opposed]
    return next((skill for skill in written if 2 * sum(bool(fit(rule, skill)) for rule in rules) > len(rules)), None)
