"""The words of a text that carry its topic, and how much each one says."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain

import Stemmer

from self_evolve.text.memo import memoized

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = rf"\d+(?:\.\d+)+|[{UNSPACED}]+|[^\W{UNSPACED}]+(?:'[a-z]+)?"

_EMPTY = """a about above actually after again ago all already also always am an and another any anymore anything are
aren't as at avoid back be because been before being below both but by can can't cannot codebase could couldn't did
didn't directly do does doesn't doing don't done dont each earlier either else ensure even ever every everything
everywhere for forget forgot forward from future get go going gonna got had has have haven't he here hey hmm how i i'd
i'll i'm i've if in instead into is isn't it it's its just keep kept kindly last let let's lets like many may maybe me
mean meant might more much must my nah need never next no nope not nothing now of off oh ok okay on once one only onto
or other our out over own per please pls prefer project quit rather really remember remind repo repository said same say
second see seriously shall should shouldn't so some something sorry still stop such sure tell than thank thanks that
that's the their them then there there's these they thing think third this those though through time to told too try
twice ugh unless until up us use used very via wait want was wasn't way we we'd we'll we're we've well were what when
whenever where whether which while who why will with without won't would wrong yeah yes yet you you'd you'll you're
you've your al com como con da das de del dem den der des die du ein eine el em en es est et immer ist jamais la las le
les los mit na nao ne nicht nie nunca não os para pas por pour que se sempre siempre toujours um uma un una und une usa
use utilise verwende"""
_VAGUE = """add approach bad better bug change code continue correct error everything file fine fix good great issue
look make new nice option part previous problem proceed put revert right roll rollback start stuff undo work"""
_COMMON = """answer api app ask branch build call check class client command commit config create data default delete
directory doc edit existing feature first folder follow format full function handle implement install library line list
local manager merge message method modify module name open output package page public push read real remove reply
response return run script server service set show simple step string table task test text tool touch update user value
version web whole write"""

_ANY_AS_A_TYPE = re.compile(r"[`'\"]any[`'\"](?: types?\b)?|\bany types?\b(?! of)")
# It hands the work to PyStemmer, which is the same algorithm in C.
_stemmer = Stemmer.Stemmer("english")
_words = re.compile(WORD)
_unspaced = re.compile(f"[{UNSPACED}]")
_SAME_WORD = {
    "ran": "run",
    "wrote": "write",
    "written": "write",
    "linter": "lint",
    "logger": "log",
    "db": "databas",
    "modify": "edit",
    "touch": "edit",
    "old": "exist",
}


def folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").casefold()
    return _ANY_AS_A_TYPE.sub("any_type", text) if "any" in text else text


def terms(text: str) -> list[str]:
    return [term for word in _words.findall(folded(text)) for term in terms_of_word(word)]


@memoized
def vocabulary(text: str) -> frozenset[str]:
    """Returns the text's terms, each once."""
    return frozenset(chain.from_iterable(map(terms_of_word, set(_words.findall(folded(text))))))


@memoized
def terms_of_word(word: str) -> tuple[str, ...]:
    """Returns the word's stem, nothing for an empty word, or pairs of characters in a script without spaces."""
    if _unspaced.match(word):
        return tuple(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    stem = _SAME_WORD.get(word) or _stemmer.stemWord(word)
    return () if word in _empty_words() or stem in ("use", "tri", "keep", "need", "want", "time", "thing") else (stem,)


@memoized
def _tenths_of(term: str) -> int:
    if term[0].isdigit():
        return 2
    return 5 if _unspaced.match(term) else _light_terms().get(term, 10 if len(term) > 1 else 2)


def weight(some_terms: Iterable[str]) -> float:
    return sum(map(_tenths_of, some_terms)) / 10  # Whole numbers add up the same in any order, as a set gives them.


def is_specific(term: str) -> bool:
    return _tenths_of(term) == 10


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Returns how much of the lighter set the other one holds, from 0 to 1."""
    return weight(first & second) / min(weight(first), weight(second)) if first and second else 0.0


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """Returns how much of both sets they share, from 0 to 1."""
    return weight(first & second) / weight(first | second) if first and second else 0.0


@cache
def _empty_words() -> frozenset[str]:
    return frozenset(_EMPTY.split())


@cache
def _light_terms() -> dict[str, int]:
    groups = ((_COMMON, 4), (_VAGUE, 1))
    return {_stemmer.stemWord(word): light for words, light in groups for word in words.split()}
