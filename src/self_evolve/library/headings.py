"""Judges, with no model, how well a rule fits each section of an instruction file."""

import re

from msgspec import Struct

from self_evolve.library.sections import Section, Sections
from self_evolve.text.terms import is_specific, terms, vocabulary, weight


class _Topic(Struct, frozen=True):
    signs: str
    """Words in a rule that point to it."""
    titles: str
    """Words in a heading that name it."""


_COMMANDS = _Topic("", "commands scripts development tooling shell cli")
_TOPICS = (
    _Topic("test pytest unittest jest vitest mock fixture assert coverage e2e", "test qa"),
    _Topic("commit amend stage push", "commit git vcs"),
    _Topic("git rebase squash branch worktree gitignored", "git branch vcs"),
    _Topic("pr prs gh", "pr prs pull github contributing git"),
    _Topic("error exception log", "error exception logging"),
    _Topic("lint linter formatter formatting typecheck prettier eslint ruff mypy", "lint formatting checks quality"),
    _Topic(
        "naming comment docstring indent tab semicolon type import variable function helper spelling refactor "
        "parameter class",
        "style conventions standards coding",
    ),
    _Topic("release changelog changeset publish semver", "release changelog changeset publishing versioning"),
    _Topic("install dependency lockfile npm pnpm yarn pip uv poetry", "install dependencies setup"),
    _Topic("readme docs documentation", "docs documentation"),
    _Topic("migration sql schema database", "database migration"),
    _Topic("secret credential password token", "security secrets"),
    _Topic("deploy staging production", "deployment deploy"),
)

_PLAIN_TITLE_WORDS = (
    "general important key core critical golden ground basic main common other additional misc miscellaneous global "
    "read follow working work agent agents ai assistant claude codex copilot project repository team personal "
    "development and best"
)
_RULES = "rules guidelines instructions practices agreements preferences principles"
_LESSER_RULES = "conventions notes gotchas pitfalls tips reminders lessons learnings"
_GENERAL_IN_OTHER_LANGUAGES = re.compile(r"regeln|règles|reglas|regras|规则|规范|注意事项|ルール|注意事項|규칙", re.I)
_BANS = re.compile(r"\W*(?:never|don'?ts?|do not|avoid|forbidden|anti-?patterns?)\W*", re.IGNORECASE)
_DESCRIBES = re.compile(
    r"\b(?:architecture|overview|structure|layout|directories|map|stack|examples?|option \d|contents|why|flow|"
    r"key files|endpoints|details|use cases|licen[cs]e|links|references?)\b",
    re.IGNORECASE,
)
_LINK_ITEM = re.compile(r"\s*[-*+] +(?:[\w ]{1,30}: +)?(?:\[[^]]*\]\(\S+\)|<?https?://\S+|@\S+)\s*")
_REVIEW_COMMENTS = re.compile(r"\breview(?:er)? comments?\b|(?<=PR )comments?\b", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_PATH = re.compile(r"[\w.-]+/[\w./-]*\w|\b[\w-]+\.[a-z]{2,4}\b")
_SHELL_FENCE = re.compile(r"^\s*```(?:bash|sh|shell|zsh|console|powershell)\b", re.MULTILINE)
_GOOD_FIT = 3.0
_OPENING_TERMS = 4


def fitting_section(sections: Sections, rule: str, *, about_a_command: bool) -> Section | None:
    """Returns the section that fits well, if any.

    A rule is better among the general ones than under a wrong heading.
    """
    rule = _REVIEW_COMMENTS.sub("review", rule)
    reachable = [one for one in sections.editable if not one.is_title and sections.named(one.title) == one]
    scored = [(_fit(one, rule, about_a_command=about_a_command), one) for one in reachable if _takes_rules(one)]
    score, best = max(scored, key=lambda item: item[0], default=(0.0, None))
    return best if score >= _GOOD_FIT else None


def general_section(sections: Sections) -> Section | None:
    """Returns the section for rules on no particular topic: by its heading, or a list with which the file starts."""
    outer = [
        one for one in sections.editable if all(map(_is_general, one.parents)) and sections.named(one.title) == one
    ]
    for kinds in (_RULES, _LESSER_RULES):
        for one in outer:
            if (
                _is_general(one.title, kinds)
                and (one.blocks or not one.is_title)
                and not _is_introduction(one, sections)
            ):
                return one
    return next((one for one in sections.editable if one.is_title and _is_only_a_list(one)), None)


def _fit(section: Section, rule: str, *, about_a_command: bool) -> float:
    said, body = vocabulary(rule), vocabulary(section.text)
    title = _subject(section.title)
    topics = [topic for topic in _TOPICS if said & vocabulary(topic.signs)]
    topics += [_COMMANDS] * about_a_command
    named = [topic for topic in topics if vocabulary(section.title) & vocabulary(topic.titles)]
    covered = said | {term for topic in named for term in vocabulary(f"{topic.titles} {topic.signs}")}
    # A heading, or one above it, that names something else makes the section narrower than the rule.
    other = weight(title - covered - vocabulary("run code every"))
    outer = {term for parent in section.parents for term in _subject(parent)} - covered
    other += weight(outer - vocabulary(f"{_COMMANDS.titles} code")) / 2
    by_title = 3 * weight(title & said) / max(weight(title), 1) if _is_said_together(title & said, rule) else 0
    by_topic = max((_strength(topic, topics, rule) for topic in named), default=0)
    by_words = 2 * weight(filter(is_specific, said & body)) / max(weight(said), 3) / (1 + len(body) / 150)
    by_mentions = min(2, sum(mention in section.text.casefold() for mention in _mentions(rule)))
    lists_commands = about_a_command and bool(_SHELL_FENCE.search(section.text))
    penalty = 2 * other + 2 * bool(_DESCRIBES.search(section.title))
    penalty += bool(not section.blocks)  # It only groups its subsections.
    return by_title + by_topic + by_words + by_mentions + lists_commands - penalty


def _strength(topic: _Topic, topics: list[_Topic], rule: str) -> float:
    """Returns how much the rule is about the topic: more if it starts with it, or has many of its words."""
    if topic is _COMMANDS:
        return 2
    said, signs = vocabulary(rule), vocabulary(topic.signs)
    share = len(said & signs) / sum(len(said & vocabulary(one.signs)) for one in topics)
    return 1.5 + share + 1.25 * (len(said & signs) > 2 or not signs.isdisjoint(terms(rule)[:_OPENING_TERMS]))


def _is_said_together(shared: frozenset[str], rule: str) -> bool:
    """Returns whether the words stand together in the rule, as "integration" and "tests" must to name one topic."""
    words, size = terms(rule), len(shared) + 1
    return weight(shared) > 0.3 and any(shared <= set(words[start : start + size]) for start in range(len(words)))


def _mentions(rule: str) -> set[str]:
    """Returns the paths in it, and the first two words of each piece of code."""
    code = (" ".join(span.split()[:2]) for span in _CODE_SPAN.findall(rule))
    return {mention.casefold() for mention in (*code, *_PATH.findall(rule)) if len(mention) > 2}


def _subject(title: str) -> frozenset[str]:
    """Returns what a heading is about, without remarks in brackets and the words that any heading may have."""
    plain = vocabulary(f"{_PLAIN_TITLE_WORDS} {_RULES} {_LESSER_RULES} workflow patterns")
    return vocabulary(re.sub(r"\(.*?\)", "", title)) - plain


def _is_general(title: str, kinds: str = f"{_RULES} {_LESSER_RULES}") -> bool:
    if _GENERAL_IN_OTHER_LANGUAGES.fullmatch(title) or title.casefold() == "general":
        return True
    return bool(vocabulary(title) & vocabulary(kinds)) and not _subject(title)


def _takes_rules(section: Section) -> bool:
    """Returns whether a rule may be added: not under "Never", among links, or after an introducing line."""
    lines = [line for line in section.text.splitlines() if line.strip()]
    if (lines and lines[-1].rstrip("*_ ").endswith(":")) or _ends_in_an_introduced_list(section):
        return False
    return not _BANS.fullmatch(section.title) and not (lines and all(map(_LINK_ITEM.fullmatch, lines)))


def _is_introduction(section: Section, sections: Sections) -> bool:
    """Returns whether the section is the file's opening words about itself, with the rules further down."""
    return section.is_title and len(sections.editable) > 1 and not section.blocks[-1].is_list


def _is_only_a_list(section: Section) -> bool:
    return bool(section.blocks) and all(block.is_list for block in section.blocks) and _takes_rules(section)


def _ends_in_an_introduced_list(section: Section) -> bool:
    """Returns whether the section ends in a list of something other than rules, as below "Key files:"."""
    *_, above, last = [None, None, *section.blocks]
    introduction = "".join(above.texts).rstrip("*_ ") if above and last and last.is_list else ""
    return introduction.endswith(":") and not vocabulary(introduction) & vocabulary(f"{_RULES} {_LESSER_RULES} points")
