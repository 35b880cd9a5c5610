"""The offline reader's search for corrections and standing rules."""

import re
from collections.abc import Iterable

from msgspec import Struct

from self_evolve.history.exchanges import Exchange
from self_evolve.learn.offline.reversals import takes_something_back
from self_evolve.learn.offline.whole_rules import asks_to_keep
from self_evolve.learn.offline.wording import force, rules_in, tidy
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.text import cues
from self_evolve.text.cues import corrects
from self_evolve.text.excerpts import cleaned, cleaned_part, excerpt
from self_evolve.text.gist import Gist, agreement, gist
from self_evolve.text.index import TermIndex
from self_evolve.text.terms import likeness

_OPEN_QUESTION = re.compile(r"(?:should|shall|would|what|how|which|is|are|do|does)\b(?!n).*\?", re.IGNORECASE)
_RULE_LIKE = 2
_MOST_TERMS_IN_A_REMARK = 6


class _Repeats(Struct):
    first: Gist
    prompts: set[str]
    sessions: set[str]


def read_corrections(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    """Records each correction, under a lesson that it agrees with or a new one."""
    for exchange in filter(is_correction, exchanges):
        rules = () if takes_something_back(exchange.text) else rules_in(cleaned(exchange.text))
        known = next(filter(None, (recorder.lesson_like("correction", rule) for rule in rules[:1])), None)
        lesson = known or (recorder.begin("correction", rules[0]) if rules and _teaches(rules[0]) else None)
        recorder.observe(exchange, "correction", lesson, excerpt(exchange.text, rules[0] if rules else ""))


def read_requests_to_remember(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    """Records the rules that the person asks outright to have kept. They need not be said three times."""
    for exchange in exchanges:
        for sentence in cues.spoken(exchange.text):
            if asks_to_keep(sentence, tidy(sentence)) and not takes_something_back(exchange.text):
                rule = tidy(cleaned_part(sentence, exchange.text))
                lesson = recorder.lesson_like("correction", rule) or recorder.begin("correction", rule)
                recorder.observe(exchange, "correction", lesson, excerpt(exchange.text, rule))
                recorder.revise(lesson, worth_once=True)


def find_more_occurrences(recorder: EvidenceRecorder, exchanges: Iterable[Exchange], *, by_model: bool = False) -> None:
    """Finds other occurrences of the lessons that have begun, among turns that were not flagged for them.

    Where the model has read the turns, only a plain statement of the rule overrules its silence.
    """
    for exchange in exchanges:
        flagged = recorder.observed(exchange.id, "correction")
        if (by_model and flagged) or cues.is_own_slip(exchange.text):
            continue
        for rule in rules_in(exchange.text):
            lesson = None if by_model and force(rule) < _RULE_LIKE else recorder.lesson_like("correction", rule)
            repeats = lesson and (flagged or _restates(rule, lesson.title, exchange))
            if repeats and not takes_something_back(exchange.text):
                recorder.observe(exchange, "correction", lesson, excerpt(exchange.text, rule))


def begin_repeated_rules(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    """Begins a lesson for a rule that three different prompts state, though none of them is a correction."""
    groups: TermIndex[_Repeats] = TermIndex()
    for exchange in exchanges:
        if recorder.observed(exchange.id, "correction") or cues.is_own_slip(exchange.text):
            continue
        for rule in rules_in(exchange.text):
            if force(rule) < _RULE_LIKE:
                break
            meaning = gist(rule)
            group = next((found for found in groups.near(meaning.terms) if agreement(meaning, found.first)), None)
            if group is None:
                groups.add(meaning.terms, group := _Repeats(meaning, set(), set()))
            group.prompts.add(exchange.text)
            group.sessions.add(exchange.session)
            # The same prompt pasted again is one request, not a rule that holds across tasks.
            is_habit = len(group.prompts) >= 3 and len(group.sessions) >= 2
            if is_habit and not recorder.lesson_like("correction", rule):
                recorder.begin("correction", cleaned_part(rule, exchange.text))


def _teaches(rule: str) -> bool:
    """Whether there is something to learn from it, as there is not from "that is not what I meant"."""
    if _OPEN_QUESTION.fullmatch(rule) or (cues.is_question(rule) and not rule.isascii()):
        return False
    meaning = gist(rule)
    if force(rule) >= _RULE_LIKE or not rule.isascii():
        return True
    # Anything else stands as a rule only if it is brief.
    return len(meaning.terms) <= _MOST_TERMS_IN_A_REMARK + 4 * force(rule) and (
        meaning.takes_a_side or len(meaning.terms) > 1
    )


def _restates(rule: str, title: str, exchange: Exchange) -> bool:
    """Whether the rule states the lesson again. A task that merely mentions its topic does not."""
    if force(rule) >= _RULE_LIKE:
        return True
    meaning = gist(rule)
    chooses = bool(force(rule) and meaning.wanted and meaning.wanted.choice)
    return chooses or (exchange.follows_work and likeness(meaning.terms, gist(title).terms) >= 0.6)


def is_correction(exchange: Exchange) -> bool:
    redirected = exchange.interrupted or exchange.via == "mid-turn"
    return corrects(exchange.text, exchange.follows_work, redirected, exchange.via == "denial")
