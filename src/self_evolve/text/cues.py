"""Whether a typed turn corrects the agent or states a rule, judged by its phrasing and by what came before it."""

import re
from collections.abc import Sequence
from functools import partial

from self_evolve.text.gist import VERBS, gist
from self_evolve.text.memo import memoized, memoized_briefly
from self_evolve.text.patterns import any_of
from self_evolve.text.sentences import sentences
from self_evolve.text.terms import folded, weight

_VERB = f"(?:{'|'.join(VERBS.split())})"
_CLAUSE = r"(?:^\W*|[,;:—–] ?| - |\b(?:and|but|so|also|please|pls|just) )"
_NOT = r"(?:don'?t|do not)"
_any_of = partial(any_of, openings=(_CLAUSE, "^", r"\b"))

_STANDING = _any_of(
    rf"{_CLAUSE}(?:always|never)(?! mind| heard| seen| thought| happen| got| gets| work|,) \w",
    r"\b(?:from now on|going forward|in (?:the )?future,|from here on|next time|as a rule|by convention)",
    rf"\b(?:we|you|i)(?: should| must| \w+ to| want you to)? (?:always|never) (?:want|{_VERB})\b",
    r"\b(?:should|must) (?:always|never)\b",
    rf"{_CLAUSE}remember(?: to| that|[,:])",
    r"\b(?:this|our|the) (?:project|repo|repository|codebase|team),? (?:only )?(?:uses|prefers|requires|we )",
    rf"{_CLAUSE}we (?:only |{_NOT} )?(?:use|prefer)\b|\bour (?:convention|rule|policy|standard|style) is",
    rf"{_CLAUSE}we (?:only |{_NOT} )?{_VERB}\b.*\b(?:here|in this (?:project|repo|codebase))",
    rf"{_CLAUSE}(?:i(?:'d| would)?(?: personally)? )?prefer\b",
    r"\b(?:sempre|siempre|immer|toujours) (?:us|util|verw)|\b(?:nunca|niemals)\b|今後は|必ず|常に|以后|总是|始终",
    r"永远|一律|记住|一定要|务必|항상|반드시|앞으로|절대",
)
_CONTRAST = _any_of(
    rf"{_CLAUSE}{_VERB}\b[^?]{{1,80}}(?:(?:,| and| -|—) ?(?:not|never)|\bnot|instead of|rather than) \S",
    r"^\W*\S+(?: \S+){0,2}, not \S+(?: \S+){0,2}$",
)
_PROHIBITION = _any_of(
    rf"{_CLAUSE}{_NOT}(?! (?:know|see|think|understand|have|care|worry|remember|get|mind|hesitate|we|you)\b) \w",
    rf"{_CLAUSE}(?:stop|quit) \w+ing\b|{_CLAUSE}avoid \w|{_CLAUSE}no (?:more|need)\b",
    r"\b(?:you|we) (?:shouldn't|should not|must not|mustn't|(?:don'?t|do not) (?:need|want))\b",
    r"\bn[aã]o (?:use|fa[cç]a|crie)|\bno (?:uses|hagas)|\bn'utilise pas",
    r"ないで(?:ください|下さい|ね)?(?:\W|$)|使わない|禁止",
    r"(?<![要需])不要(?!紧|緊|担心|客气|急|です|な|に)|别用|不准|지 ?마|말고|금지",
)
_REMINDER = _any_of(
    r"\bi(?:'ve| have)? (?:just |already )?(?:told|asked|said|remind(?:ed)?)\b|\bhow many times\b",
    r"\bas i (?:said|mentioned)|\blike i said|^\W*(?:once )?again[,:]",
    r"\byou(?: still| just| only| also)? (?:forgot|missed|ignored|skipped|broke|didn'?t|did not|haven'?t|have not)\b",
    r"\byou(?: still| just| also)? (?:removed|deleted|overwrote|introduced|messed|misunderstood|keep|only|never)\b",
    r"\byou(?:'re| are) (?:still|not|supposed|wrong)|\byou (?:were supposed|should have|should've)",
    r"\byou\b.*\bagain\W*$|\bi thought (?:we|you|i)\b|\bi(?:'ve| have)? (?:reverted|discarded|undone|rejected)\b",
    r"\byou (?:should|need to|have to|must|can just|could just)\b|\btry (?:something (?:else|different)|another)\b",
)
_REACTION = _any_of(
    r"^\W*(?:no|nope|nah|wrong|stop|wait|hold on|hang on|ugh|n[aã]o|non|nein)(?:\W*$|[,.!:;—–]| -| no\b)",
    rf"^\W*(?:no|nope|nah) (?:{_NOT}|that|this|i|we|you|it|let'?s|please|just|{_VERB})\b|^(?:違う|いや|不对|不是|아니)",
    r"\b(?:that|this|it)(?:'s| is| was) (?:just |all |\w+ly )?(?:wrong|incorrect|overkill|unnecessary)",
    r"\b(?:is|are|'s)(?: not|n't) (?:correct|right|true|what|how|the (?:right|correct|way)|necessary|needed)",
    r"\bnot what (?:i|we)\b|\binstead\b|\brather than\b|\bi'd rather\b",
    r"\bem vez de\b|\bau lieu de\b|ではなく|じゃなく|而不是",
    r"\b(?:revert|undo|roll ?back|start over|(?:go|put it|change it) back)\b",
    r"\bwhy (?:did|didn'?t|are|aren'?t|do|don'?t|would|can'?t|couldn'?t|have|haven'?t) (?:you|we)\b|\bwhy not\b",
    r"\b(?:shouldn'?t|don'?t|didn'?t|can'?t|couldn'?t|aren'?t) (?:we|you)\b.*\?|\bshouldn'?t (?:it|this|that|the)\b",
    r"\bare (?:you|we) sure\b|\bshould we (?:not|be \w+ing)|\breally (?:need|necessary|the)\b.*\?",
    r"\bi (?:don'?t|do not) (?:think|want|like|love|need|agree)\b|\bi disagree\b",
    r"\b(?:like|want|need) to avoid\b|\bget rid of\b|\bsimplify (?:this|that|it)\b|\bunnecessary\b|\bnot needed\b",
    r"\bshould\b.*, not \w|^\W*isn'?t (?:this|that|it)\b|\bmakes no sense|\bdoesn'?t make sense",
    # "The page shows the wrong total" reports a bug, and says nothing of the agent.
    rf"{_CLAUSE}(?:(?:you|(?:that|this|it|these|those)(?:'s| is| was| are))\b.{{0,60}})?(?:the )?\bwrong \w+\W*$",
    r"\bin the wrong \w+\W*$",
    r"^\W*(?:please |just )?use \S+(?: \S+){0,3}$|^\W*i mean \w|\bwe already have\b",
    r"\b(?:way |a bit |a little )?too (?:much|verbose|complex|complicated|long|many|slow|big|small|generic)\b",
    r"\bshould(?: not|n'?t) (?:be|have)\b|\bover-?engineer|\bduplicates\b|\bthere(?:'s| is) already\b",
    rf"^\W*actually,? (?:{_NOT}|no\b|{_VERB})",
)
_OWN_SLIP = _any_of(
    r"\bmy (?:bad|mistake|fault|typo|error)\b|\b(?:oops|whoops)\b|\bnever ?mind\b|\bi (?:was wrong|misspoke|mistyped)",
    r"\b(?:sorry|apologies)\W+(?:i |wrong|that was|typo|not )|\bi meant\b.*\bsorry\b|\bchanged my mind\b",
    r"\bi (?:forgot to (?:mention|say|tell|save|push|pull)|(?:gave|sent|pasted|typed|told) (?:you )?the wrong)",
    r"\bi made a (?:typo|mistake)|\bi meant to (?:say|type|write)|^\W*(?:no\W+|wait\W+|actually\W+)*i meant\b",
)
_FOR_NOW = _any_of(
    r"\b(?:for now|yet|this time|this once|for the moment|right now|today|temporarily)\b",
    r"\bfor this (?:one|task|pr|change|commit|fix|branch|session)\b",
    rf"{_NOT} (?:\w+ ){{1,2}}(?:anything|any (?:code|changes|files|tools))\b",
)
_PLAIN_ANSWER = _any_of(
    r"^\W*(?:no|nope|nah|n[aã]o)\W*(?:thank|(?:that|it)'s (?:all|it|fine|ok)|all good|go ahead|$)",
    r"^\W*no (?:problem|worries)",
)
_PASTED = re.compile(
    r"""\b(?=[defglnopsw]|\w+:)                                       # passes over most words with one test
        (?:(?:errors?|output|warnings?|logs?|says|prints|fails|failed|(?:get|got|getting|see|seeing)(?:\ this)?)
          (?:\ \w+){0,3}:\s*.*(?:\n(?!\s*$).*)*                        # the paragraph that such words introduce
        | (?-i:npm\ (?:WARN|ERR|warn|error)|WARNING:|ERROR\b|DEPRECATION|\w+(?:Error|Warning):).*)
      | ^\s*(?:(?:warning|error|fatal|hint|help)(?:\[\w+\])?:|=\ \w+:|\S+:\d+:|\[?\d{4}-\d\d-\d\d|\$\ ).*
      | ^(?:\ {4}|\t)[\ \t]*+(?![-*+]\ |\d|(?-i:[A-Z]))(?=.*(?:[\[{=<]|\w\())[^`\n]*$   # indented code""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_QUESTION = re.compile(r"\?\W*$|(?:[吗呢]|[すの]か|(?:나요|까요|니까|는가))\W*$|要不要|是不是|为什么|なぜ|どうして")
_MOST_SENTENCES = 4
_LONGEST_OPENING_RULE = 1000


@memoized
def spoken(text: str) -> Sequence[str]:
    """Returns the sentences in which a person would put a correction: the first few and the last, without pastes."""
    said = [sentence for sentence in sentences(_PASTED.sub("\n", text)) if len(sentence) <= 400]
    return said[:_MOST_SENTENCES] + said[_MOST_SENTENCES:][-1:]


@memoized
def is_own_slip(text: str) -> bool:
    """Whether the person corrects a mistake of their own."""
    return bool(_OWN_SLIP.search(folded(text[:400])))


@memoized
def is_for_now(sentence: str) -> bool:
    return bool(_FOR_NOW.search(folded(sentence)))


@memoized
def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(folded(sentence)))


@memoized
def states_a_rule(sentence: str) -> bool:
    text = folded(sentence)
    return not is_question(sentence) and bool(_STANDING.search(text) or _CONTRAST.search(text))


@memoized
def forbids(sentence: str) -> bool:
    return bool(_PROHIBITION.search(folded(sentence)))


def objects(text: str) -> bool:
    """Whether its words alone would be a correction, after some work of the agent's."""
    return corrects(text, True, False, False)


@memoized_briefly
def corrects(text: str, follows_work: bool, redirected: bool, is_denial: bool) -> bool:
    """Whether a turn is a correction. `redirected` means that the person stopped the agent, or spoke mid-turn."""
    # A long first prompt is a specification or a template, whose "always" is about that task.
    if (not follows_work and len(text) > _LONGEST_OPENING_RULE) or is_own_slip(text):
        return False
    if not (said := [sentence for sentence in spoken(text) if not is_for_now(sentence)]):
        return False
    if any(map(states_a_rule, said)):
        return True
    if is_denial:
        return weight(gist(folded(said[0])).terms) > 0.3 or len(said) > 1
    if not follows_work or _PLAIN_ANSWER.match(folded(text[:80])):
        return False
    if any(map(_objects, said)):
        return True
    return redirected and bool(re.match(r"\W*(?:please |just )?(?:use|keep|leave|only)\b", folded(said[0])))


@memoized_briefly
def _objects(sentence: str) -> bool:
    text = folded(sentence)
    return bool(_REACTION.search(text) or _REMINDER.search(text)) or forbids(sentence)
