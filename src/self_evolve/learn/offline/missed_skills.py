"""The offline reader's search for requests that an existing skill should have loaded for."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

from self_evolve.history.exchanges import Exchange
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.library.catalog import Skill
from self_evolve.text.excerpts import excerpt
from self_evolve.text.index import TermIndex
from self_evolve.text.terms import folded, is_specific, terms, vocabulary, weight

_LONGEST_REQUEST = 400
# "The release notes link is broken" shares a skill's words without asking for its job.
_ABOUT_ITS_SUBJECT = re.compile(r"\b(?:skill|broken|bug|crash\w*|typo|delete|remove|rename|refactor|why|where)\b")
_ASKS_ABOUT_IT = re.compile(r"\W*(?:(?:also|and|so|but) )?(?:is|are|was|were|does|did|how (?:is|are|does))\b")
_ABOUT_THE_SKILL = re.compile(r"\b(?:don'?t|do not|never|without|stop|edit|update|fix|improve|rename|delete|create)\b")


def read_missed_skills(
    recorder: EvidenceRecorder, exchanges: Sequence[Exchange], unread: Collection[int], skills: Sequence[Skill]
) -> None:
    index: TermIndex[tuple[Skill, frozenset[str], frozenset[str]]] = TermIndex()
    by_name: TermIndex[Skill] = TermIndex()
    for skill in skills:
        by_name.add(frozenset([max(_parts_of(skill.name), key=len, default="")]), skill)
        name = vocabulary(skill.name.replace("_", " "))
        described = name | vocabulary(skill.description)
        index.add(described, (skill, name, described))
    for request, following in pairwise(exchanges):
        if following.id in unread and following.session == request.session:
            for skill in _named_in(following, by_name):
                if _asks_for(following, skill) and could_have_loaded(skill, request):
                    record_miss(recorder, request, skill)

    @cache
    def only_fit(text: str) -> Skill | None:
        asked = vocabulary(text)
        fitting = [skill for skill, name, described in index.near(asked) if _fits(asked, name, described)]
        return fitting[0] if len(fitting) == 1 and not _ABOUT_ITS_SUBJECT.search(folded(text)) else None

    for request in exchanges if skills else ():
        is_request = len(request.text) <= _LONGEST_REQUEST and not _ASKS_ABOUT_IT.match(folded(request.text))
        if request.id not in unread or request.skills or not is_request:
            continue
        meant = only_fit(request.text)
        if meant and could_have_loaded(meant, request) and not recorder.observed(request.id, "correction"):
            record_miss(recorder, request, meant)


def could_have_loaded(skill: Skill, request: Exchange) -> bool:
    loaded = {name.rpartition(":")[2] for name in request.session_skills}
    return request.host in skill.hosts and skill.name not in loaded and request.via != "command"


def record_miss(recorder: EvidenceRecorder, request: Exchange, skill: Skill) -> None:
    title = f"The {skill.name} skill should have loaded."
    lesson = recorder.lesson_about("missed-skill", skill.name, title, local=skill.reach == "project")
    recorder.observe(request, "missed-skill", lesson, excerpt(request.text))


def _named_in(turn: Exchange, by_name: TermIndex[Skill]) -> list[Skill]:
    """Returns the skills that the turn may name. Each is indexed by the longest part of its name."""
    text = turn.text[:_LONGEST_REQUEST]
    return by_name.near(frozenset(_parts_of(text))) if "skill" in text.lower() else []


def _parts_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(text))


def _asks_for(turn: Exchange, skill: Skill) -> bool:
    """Whether the person points the agent to the skill, which shows that the request before needed it."""
    text = folded(turn.text[:_LONGEST_REQUEST])
    name = "[-_ ]".join(map(re.escape, re.split("[-_ ]", folded(skill.name))))
    if not re.search(rf"(?<![\w-]){name}(?![\w-])", text) or _ABOUT_THE_SKILL.search(text.split(skill.name)[0]):
        return False
    pointing = re.search(r"\b(?:should have|should've|didn'?t|did not|forgot|supposed to|there(?:'s| is) a)\b", text)
    # "Now use the X skill to …" starts a new task; a bare "use the X skill" repairs the last one.
    bare = weight(set(terms(text)) - set(terms(skill.name)) - {"skill", "load"}) < 1 and not text.startswith("now")
    return "skill" in text and bool(pointing or bare)


def _fits(asked: frozenset[str], name: frozenset[str], described: frozenset[str]) -> bool:
    shared = asked & described
    names_it = name <= asked and weight(name) >= max(1.4, weight(asked) / 2)
    return names_it or (sum(map(is_specific, shared)) >= 2 and weight(shared) >= 0.6 * weight(asked))
