"""Whether a sentence of the person's can stand in an instruction file by itself."""

import re

from self_evolve.text import cues
from self_evolve.text.gist import VERBS, gist
from self_evolve.text.memo import memoized, memoized_briefly
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import UNSPACED, folded, terms, weight

_VERB = f"(?:{'|'.join(VERBS.split())}|back|answer|explain|clean|fix|fetch|pull|stage|split|mention|talk|be)"
_OCCASION = r"(?:when|whenever|before|after|once|until|unless|every|each)\b"
_COMMANDS = re.compile(
    rf"\W*(?:(?:(?:{_OCCASION}|if|in|for|on)\b[^,]{{1,60}}), ?)?"
    rf"(?:(?:we|you) (?:should |must |need to |have to )?)?"
    rf"(?:(?:always|never|don'?t|do not) \w|(?:stop|quit) \w+ing\b|no more \w|make sure|(?:only |just )?{_VERB} \S)"
)
_DESCRIBES_A_NORM = re.compile(
    r"\b(?:should|must) (?:always|never)\b|\b(?:all|every)\b.{1,40} (?:should|must)\b"
    r"|^(?:this|our|the) (?:project|repo|repository|codebase|team),? (?:only )?(?:uses|prefers|requires|we )"
    r"|^i (?:always |never )?(?:prefer|want you to)\b|^\S+(?: \S+){0,2}, not \S+(?: \S+){0,2}$"
)
_IN_ANOTHER_LANGUAGE = re.compile(
    rf"[{UNSPACED}]|\b(?:sempre|siempre|immer|toujours|nunca|niemals|jamais|n[aã]o (?:use|fa[cç]a|crie)|no uses"
    r"|no hagas|n'utilise|em vez de|au lieu de)\b"
)
_THE_PROJECT = re.compile(r"\b(?:this|our) (?:project|repo|repository|codebase|team)\b|\bhere\b|(?<=sure )that\b")
# "This" and "that" need the conversation. So does "it", unless the sentence has named a thing first.
_POINTS_OUTSIDE = re.compile(
    r"\b(?:this|these|those|there|above|below|same|again|let'?s|now|back to|maybe|perhaps|probably|i think|the (?:other"
    r"|first|second|third|last|previous|latest)|option \w)\b|\bthat\b(?! (?:you|we|is|are|the|an?|\w+s)\b)|#\d|https?://"
    r"|^\W*(?:\S+ ){1,2}(?:it|them|that)\b|^\W*(?:if|when|once) it|…|\.\.\.|:$|:\.|^\W*you(?:'re| are| keep)"
    r"|^\(|\belsewhere\b|\bin other places\b"
    r"|这个|那个|これ|それ|이거|그거"
)
_EMPTY_WORDS = frozenset(
    terms("""properly correctly carefully careful mistake harder stupid lazy dumb silly mess break broken guess lie
             listen attention ignore repeat finish job worry bother best well actually discuss waste sense""")
)
# Reassurance, a bare complaint and a request for an answer, which have the form of a ban or a rule.
_SAYS_NOTHING = re.compile(
    r"気にしない|心配しない|同じ(?:ミス|間違い)|教えて|걱정하지|신경 ?쓰지|같은 실수|알려 ?[줘주]"
    r"|^\W*(?:続けて|계속|继续)\w{0,4}\W*$|[别不]要?(?:担心|在意|再犯)|同样的错|告诉我"
)
_ASKS_TO_KEEP = re.compile(
    r"(?:^|[,;] ?)\W*(?:(?:and|also|please|ok|okay|no)\W+)*(?:remember(?: this)?(?:[:,]| that\b| to\b| ?[-—–] )"
    r"|(?:note|keep in mind) for (?:the )?future|(?:don'?t|do not|never) forget(?:[:,]| that\b| to\b))"
    r"|\b(?:from now on|going forward|in (?:the )?future,|from here on)"
    r"|记住|以后都|从现在开始|今後は|覚えて|앞으로|기억해"
)
_HAS_AN_OCCASION = re.compile(rf"\b{_OCCASION}")


@memoized
def is_whole_rule(rule: str) -> bool:
    """Whether it tells the agent what to do, names its subject, and needs no conversation around it."""
    text = _THE_PROJECT.sub("our project", folded(rule))
    if cues.is_question(rule) or cues.is_for_now(rule) or not names_something(rule):
        return False
    if any(_POINTS_OUTSIDE.search(sentence) for sentence in sentences(text)[:1]) or not _is_balanced(rule):
        return False
    if _IN_ANOTHER_LANGUAGE.search(text):
        return cues.states_a_rule(rule) or cues.forbids(rule)
    return bool(_COMMANDS.match(text) or _DESCRIBES_A_NORM.search(folded(rule)))


@memoized_briefly
def names_something(rule: str) -> bool:
    """Whether it has a subject, as a complaint such as "fix it properly" has not."""
    named = frozenset() if _SAYS_NOTHING.search(rule) else gist(rule).terms - _EMPTY_WORDS
    # Light words are enough where "always" or "never" shows that a rule is meant.
    return weight(named) >= (0.4 if re.search(r"\b(?:always|never)\b", folded(rule)) and len(named) > 1 else 0.75)


@memoized
def holds_beyond_one_task(rule: str) -> bool:
    """Whether it is said as a rule, a ban or a choice, or with the occasion on which it applies."""
    return cues.states_a_rule(rule) or cues.forbids(rule) or bool(_HAS_AN_OCCASION.search(folded(rule)))


@memoized_briefly
def asks_to_keep(sentence: str, rule: str) -> bool:
    """Whether it asks to have a rule kept. "Remember to add the index" does not, as it holds for one task."""
    found = _ASKS_TO_KEEP.search(folded(sentence))
    return bool(found and is_whole_rule(rule) and (not found[0].endswith(" to") or holds_beyond_one_task(rule)))


def _is_balanced(text: str) -> bool:
    return text.count("`") % 2 == text.count('"') % 2 == 0 and text.count("(") == text.count(")")
