"""The rule in a person's own words: picked out of a turn, tidied, and chosen among several ways they put it."""

import re
from collections.abc import Collection, Mapping, Sequence

from self_evolve.learn.offline.whole_rules import is_whole_rule, names_something
from self_evolve.text import cues
from self_evolve.text.details import project_detail
from self_evolve.text.gist import VERB_SET, gist
from self_evolve.text.memo import memoized
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import folded, is_specific, likeness, terms, weight

_LONGEST_RULE = 240
_MOST_COMPARED = 30
_OPENER = re.compile(
    r"""^(?:[-*•…]\s*|\d+[.)]\s+
      | (?:no|nope|nah|wrong|stop|wait|hold\ on|ugh|hmm+|hey|ok(?:ay)?|(?:once\ )?again|remember|seriously|come\ on
          |(?:don't|do\ not|never)\ forget|(?:note|keep\ in\ mind)\ for\ (?:the\ )?future
          |that(?:'s|\ is)\ (?:wrong|not\ (?:right|correct))|(?:as|like)\ i\ said|for\ the\ \w+\ time
          |i(?:'ve|\ have)?\ (?:already\ |just\ )?(?:told\ you|said)(?:\ (?:this\ )?(?:before|already|again|earlier))?
        )\s*(?:[,.:;!—–]+|-+\s)\s*
      | (?:不对|不是|違う|いや|아니요?|记住)[，、,.。:：！!]\s*
      | (?:ok(?:ay)?|great|oh|yeah),?\s+
      | (?:actually|please|pls|and|also|but|so|from\ now\ on|going\ forward
          |(?:remember|(?:don't|do\ not)\ forget)\ (?:to|that)|in\ (?:the\ )?future)\b[,:]?\s+
      | i(?:'ve|\ have)?\ (?:already\ |just\ )?(?:told|asked)\ you\ (?:before\ )?to\s+)+""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSER = re.compile(
    r"(?=[\s.!,;])(?:[,\s]+(?:please|pls|thanks|ok(?:ay)?|again|from now on|going forward))*[\s.!,;]*$", re.IGNORECASE
)
_HERE = re.compile(
    r",?\s*\b(?:(?:in|for|on) (?:this|our) (?:project|repo|repository|codebase)|here)\b,?", re.IGNORECASE
)
_PHRASE_START = re.compile(r"(?=[,;(]|\s[-—–]\s|\s(?:in|for|on|at|because|since|when)\s)|(?<=[.:)])(?=\s)")
_NAME_IN_CODE = re.compile(r"\b(?!snake_case|camelCase|PascalCase|GitHub|\w+Script)\w*(?:_|[a-z][A-Z])\w+")
_IDENTIFIER = re.compile(r"\w*(?:\d|_|[a-z][A-Z])\w*|(?<=[a-z,] )[A-Z]\w+|\w+(?:-\w+)+")
_ABOUT_THE_AGENT = re.compile(r"\W*you (?!should|must|need|have to)")
# Pointing to a skill shows that it was missed, which is another kind of lesson.
_POINTS_AT_ONE_THING = re.compile(r"\b(?:line \d+|this one|that one|the other|(?:use|load)\w* (?:\S+ ){1,3}skill)\b")


@memoized
def tidy(sentence: str) -> str:
    """Returns the sentence as a rule: without openers such as "no," and "please", and with a full stop."""
    text = _CLOSER.sub("", _OPENER.sub("", one_line(sentence, _LONGEST_RULE).replace("’", "'")))
    first, second = [*text.split(" "), ""][:2]
    # A rule may start with a command or an identifier, whose case matters.
    is_prose = not any(map(is_specific, terms(first))) or first in VERB_SET or second in ("the", "a", "an", "all")
    text = text[:1].upper() + text[1:] if is_prose and first.islower() else text
    if not text or text[-1] in "?？。！…":
        return text
    return text + ("。" if re.search("[\u3040-\u30ff\u3400-\u9fff]", text) else ".")


@memoized
def rules_in(text: str) -> Sequence[str]:
    """Returns a turn's lasting instructions, the plainest first. A sentence that completes another joins it."""
    found: list[tuple[int, str]] = []
    for sentence in cues.spoken(text):
        rule = tidy(sentence)
        if cues.is_for_now(sentence) or _POINTS_AT_ONE_THING.search(folded(rule)) or not names_something(rule):
            continue
        if found and _completes(found[-1][1], rule):
            found[-1] = (max(found[-1][0], force(sentence)), f"{found[-1][1]} {rule}")
        else:
            found.append((force(sentence), rule))
    return [rule for _, rule in sorted(found, key=lambda item: -item[0])]


@memoized
def force(sentence: str) -> int:
    """Returns how much it reads as a rule, from 0 to 3."""
    if cues.is_question(sentence) or ("you" in folded(sentence) and _ABOUT_THE_AGENT.match(folded(tidy(sentence)))):
        return 0
    if cues.states_a_rule(sentence):
        return 3
    meaning = gist(sentence)
    return 2 if cues.forbids(sentence) else int(meaning.takes_a_side)


def best_wording(rules: Sequence[str]) -> str:
    """Picks a whole rule if there is one: the one that reads most as a rule, says both sides, and is most typical."""
    compared = [gist(rule).terms for rule in rules[:_MOST_COMPARED]]

    def merit(rule: str) -> tuple[bool, float, int]:
        meaning = gist(rule)
        typical = sum(likeness(meaning.terms, other) for other in compared) / len(compared)
        both_sides = bool(meaning.wanted and meaning.unwanted)
        strength = min(force(rule), 2) + 0.1 * force(rule)
        return is_whole_rule(rule), strength + 0.5 * both_sides + 2 * typical, -len(rule)

    return max(rules[:_MOST_COMPARED], key=merit)


def general_wording(rules_by_project: Mapping[str, Sequence[str]], project_roots: Collection[str]) -> str:
    """Returns a wording that says only what the projects have in common, or "" if there is none."""
    said = {project: set(terms(" ".join(rules))) for project, rules in rules_by_project.items()}
    candidates: list[tuple[int, str]] = []
    for project, rules in rules_by_project.items():
        elsewhere = set().union(*(words for other, words in said.items() if other != project))
        # With no other project to compare with, only what looks like a name in code is taken to be this one's.
        elsewhere = elsewhere or said[project] - set(terms(" ".join(_NAME_IN_CODE.findall(" ".join(rules)))))
        for rule in rules[:_MOST_COMPARED]:
            general = _without_particulars(rule, elsewhere, project_roots)
            if weight(gist(general).terms) >= 0.75 and not _is_particular(general, elsewhere, project_roots):
                candidates.append((len(_unshared(general, elsewhere)), general))
    fewest = min((unshared for unshared, _ in candidates), default=0)
    return best_wording([rule for unshared, rule in candidates if unshared == fewest]) if candidates else ""


def _completes(first: str, second: str) -> bool:
    """Whether two sentences make one rule, as in "Don't use npm. Use pnpm."."""
    one, other = gist(first), gist(second)
    if not (one.takes_a_side or other.takes_a_side):  # In a language whose grammar is unknown here.
        return cues.forbids(first) and cues.states_a_rule(second) and len(first + second) <= _LONGEST_RULE
    if bool(one.wanted and one.unwanted) or len(first + second) > _LONGEST_RULE:
        return False
    ban, demand = (one.unwanted, other.wanted) if one.unwanted else (other.unwanted, one.wanted)
    if not ban or not demand or force(first) == 0 or force(second) == 0:
        return False
    return bool(demand.choice and (ban.choice or one.unwanted)) or weight(one.terms & other.terms) >= 1


def _without_particulars(rule: str, shared: set[str], project_roots: Collection[str]) -> str:
    """Drops the phrases that only one project's wording has, as long as they take no side."""
    kept = []
    for phrase in _PHRASE_START.split(_HERE.sub(" ", rule)):
        if gist(phrase).takes_a_side or not (_unshared(phrase, shared) or project_detail(phrase, project_roots)):
            kept.append(phrase)
    return tidy(re.sub(r"\s+(?=[,.](?:\s|$))", "", "".join(kept)).strip(" ,;:-—–"))


def _unshared(text: str, shared: set[str]) -> set[str]:
    return {term for term in terms(text) if term not in shared and (is_specific(term) or term[0].isdigit())}


def _is_particular(text: str, shared: set[str], project_roots: Collection[str]) -> bool:
    names = " ".join(_IDENTIFIER.findall(text))
    return bool(project_detail(text, project_roots) or _unshared(names, shared))
