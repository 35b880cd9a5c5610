"""Finds what the person keeps asking for after the agent's work, in words that correct nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from self_evolve.history.exchanges import Exchange
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED
from self_evolve.learn.offline.whole_rules import holds_beyond_one_task, is_whole_rule
from self_evolve.learn.offline.wording import tidy
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.text import cues
from self_evolve.text.excerpts import cleaned_part, excerpt
from self_evolve.text.gist import VERBS
from self_evolve.text.memo import memoized_briefly
from self_evolve.text.terms import folded, is_specific, terms, weight

_LONGEST_TURN = 200
_CLAUSE_END = re.compile(r"[,;:]| - |\b(?:and|then|but)\b")
_ASKS = re.compile(
    r"\W*(?:(?:ok|okay|great|yes|yeah|also|now|please|just|let'?s|can (?:you|we)|could you|.*feel free to)\W+)*"
    rf"(?P<request>(?:{'|'.join(VERBS.split())}|draft|clean|close|review)\b.*)"
)
# Every task ends with these, so asking for them teaches nothing.
_EVERYDAY = frozenset(terms("commit push pr pull request main master branch merge git continue md"))


def read_repeated_requests(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    """Records the requests that share two neighbouring words of weight, such as "update changelog"."""
    by_phrase: dict[tuple[str, str], dict[int, tuple[Exchange, str]]] = defaultdict(dict)
    for exchange in exchanges:
        is_short_follow_up = exchange.follows_work and len(exchange.text) <= _LONGEST_TURN
        for sentence in cues.spoken(exchange.text) if is_short_follow_up and not exchange.skills else ():
            for phrase in _phrases(sentence):
                by_phrase[phrase].setdefault(exchange.id, (exchange, sentence))
    taken: set[int] = set()
    for phrase, found in sorted(by_phrase.items(), key=lambda item: (-len(item[1]), item[0])):
        free = [one for turn, one in found.items() if turn not in taken and _is_unclaimed(recorder, turn)]
        subject = " ".join(phrase)
        lesson = recorder.lesson_with("correction", subject)
        if len({one.session for one, _ in free}) < (1 if lesson else OBSERVATIONS_NEEDED):
            continue
        if any(cleaned_part(subject, exchange.text.lower()) != subject for exchange, _ in free):
            continue  # One of the two words is a secret.
        rules = [tidy(cleaned_part(sentence, exchange.text)) for exchange, sentence in free]
        whole = [rule for rule in rules if is_whole_rule(rule) and holds_beyond_one_task(rule)]
        # The very same words each time are a button or a habit of speech, unless they are a rule.
        if not (lesson or whole or len(set(rules)) > 1):
            continue
        title = min(whole or rules, key=len)
        lesson = lesson or recorder.lesson_like("correction", title)
        lesson = lesson or recorder.begin("correction", title, subject=subject, local=True)
        for exchange, sentence in free:
            recorder.observe(exchange, "correction", lesson, excerpt(exchange.text, sentence))
            taken.add(exchange.id)


def _is_unclaimed(recorder: EvidenceRecorder, turn: int) -> bool:
    """Whether the turn supports no lesson that another turn supports too."""
    lessons = [one.lesson for kind in ("correction", "routine") for one in recorder.observed(turn, kind) if one.lesson]
    return all(recorder.support_of(recorder.lessons[name]) < 2 for name in lessons)


@memoized_briefly
def _phrases(sentence: str) -> frozenset[tuple[str, str]]:
    if cues.is_for_now(sentence) or cues.forbids(sentence):
        return frozenset()
    asked = (_ASKS.match(clause) for clause in _CLAUSE_END.split(folded(sentence)))
    pairs = (pair for found in asked if found for pair in pairwise(terms(found["request"])[:4]))
    return frozenset(pair for pair in pairs if weight(pair) >= 1.4 and any(map(is_specific, set(pair) - _EVERYDAY)))
