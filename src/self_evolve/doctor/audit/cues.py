"""Tells a claim that a name exists from a placeholder, an example, or something that has yet to be made."""

import re

from self_evolve.doctor.audit.repository import Repository
from self_evolve.library.rules import HEADS_A_LIST_OF_BANS
from self_evolve.text.terms import folded

SPAN = re.compile(r"(`++) ?(.+?) ?\1(?!`)")
_PLACEHOLDER = re.compile(
    r"path/to|\.\.\.|(?<![a-z])(?:foo|bar|baz|xx+|xyz|abc|yyyy|nnn+|your|my(?!py|sql)[a-z]*|some|new|example|filename|name|placeholder)"
    r"(?![a-z])|(?-i:\b(?:My|Your|Some|New|Example)[A-Z]|Name\b|XX|NN)|(?:^|/)(?:file\d?|[a-z])(?:\.|/|$)",
    re.IGNORECASE,
)
_MADE_BY_TOOLS = re.compile(
    r"(?:^|/)(?:[._]?(?:dist|build|out|output|target|coverage|cache|tmp|temp|logs?|generated|gen|venv|env|git|next"
    r"|nuxt|turbo|tox|idea|vscode|worktrees|site)|node_modules|__pycache__|vendor|bin|obj|htmlcov|artifacts)(?:/|$)"
    r"|(?:^|/)\.env\b|\.local\b|\.(?:generated|gen|min|pb)\.|_pb2|\.egg-info|_cache\b|secrets?\.|credentials"
)
_MAY_HOLD_SOURCES = ("bin", "build", "cache", "env", "git", "log", "output", "site")
_EXAMPLE = re.compile(
    r"\be\.g\b|\bexamples?\b|\bsuch as\b|\bfor instance\b|\blike\b|\bsample\b|\bnam(?:ed|ing)\b|\bformat:|[❌✅]"
    r"|\b(?:good|bad|wrong|correct)\W*:|\bkebab|\bsnake.case|\bcamel.?case|\bpascal.?case|\bconvention",
    re.IGNORECASE,
)
_NEED_NOT_EXIST = re.compile(
    r"\b(?:creat(?:e[sd]?|ing)|generat(?:e[sd]|ing)|auto-?generat\w+|writ(?:es?|ten|ing)|sav(?:e[sd]?|ing)|outputs?"
    r"|produc(?:e[sd]?|ing)|emit\w*|scaffold\w*|cop(?:y|ies|ied)|download\w*|export(?:s|ed) to|logs? .*\bto|stored"
    r"|add(?:s|ed|ing)? (?:an?|new)|a new|new (?:file|folder|directory|module)|removes?|removed"
    r"|delet(?:e[sd]?|ing)|cleanup|renam(?:e[sd]?|ing)|moved|replace[sd]|no longer|former(?:ly)?|previously|used to"
    r"|legacy|deprecated|old|go(?:es)? (?:in|into|under)|put|place|scratch|and so on|upstream|imports?"
    r"|(?:if|when|unless|where)\b.{0,40}\b(?:exists?|present|available|missing|found|has|have)|optional(?:ly)?|if any"
    r"|not? (?:\w+ )?exists?|doesn't exist|there is no|instead of|rather than|(?:git-?)?ignored?|untracked|temporary"
    r"|planned|future|todo|will be|branch(?:es)?|runtime|local(?:ly)?-only|not committed|(?:other|another|separate"
    r"|sibling|upstream|target|user'?s'?|their|consumer'?s?) (?:repo\w*|projects?|apps?))\b",
    re.IGNORECASE,
)
_MAY_BE_ABSENT = re.compile(r"\b(?:generated|created|optional|(?:git-?)?ignored|planned)\b", re.IGNORECASE)
_OF_A_SERVICE = re.compile(r"\b(?:issues?|github|repo\w*|images?|registry|models?|labels?|routes?|endpoints?)\b", re.I)
_GONE = re.compile(
    r"\b(?:no longer|not exist|doesn't exist|there is no|removed|renamed|deprecated|fails|if (?:\w+ ){0,3}exists)\b",
    re.I,
)
_MADE_FIRST = re.compile(
    r"\b(?:(?:create|generate)s?(?: \w+){0,3}|(?:write|save|append|output|copy|store)s? .{0,40}\b(?:to|as))\W+…"
    r"|\bif\b.{0,40}\b(?:exists|present|available)\b|…\W+optional",
    re.IGNORECASE,
)
_SENDS_THERE = re.compile(r"\b(?:see|read|consult|follow|refer to)\W+…", re.IGNORECASE)
_DENIED = re.compile(
    r"\b(?:no|not|never|don'?t|avoid|without)\b(?! (?:edit|modify|touch|change))[^.;,]{0,30}$", re.IGNORECASE
)
_POINTS_AT = re.compile(
    r"\b(?:see|read|refer(?:ence| to)?|consult|follow|check|look at|edit|update|in|from|under|at)\W*(?:the )?\W*$", re.I
)


def is_example(text: str, name: str) -> bool:
    """Whether the text gives the name only as an example, or to say that it is not to be used or no longer there."""
    sentence = _sentence_with(text, name)
    before = sentence.partition("…")[0]
    return bool(_EXAMPLE.search(before) or _DENIED.search(before) or _GONE.search(sentence))


def is_placeholder(path: str) -> bool:
    return bool(_PLACEHOLDER.search(path))


def is_made_by_tools(path: str, repository: Repository | None) -> bool:
    """Whether it has the name of build output or of a local file. Some projects keep sources in `bin` and the like."""
    names = {found[0].strip("/") for found in _MADE_BY_TOOLS.finditer(path)}
    return any(name not in _MAY_HOLD_SOURCES or not (repository and repository.named(name)) for name in names)


def is_made_first(text: str, name: str) -> bool:
    """Whether the text tells the agent to make that file, or says that it may be missing."""
    return bool(_MADE_FIRST.search(_sentence_with(text[:2000], name)))


def need_not_exist(text: str, name: str, *, is_a_file: bool) -> bool:
    """Whether its sentence is about making or removing it, or about somewhere else, such as `owner/repository`."""
    sentence = _sentence_with(text, name)
    if sent := _SENDS_THERE.search(sentence):  # What comes before is the occasion for reading it.
        return bool(_MAY_BE_ABSENT.search(sentence) or _MADE_FIRST.search(sentence[sent.start() :]))
    return bool(_NEED_NOT_EXIST.search(sentence) or (not is_a_file and _OF_A_SERVICE.search(sentence)))


def introduces_loose_names(text: str) -> bool:
    """Whether the line above a list says that it holds examples, bans, or files that get made or removed."""
    words = _words_of(text)
    return bool(
        _NEED_NOT_EXIST.search(words) or _EXAMPLE.search(words) or HEADS_A_LIST_OF_BANS.fullmatch(folded(words))
    )


def is_said_to_be_optional(text: str) -> bool:
    return bool(_MAY_BE_ABSENT.search(text))


def points_at(text: str, name: str) -> bool:
    return bool(_POINTS_AT.search(_words_of(text.partition(name)[0])[-40:]))


def _words_of(text: str) -> str:
    """Returns the text without its code, in which a word such as "output" says nothing of the sentence."""
    return SPAN.sub("·", text) if "`" in text else text


def _sentence_with(text: str, name: str) -> str:
    """Returns the words of the sentence, with "…" in place of the name."""
    sentence = next((one for one in re.split(r"(?<!e\.g)[.!?]\s+", text) if name in one), text)
    return SPAN.sub(lambda span: "…" if "…" in span[0] else "·", sentence.replace(name, "…"))
