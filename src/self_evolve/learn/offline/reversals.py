"""Ends a rule that the person has taken back."""

import re
from collections.abc import Iterable

from self_evolve.history.exchanges import Exchange
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.text import cues
from self_evolve.text.alternatives import alternatives
from self_evolve.text.gist import Gist, are_opposite, gist
from self_evolve.text.memo import memoized_briefly
from self_evolve.text.patterns import any_of
from self_evolve.text.terms import folded, is_specific, terms

_RETRACTS = any_of(
    r"\b(?=[dfins])(?<!don't )(?<!not )(?<!never )(?:forget|ignore|disregard|scrap|scratch|drop|never ?mind) "
    r"(?:what i (?:said|told you)|(?:the|that|my) (?:\S+ ){0,2}(?:rule|instruction)|about)"
    r"|\bi take (?:that |it )?back|\b(?:no longer|don'?t) (?:need|have) to\b.*\bany ?more|\bno longer (?:need|have|use)"
)
_RETURNS = any_of(
    r"\b(?:(?:go|going|switch|switching|move|moving|we're|are) back to|(?:switch|switching|switched|moved) to)\b"
    r"|\bmigrated to\b|\bwe(?:'re| are)? us(?:e|ing)(?= \S+ (?:now|these days)\b)|用回|都用|改用|换回|换成"
    r"|\b(?:is|are) (?:fine|ok|okay|allowed)\b.*\b(?:again|now|after all)|\bchanged my mind|\bafter all\b"
    r"|\byou (?:can|may)\b.*\b(?:again|from now on)"
)
_NAMES_A_CHOICE = re.compile(r"(?: to| use| using|[回用成])$")
_CHOSEN = re.compile(r" ?(?:(?:using|the|plain|old) )*`?(\w+)(?![\w-])")
_FROM_NOW_ON = re.compile(
    r"\b(?:from now on|going forward|from here on)\b|以后|今後|앞으로|^\W*actually\b.*\b(?:always|never)\b"
)


@memoized_briefly
def takes_something_back(text: str) -> bool:
    """Whether the turn retracts a rule. It then names the rule, and must not count as support for it."""
    return bool(_RETRACTS.search(folded(text[:400])))


def end_reversed_rules(recorder: EvidenceRecorder, exchanges: Iterable[Exchange]) -> None:
    for exchange in exchanges:
        for sentence in filter(_may_reverse, cues.spoken(exchange.text)):
            named = gist(sentence).terms
            for lesson in recorder.lessons_near("correction", named.union(*filter(named.intersection, alternatives()))):
                if lesson.ended <= exchange.at and _reverses(folded(sentence), gist(lesson.title)):
                    recorder.end(lesson, exchange.at)


@memoized_briefly
def _may_reverse(sentence: str) -> bool:
    text = folded(sentence)
    has_cue = bool(_RETRACTS.search(text) or _RETURNS.search(text) or _FROM_NOW_ON.search(text))
    return has_cue and not cues.is_question(sentence) and not cues.is_for_now(sentence)


def _reverses(sentence: str, rule: Gist) -> bool:
    if retracted := _RETRACTS.search(sentence):
        named = set(terms(re.split("[,;]", sentence[retracted.start() :])[0]))
        # "Forget about the pnpm warning" is about the warning.
        names_more = (
            retracted[0].endswith("about") and set(terms(sentence[retracted.end() :].split(",")[0])) - rule.terms
        )
        if not names_more and (any(map(is_specific, named & rule.terms)) or len(named & rule.terms) > 1):
            return True
    if returned := _RETURNS.search(sentence):
        # What is chosen comes next, and is a word by itself: "the npm-audit branch" is no return to npm.
        chosen = _CHOSEN.match(sentence, returned.end())
        named = set(terms((chosen[1] if chosen else "") if _NAMES_A_CHOICE.search(returned[0]) else sentence))
        rivals = {term for group in rule.alternatives for term in group}
        banned = set(filter(is_specific, rule.only_unwanted)) | rivals
        if named & banned and not named & rule.only_wanted:
            return True
    return are_opposite(gist(sentence), rule)
