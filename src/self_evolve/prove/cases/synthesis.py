"""Has a model write test cases. It sees the skill as it is now, and never a candidate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from self_evolve.library.catalog import Skill
from self_evolve.models.prompts import answer_as, build_prompt
from self_evolve.prove.cases.cases import LONGEST_QUERY, Case
from self_evolve.prove.testers import AskOne
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Check
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line

Item = TypeVar("Item")

# Some will turn out to be near-duplicates.
_SPARE = 8
_MOST_BODY = 12_000


class _Written(Struct):
    cases: list[Any]
    sibling_cases: list[Any] = []


class _TriggerCase(Struct):
    query: str
    should_trigger: bool
    invocation_type: Literal["explicit", "implicit", "contextual", "negative"] = "implicit"
    seed: str | None = None


class _SiblingCase(Struct):
    skill: str
    query: str


class _BehaviourCase(Struct):
    query: str
    rubric: str
    must: str | None = None
    must_not: str | None = None


def write_trigger_cases(
    ask: AskOne,
    version: Version,
    count: int,
    siblings: Mapping[Skill, int],
    have: Sequence[Case],
    context: dict[str, Any],
) -> tuple[list[Case], list[Case]]:
    """Returns new trigger cases for the skill, and for its siblings."""
    data = {
        "skill": {"name": version.name, "description": cleaned(version.description)},
        "body": version.instructions[:_MOST_BODY],
        "count": count and count + _SPARE,
        "siblings": [{"name": s.name, "description": cleaned(s.description), "count": n} for s, n in siblings.items()],
        "already_have": [one_line(case.query, 160) for case in have[:80]],
        **context,
    }
    written = answer_as(_Written, ask(build_prompt(__package__, "trigger_cases", data)))
    own = [
        Case(
            query,
            "synthetic",
            item.should_trigger,
            item.invocation_type if item.should_trigger else "negative",
            family=_seeded(item.seed, have),
        )
        for item in _valid(_TriggerCase, written.cases)
        if (query := _query(item.query))
    ]
    theirs = _valid(_SiblingCase, written.sibling_cases)
    by_sibling = ([one for one in theirs if one.skill == s.name][:n] for s, n in siblings.items())
    return own, [sibling_case(query, one.skill) for some in by_sibling for one in some if (query := _query(one.query))]


def write_behaviour_cases(
    ask: AskOne, version: Version, count: int, requests: Sequence[Case], context: dict[str, Any]
) -> list[Case]:
    """Returns new behaviour cases. A given request that comes back with a check keeps its origin."""
    given = {case.query: case for case in requests[:count]}
    data = {"instructions": version.instructions, "count": count + _SPARE, "use_these": [*given], **context}
    written = answer_as(_Written, ask(build_prompt(__package__, "behaviour_cases", data)))
    cases = []
    for item in _valid(_BehaviourCase, written.cases):
        check = Check(*(one_line(cleaned(text or ""), 400) for text in (item.must, item.must_not, item.rubric)))
        if (query := _query(item.query)) and check.rubric:
            cases.append(msgspec.structs.replace(given.get(query) or Case(query, "synthetic"), check=check))
    return cases


def write_more_like(
    ask: AskOne, version: Version, siblings: Sequence[Skill], like: Sequence[Case], count: int
) -> list[Case]:
    """Returns more of the siblings' requests, of the same kinds as these. No prompt holds two projects' words."""
    project = next((case.project for case in like if case.project), None)
    shown = [case for case in like if case.project in (None, project)]
    owners = Counter(case.sibling for case in shown)
    counts = {one: -(-count * owners[one.name] // len(shown)) for one in siblings if one.name in owners}
    context = {"like": [{"skill": case.sibling, "query": one_line(case.query, 600)} for case in shown]}
    _, written = write_trigger_cases(ask, version, 0, counts, [], context)
    return [msgspec.structs.replace(case, project=project) for case in written]


def sibling_case(query: str, sibling: str = "", project: str | None = None, family: str = "") -> Case:
    return Case(query, "sibling", False, "negative", project=project, family=family, sibling=sibling)


def _seeded(seed: str | None, have: Sequence[Case]) -> str:
    """Returns the family of a case that the model says it made from another."""
    source = next((case for case in have if one_line(case.query, 160) == seed), None)
    return (source.family or source.query) if source else _query(seed or "")


def _query(text: str) -> str:
    return cleaned(text)[:LONGEST_QUERY]


def _valid(shape: type[Item], items: list[Any]) -> list[Item]:
    found = []
    for item in items[:200]:
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(item, shape))
    return found
