"""Reads the value at a position, and judges how much it looks like a secret."""

import re
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

Span = tuple[int, int]


class Look(IntEnum):
    """The surer a position is to hold a secret, the lower the look that is enough there."""

    STAND_IN = 0
    """A variable, placeholder, type, path or expression."""
    WORDS = 1
    """`swordfish`, `my-app`, `4096`."""
    NUMBERED = 2
    """`hunter2`, `prod-db-2`: a weak password, or a name."""
    MIXED = 3
    """`Tr0ub4dor`, `summer24!`, `a8f3k2`: unlike any name."""
    RANDOM = 4
    """Mixed, and as long as a generated key."""


class Value(NamedTuple):
    text: str
    span: Span
    quoted: bool
    look: Look


# The bounds keep a long run of names from being read again for each of them.
_GLIMPSE = 256
_LONGEST_QUOTE = 4100
# A bare value ends at a space, quote or separator, and at the letters of a script that has no spaces.
_VALUE = re.compile(
    r"""(?:(?:[bNru$@]|new )?(?P<quote>"{3}|\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+)(?P=quote)"""
    r"""|[“‘«「](?P<curly>[^\n”’»」]{1,200}+)[”’»」]"""
    r"""|(?:\\?["'`])?(?P<bare>(?:[!#-%(-+\--:=-\[\]-_a-~\xa1-\u052f…•€]|<(?!/)"""
    r"""|[&;,](?![\w.-]{1,40}[=:]|[\w ]{1,24}=)(?=[^\s"'`\\&;,]))++))"""
)
_PLACEHOLDER = re.compile(
    r"\[(?:secret|email|redacted)\]|\\?\$[({]|\\?\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)(?![\w!@#])|\$env:"
    r"|[#%]?\{|<[\w -]+(?:>|$)|%\w+%|%[s(]|\$[\w-]+->|__\w+__$|(?:[*•]+|x{3,}|\.{3}|…)\W*$"
    r"|[\w-]{1,16}(?:\.{3}|…|[_-]x{3,}|\*{3,}\w{0,4})\W*$|(?:[a-z]+[_-])?your[_ -]|(?:os|process|import\.meta)\.env"
    r"|[\w-]*[_-]here$|(?:replace|insert)[_ -]|!(?:ref|sub|getatt|vault|secret|env)\b",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"[&*!]?[A-Za-z_]++\d{0,3}+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:!?\((?![^\W_]++[^\w\s.,()\[\]])|[\[<](?!\d+[A-Za-z]))"
    r"|[&*]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+\W*$|[A-Z]+(?:_[A-Z]*\d{0,2})+\W*$|[(\[|>=]|--?[A-Za-z][a-z-]*(?:=|$)"
)
_PATH_OR_URL = re.compile(
    r"(?:~|\.{1,2})[/\\]|@?/(?:[a-z_.][a-z0-9_.-]*)(?:/|$)|/Users/|[A-Za-z]:[\\/]|[a-z][a-z0-9+]*://|arn:|(?:env|file):"
    r"|@[a-z-]+/"
    r"|[\w@./-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|pub|p12|pfx|jks|env|[jt]sx?|py|go|rs|rb|md|sh|sql|csv|log|conf)"
    r"(?::\d+)*$"
)
_ORDINARY = re.compile(
    r"(?:true|false|none|null|nil|undefined|yes|no|on|off|str|string|bool|boolean|number|any|text|required|unknown"
    r"|hashed|required\|.*"
    r"|optional|missing|empty|invalid|incorrect|wrong|expired|unset|hidden|redacted|include|omit|same-origin|inherit"
    r"|read|write|await|new|not|(?:en|dis)abled|secret(?:str|string)|securestring|placeholder|todo|tbd|bearer|basic"
    r"|(?:u?int|bytes|float|[uif]|n?varchar|char|utf-?|base|(?:hmac-?)?sha-?|md|aes-?|rsa-?|[ehrp]s|ed|x|oauth|argon"
    r"|pbkdf|scram-sha-|[ie]?erc-?|pkcs#?|uuid-?v?|ipv|fido|ecdsa-p)\d*(?:id?|_t|array|url|-?gcm|-?cbc)?"
    r"|v?\d+(?:\.[\dx]+)+(?:-[\w.]+)?|[\^~]\d[\d.]*|\d+(?:ms|[smhdk]|[kmg]i?b|px|-?(?:bit|byte|char|digit|day)s?)"
    r"|\d+:\d+|\d{4}-\d\d-\d\d[\dTZ:.+-]*)[^\w!@#$%*]*$",
    re.IGNORECASE,
)
_PART = re.compile(r"[^\W_]+")
_NAME_PART = re.compile(r"\d*+[a-z]*+\d*+|[A-Z]++\d*+|\d[A-Z](?:[a-z]++|[A-Z]{1,2})|[a-z]{1,2}\d{1,2}[a-z]")
_CAMEL_CASE = re.compile(
    r"[a-z]*+(?:(?:[A-Z]{1,6}+[a-z]{2,}+|[A-Z][a-z](?=[A-Z][a-z]{3})|I[dfnst]|IDs|A[st]|O[fknr]|To|By|Up|Db|E2E)\d{0,3}+)++"
    r"[A-Z]{0,4}\d{0,2}"
)
_SYMBOL = re.compile(r"[!#$%^&*+~?@]")
_CONSONANTS = re.compile(r"^[a-z]*?[b-df-hj-np-tv-xz]{6}[a-z]*$")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[A-Za-z]")


def value_at(text: str, start: int, least: Look) -> Value | None:
    """Returns the quoted text or the word that starts there, if it has at least that look."""
    glimpse = _VALUE.match(text, start, start + _GLIMPSE)
    if glimpse is None or (value := _value(glimpse)).look < least:
        return None
    if not value.quoted and value.span[0] > start and (whole := _VALUE.match(text, start, start + _LONGEST_QUOTE)):
        return value._replace(span=_value(whole).span) if whole["quoted"] else value
    return value


def whole_span(text: str, span: Span) -> Span:
    """Returns the span to the end of its word, if `value_at` stopped short. Only a secret is worth reading that far."""
    whole = _VALUE.match(text, span[0]) if span[1] - span[0] > _GLIMPSE - 16 else None
    return (span[0], max(span[1], _value(whole).span[1])) if whole else span


def look_of(value: str, *, quoted: bool = True) -> Look:
    """Judges a value. One that is not `quoted` may also be code."""
    value = value[:_GLIMPSE]
    if len(value) < 3 or value[0].isspace() or is_placeholder(value) or _ORDINARY.match(value):
        return Look.STAND_IN
    if _PATH_OR_URL.match(value) or (not quoted and _CODE.match(value) and ("(" in value or not is_random(value))):
        return Look.STAND_IN
    if " " in value or not (value.isascii() or _DIGIT.search(value)):
        return Look.WORDS
    if is_random(value):
        return Look.RANDOM
    if not _LETTER.search(value):
        return Look.RANDOM if len(value) >= 20 and value.isdigit() else Look.WORDS
    has_digit, parts = bool(_DIGIT.search(value)), _PART.findall(value)
    if _SYMBOL.search(value if has_digit else value.strip("*?!")) and len(value) >= 6:
        return Look.MIXED
    if not has_digit:
        is_unspeakable = len(value) >= 10 and len(parts) == 1 and _CONSONANTS.search(value)
        return Look.MIXED if is_unspeakable or (len(value) >= 8 and any(map(_is_jumbled, parts))) else Look.WORDS
    is_name = all(_NAME_PART.fullmatch(part) or _CAMEL_CASE.fullmatch(part) for part in parts)
    return Look.NUMBERED if is_name or len(value) < 6 else Look.MIXED


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.match(value))


def is_random(value: str) -> bool:
    """Whether it is long, and most of it changes between digits, small letters and capitals as no name does."""
    if len(value) < 16:
        return False
    parts = _PART.findall(value[:_GLIMPSE])
    if len(parts) == 1 and len(value) >= 20 and value.isalnum() and (value.islower() or value.isupper()):
        return True
    return 2 * sum(len(part) for part in parts if _is_jumbled(part)) >= sum(map(len, parts)) >= 14


def _is_jumbled(part: str) -> bool:
    if _NAME_PART.fullmatch(part) or not part.isascii():
        return False
    kinds = ["0" if one.isdigit() else "A" if one.isupper() else "a" for one in part]
    changes = sum(one != other and one + other != "Aa" for one, other in pairwise(kinds))
    return changes >= 2 and (3 * changes >= len(part) or not _CAMEL_CASE.fullmatch(part))


def _value(found: re.Match[str]) -> Value:
    group = found.lastgroup or 0
    text, start, quoted = found[group], found.start(group), group != "bare"
    if not quoted:
        if is_placeholder(text[:_GLIMPSE]):
            return Value(text, found.span(group), False, Look.STAND_IN)
        text = text.rstrip(".)]}>:")
    return Value(text, (start, start + len(text)), quoted, look_of(text, quoted=quoted))
