"""Finds requests that recur and are carried out the same way each time."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from self_evolve.history.exchanges import Exchange
from self_evolve.history.steps import changes_files, ended_well, working_commands
from self_evolve.learn.offline.wording import tidy
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.text import cues, shell
from self_evolve.text.excerpts import cleaned, excerpt
from self_evolve.text.gist import VERBS
from self_evolve.text.index import TermIndex
from self_evolve.text.memo import memoized_briefly
from self_evolve.text.terms import folded, is_specific, likeness, vocabulary, weight

_LONGEST_REQUEST = 1000
_STEP_IN_WORDS = re.compile(rf"(?:^|[,;:.\n)] *|\b(?:and|then) )(?:{'|'.join(VERBS.split())})\b")
# Every agent knows these, and runs them after any kind of task.
_EVERYDAY = re.compile(r"git (?:add|commit|push|pull|checkout|switch|fetch)\b|mkdir\b|rm\b|cp\b|mv\b|touch\b")


_ORDINARY_TASK = re.compile(r"\W*(?:please )?(?:fix|explain|refactor|implement|review|debug|why|what|how|where)\b")


class _Request(Struct, frozen=True):
    exchange: Exchange
    terms: frozenset[str]
    commands: list[str]
    heads: frozenset[str]
    spelled_out: bool
    edits: bool


def read_routines(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    groups: list[list[_Request]] = []
    index: TermIndex[list[_Request]] = TermIndex()
    for request in filter(None, (_as_request(recorder, exchange) for exchange in exchanges)):
        keys = request.terms | request.heads
        group = next((found for found in index.near(keys) if _same_routine(request, found[0])), None)
        if group is None:
            groups.append(group := [])
            index.add(keys, group)
        group.append(request)
    for group in groups:
        _record(recorder, group)


def usual_commands(runs: list[tuple[str, ...]]) -> list[str]:
    """Returns the first run's commands, without those that most other runs did not need."""
    seen = Counter(head for commands in runs for head in {shell.head(command) for command in commands})
    return [command for command in runs[0] if seen[shell.head(command)] * 2 > len(runs)] if runs else []


def is_always_the_same(runs: Sequence[tuple[str, ...]]) -> bool:
    """Whether every run had the usual commands word for word, with at least two particular to the job."""
    usual = usual_commands([commands for commands in runs if commands])
    particular = [command for command in usual if not _EVERYDAY.match(command)]
    return len(particular) >= 2 and all(set(usual) <= set(commands) for commands in runs if commands)


def _as_request(recorder: EvidenceRecorder, exchange: Exchange) -> _Request | None:
    if exchange.skills or len(exchange.text) > _LONGEST_REQUEST or recorder.observed(exchange.id, "correction"):
        return None
    spelled_out = _spells_out_steps(exchange.text)
    if not spelled_out and (len(exchange.steps) < 2 or _ORDINARY_TASK.match(folded(exchange.text))):
        return None
    if not ended_well(exchange.steps) or (len(commands := working_commands(exchange.steps)) < 2 and not spelled_out):
        return None
    heads = frozenset(shell.head(command) for command in commands if not _EVERYDAY.match(command))
    # Agents test and lint after any task, so it takes more of that to show a procedure.
    is_particular = len(heads) >= 3 or not all(map(shell.only_verifies, heads))
    if not (spelled_out or is_particular) or weight(topic := vocabulary(exchange.text)) < 1:
        return None
    # A command that failed and its fix are a failure lesson already.
    if cues.is_own_slip(exchange.text) or any(recorder.observed(step.id, "failure") for step in exchange.steps):
        return None
    return _Request(exchange, topic, commands, heads, spelled_out, any(map(changes_files, exchange.steps)))


@memoized_briefly
def _spells_out_steps(text: str) -> bool:
    return len(_STEP_IN_WORDS.findall(folded(text))) >= 3


def _same_routine(one: _Request, other: _Request) -> bool:
    words = likeness(one.terms, other.terms)
    if one.spelled_out and other.spelled_out and words >= 0.6:
        return True
    shared = one.heads & other.heads
    if len(shared) * 3 < len(one.heads | other.heads) * 2 or (
        len(shared) < 3 and all(map(shell.only_verifies, shared))
    ):
        return False
    if one.edits or other.edits:
        return words >= 0.6 and len(shared) >= 2
    return words >= 0.5 or (len(shared) >= 2 and any(map(is_specific, one.terms & other.terms))) or len(shared) >= 3


def _record(recorder: EvidenceRecorder, group: list[_Request]) -> None:
    title = tidy(cleaned(group[0].exchange.text))
    earlier = [found.lesson for request in group for found in recorder.observed(request.exchange.id, "routine")]
    lesson = next((recorder.lessons[found] for found in earlier if found), None)
    lesson = lesson or recorder.lesson_like("routine", title)
    if lesson is None and len({request.exchange.session for request in group}) < 2:
        return
    lesson = lesson or recorder.begin("routine", title)
    for request in group:
        if not recorder.observed(request.exchange.id, "routine"):
            text = excerpt(request.exchange.text)
            recorder.observe(request.exchange, "routine", lesson, text, commands=request.commands[:12])
