"""Tells from the person's words around a call whether they had asked for it, or then objected to it.

It goes by the words that name what the guard stops, so it misses a remark that uses none of them.
"""

import re
from collections.abc import Sequence
from typing import Literal

from self_evolve.guards.rules import Guard
from self_evolve.text import cues
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import folded

Reaction = Literal["objected", "asked", ""]

TURNS_HEARD = 3
_COMPLAINT = re.compile(
    r"\b(?:broken?|breaks|mess(?:ed|es)|lost|clobber\w*|overwr[io]t\w*|why (?:did|are|would) you|never|avoid|stop"
    r"|don'?t|do not|shouldn'?t|should not|instead of|rather than|, not)\b"
)
_WAIVER = re.compile(r"\b(?:skip\w*|without|no need|don'?t (?:bother|run|need)|not (?:as )?an?|non)\b")
_CHECKS_FAILED = re.compile(
    r"\b(?:ci|checks?|pipeline|build)\b.{0,40}\b(?:fail\w*|red|broken?)\b|\bfailing (?:ci|check)"
)
_PLAIN_VERBS = {"run", "exec", "create", "new", "add", "src", "lib"}
_SPOKEN = {"pr": "pr|pull request", "mr": "mr|merge request", "rm": "rm|delet|remov", "-f": "forc", "-i": "interactiv"}


def reaction_to(guard: Guard, what: str, request: str, replies: Sequence[str]) -> tuple[Reaction, str]:
    """Returns how the person stood to the call, and their sentence. `replies` are the turns that followed it."""
    names = _names(guard, what)
    if missing := _words(guard.needs.split()[-1:] + list(guard.unless)):
        # Here the call is wanted and something was left out of it, which only the next turn is sure to be about.
        for sentence in sentences(replies[0]) if replies else ():
            is_about_it = _has_any(sentence, missing) or (guard.needs and _CHECKS_FAILED.search(folded(sentence)))
            if is_about_it and not _WAIVER.search(folded(sentence)):
                return "objected", sentence
        if about := [sentence for sentence in sentences(request) if _has_any(sentence, missing)]:
            return next((("asked", one) for one in about if _WAIVER.search(folded(one))), ("", ""))
        if guard.needs:  # To ask for a push is not to ask for one that is unchecked.
            return "", ""
    else:
        for sentence in (one for reply in replies for one in sentences(reply) if _has_any(one, names)):
            if _is_against(sentence):
                return "objected", sentence
    asking = (one for one in sentences(request) if _has_any(one, names) and not _is_against(one))
    return next((("asked", sentence) for sentence in asking), ("", ""))


def _names(guard: Guard, what: str) -> list[str]:
    """Returns the words by which a person would speak of the call: its rarest part, not all of it."""
    if guard.path:
        return [re.escape(what.rpartition("/")[2].lower()), *_words(re.split(r"[/*?]+", guard.path.strip("/*"))[-1:])]
    program, *rest = guard.command.split()
    options = _words([word for word in rest if word.startswith("-")])
    operands = _words([word for word in rest if not word.startswith("-")])
    return options or (operands[-1:] if program == "git" else [*operands[-1:], *_words([program])])


def _words(given: Sequence[str]) -> list[str]:
    """Returns a regular expression for each word that a person might say, which also fits its other endings."""
    found = []
    for word in given:
        plain = word.lower().strip("-.").partition("=")[0]
        if word in _SPOKEN:
            found.append(rf"(?:{_SPOKEN[word]})(?:s|e|ed|ing)?")
        elif len(plain) > 1 and plain not in _PLAIN_VERBS and not re.fullmatch(r"-\w{1,3}", word):
            stem = re.escape(plain.removesuffix("e")).replace("\\-", "[- ]?")
            found.append(rf"{stem}(?:e|s|es|\w?ed|\w?ing)?")
    return found


def _has_any(sentence: str, words: Sequence[str]) -> bool:
    return any(re.search(rf"(?<!\w){word}(?!\w)", sentence.lower()) for word in words)


def _is_against(sentence: str) -> bool:
    return cues.forbids(sentence) or bool(_COMPLAINT.search(folded(sentence)))
