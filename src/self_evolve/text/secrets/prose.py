"""Finds a secret that a sentence gives near its name: "the password for staging is …", "use … as the token"."""

import re

from self_evolve.text.secrets.names import Kind, Name
from self_evolve.text.secrets.values import Look, Span, Value, look_of, value_at

_IS = r"(?:is|was|to|be|are|ist|lautet|est|es|é|è|это|[-–—→])"
_LEADS_TO_A_VALUE = re.compile(
    rf"(?:[`*\"']{{0,2}}(?P<between>(?:,? [\w'’()@./-]{{1,40}}+){{0,7}}?)"
    rf"(?:(?: {_IS}|'s)(?: (?:now|still|just|actually|always|currently|set to))?:? |: | = | \(|, it'?s )"
    r"|\s?[是为為はが는은]\s?[:：]?\s?)"
)
_NEXT_LEAD = re.compile(rf"(?:,? [\w'’()@./-]{{1,40}}+){{1,5}}?(?: {_IS}:? |: )")
_NAMED_AFTERWARDS = re.compile(
    r"(?<!\S)(?:`(?![^\s`]{1,200}+`))?(?P<value>\S{6,200}+)"
    r" (?:as|is|for) (?:the|my|our|your|an?|its) (?:[\w-]{1,20} ){0,2}\Z"
)
_OTHER_SUBJECT = re.compile(
    r"\b(?:commit|sha|hash|id|name[ds]?|file|field|column|header|branch|version|format|type|address|fingerprint"
    r"|checksum|digest|algorithm|prefix|policy|regex|pattern|length|contract|request|tests?|error|failed)\b"
)
_USER_AND_PASSWORD = re.compile(r":? (?:(?:is|are|as|with):? )?[\w.@-]{2,64}+(?: ?/ ?|:)(?!/)")
_GIT_HASH = re.compile(r"[0-9a-f]{7,12}")
_CANDIDATE = re.compile(r"(?<![^\s\"'`(>:=,])[^\s\"'`(),;<>=:\\\[\]{}|]{8,100}+(?![(=:\[{])")
_NOT_TYPED_AS_A_SECRET = re.compile(r"[/@_]|\.\w|^[#$%-]|^(?:0x)?(?![0-9a-f]{32}$)[0-9a-f-]+\W?$")
_SENTENCE_END = re.compile(r"[.!?] [A-Z]|\n.*\n|\n\s*[-*#\d]")
_REACH = 80


def value_near(name: Name, text: str) -> Span | None:
    """Returns where the secret is that the words around the name introduce, or that stands out beside it."""
    return None if name.text == "PASS" else _introduced(name, text) or _standing_out(name, text)


def _standing_out(name: Name, text: str) -> Span | None:
    """Returns the first word soon after the name that nobody would write for anything but a secret."""
    word = name.text.lower()
    if (name.kind is Kind.DOUBTFUL and not word.endswith(("key", "login", "auth"))) or word in ("pass", "pin"):
        return None
    for found in _CANDIDATE.finditer(text, name.end, name.end + _REACH + 100):
        between, value = text[name.end : found.start()], found[0].rstrip(".")
        if len(between) > _REACH or _SENTENCE_END.search(between) or _OTHER_SUBJECT.search(between.lower()):
            break
        if not value.isalpha() and not _NOT_TYPED_AS_A_SECRET.search(value) and look_of(value) >= _least(name, between):
            return (found.start(), found.start() + len(value)) if any(map(str.isdigit, value)) else None
    return None


def _least(name: Name, between: str) -> Look:
    is_argument = name.kind is Kind.PASSWORD and between.endswith(("('", '("'))
    return Look.NUMBERED if is_argument else Look.MIXED


def _introduced(name: Name, text: str) -> Span | None:
    if name.text.lower() in ("login", "creds", "credentials", "password", "pass", "auth"):
        pair = _USER_AND_PASSWORD.match(text, name.end)
        least = Look.NUMBERED if name.text.lower().startswith("cred") else Look.MIXED
        if pair and (value := value_at(text, pair.end(), least)):
            return value.span
    if name.kind is Kind.DOUBTFUL and not name.text.lower().endswith("key"):
        return None
    lead = _LEADS_TO_A_VALUE.match(text, name.end)
    is_direct = lead is not None and not lead["between"] and lead[0][-2:] != " ("
    for _ in range(2):
        if not lead or _OTHER_SUBJECT.search(lead[0]):
            break
        value = value_at(text, lead.end(), Look.WORDS)
        if value and _is_secret(name, value, lead[0], is_direct=is_direct):
            return value.span
        lead, is_direct = _NEXT_LEAD.match(text, lead.end() - 1), False
    before = text[max(0, name.start - 280) : name.start]
    if any(word in before[-50:] for word in (" as ", " is ", " for ")) and (
        earlier := _NAMED_AFTERWARDS.search(before)
    ):
        value = value_at(text, name.start - len(before) + earlier.start("value"), Look.NUMBERED)
        if value and _is_secret(name, value, "", is_direct=False):
            return value.span
    return None


def _is_secret(name: Name, value: Value, lead: str, *, is_direct: bool) -> bool:
    if name.text.lower() in ("pin", "otp"):
        return value.text.isdigit() and len(value.text) >= 4 and lead.strip() == "is"
    if name.kind is Kind.DOUBTFUL or (_GIT_HASH.fullmatch(value.text) and not is_direct):
        return value.look is Look.RANDOM
    if name.kind is Kind.TOKEN and not (is_direct and lead.endswith(" is ") and value.text.isalnum()):
        return value.look is Look.RANDOM or (
            value.look is Look.MIXED and len(value.text) >= 8 and "/" not in value.text
        )
    is_stated = lead.endswith(("is ", "is: ", "was ", "now ")) or (is_direct and lead.strip() == "to")
    is_number = value.text.isdigit() and len(value.text) >= 6
    is_chain = is_direct and value.text.count("-") >= 3
    if is_stated and ((value.quoted and is_direct) or is_number or is_chain):
        return True
    return value.look >= Look.NUMBERED and len(value.text) >= 6
