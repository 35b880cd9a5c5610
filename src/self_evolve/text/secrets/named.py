"""Finds the value that code, configuration or a command line gives to a secret's name."""

import re

from self_evolve.text.secrets.names import Kind, Name
from self_evolve.text.secrets.values import Look, Span, Value, value_at

_Q = r"""\\?["'`]"""
_TYPE = r"(?:&(?:'static )?)?(?:[Ss]tr(?:ing)?|SecretStr|bytes|Final(?:\[str\])?)\??"
_GAP = r"(?:[\s,;]|\\[nr]){0,80}+"
_JOINS = re.compile(
    # NAME=V, "name": "V", name: str = V, **Name:** V
    rf"(?:{_Q}|\*\*)?[\])]?(?:[ \t]{{0,40}}+(?::=|=>|<-|->(?= )|\?=|\|\|=|:-(?=\S)|===?(?= ?{_Q})|=(?!=)|：|%3[Dd]"
    rf"|:? ?{_TYPE} ?=|:(?:\*\*)?(?!:))[ \t]{{0,40}}+(?!\s))"
)
_PAIRS = re.compile(
    # name: NAME above value: V, in YAML, JSON, HCL, XML and flags
    rf"(?:{_Q}|</\w{{1,12}}>)?(?: ?\{{|:(?=\s))?{_GAP}"
    rf"(?:\W?(?:type|description|sync|sensitive|secret|scope)\W{{1,8}}[^\n]{{1,80}}+\n{_GAP}){{0,2}}"
    r"(?:--type[ =]\w{1,16} )?"
    rf"(?:(?:{_Q}|--?)?(?i:(?:parameter|secret[_-]?|string)?(?:value|string)|default|body|(?<=-)v)"
    rf"(?:{_Q})?(?: ?[:=] ?| )"
    r"|<(?:value|string)>)"
    # <password>V, name="password">V
    rf"|(?:{_Q})?(?: \w{{1,16}}=\"[^\"\n]{{0,160}}+\"){{0,2}}>(?:<!\[CDATA\[)?(?=[^<\n]{{1,200}}+<)"
)
_CALLS = re.compile(
    # define("NAME", "V"), setPassword("V"), env.NAME || "V"
    rf"(?:{_Q}\)?, ?(?:default ?= ?)?|\(|(?:{_Q}[\])])? (?:\|\||\?\?|or|\?:) )(?=[bu]?{_Q})"
)
_NEXT_LINE = re.compile(rf"(?:{_Q})?(?::(?: [|>][+-]?)?| =| \\| is:?)[ \t]*+\r?\n[ \t]{{0,40}}+(?![\w-]{{1,40}}+[:=] )")
_CELL = re.compile(r"[`*]{0,2} {1,40}+\| {1,40}+(?=\S{1,200}+ *+\|)")
_SPACE = re.compile(rf"(?:{_Q})?[ \t]{{1,40}}+(?:-- )?(?![=:])")
_SETTER = re.compile(
    r"(?:\b(?:setx?|setenv|ENV|ARG|SetEnv|export|define|config(?:ure)?|put|add|[a-z]{1,12}[:-]set|set-[a-z]{1,12})"
    r"|\b(?:config|set|write) [\w./@:-]{1,64})(?: [-/][\w-]{1,16}){0,3} [\"']?(?:[\w./@-]{0,64}:)?$"
)
_COMMAND_ENDS = re.compile(r"[ \t]*+(?:[\r\n#`;&|\"']|\\n|\Z| [-/])")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n#`}]|\\n|\Z)")
_STARTS_A_LINE = re.compile(r"(?:\A|[\n`])[ \t]*\Z")
_BEFORE_A_FLAG_IN_PROSE = ("he ", " a ", "use ", "Use ", "pass ", "Pass ", "with ", "the `", "or ", "and ")
_REFERENCE = re.compile(
    r"_?(?:[a-z]+_)*(?:password|pass|pwd|token|secret|key)s?|[a-z]+(?:[A-Z][a-z]+)*(?:Password|Token|Secret|Key)s?"
)
_TYPE_NAME = re.compile(r"[A-Z][A-Za-z0-9]{1,40}(?:Token|Secret|Key|Type|Credentials?)")
_ENGLISH = re.compile(
    r"(?:flag|option|argument|parameter|instead|variable|value|field|prompt|please|before|after|because|should|from"
    r"|with|the|and|when|that|this|then|first|again|here|there|for|was|are|into|env|secret|production|preview|staging)$"
)
_PHRASE = re.compile(r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}\b|(?:[a-z]{4} ){3}[a-z]{4}(?=[\r\n`]|\Z)")
_IDENTIFIES = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|::")
_PIN = re.compile(r"\d{4,12}")
_COUNTS = re.compile(r"(?i:max|min(?![a-z])(?<!admin)|num|total|count(?<!account)|limit|[_-]per[_-])")


def value_of(name: Name, text: str) -> Span | None:
    """Returns where the name's value is, if it has one that may be secret."""
    if name.text == "PASS" and text.startswith(": ", name.end):
        return None  # A test runner's verdict.
    value = _assigned(name, text) or _paired(name, text) or _after_a_space(name, text)
    if value and value.look is Look.WORDS and (phrase := _PHRASE.match(text, value.span[0])):
        return value.span[0], max(phrase.end(), value.span[1])
    return value.span if value else None


def _assigned(name: Name, text: str) -> Value | None:
    join = _JOINS.match(text, name.end)
    value = join and value_at(text, join.end(), Look.WORDS)
    if not join or not value:
        return None
    in_environment = join[0] == "=" and (name.is_variable or name.is_flag)
    is_type = name.kind is not Kind.PASSWORD and bool(_TYPE_NAME.fullmatch(value.text))
    if not value.quoted and not in_environment and (is_type or _REFERENCE.fullmatch(value.text)):
        return None
    ends_the_line = bool(_LINE_END.match(text, value.span[1]))
    if name.kind is Kind.PASSWORD:
        is_sure = value.quoted or join[0] == "=" or ends_the_line or bool(_PHRASE.match(text, value.span[0]))
    else:
        in_request = name.text.lower().startswith("x-") or (join[0] == "=" and text.endswith(("?", "&"), 0, name.start))
        is_sure = (
            value.quoted or in_environment or in_request or (ends_the_line and not name.is_word and "-" in value.text)
        )
    return value if _is_secret(name, value, is_sure=is_sure) else None


def _paired(name: Name, text: str) -> Value | None:
    if pair := _PAIRS.match(text, name.end):
        value, is_sure = (
            value_at(text, pair.end(), Look.WORDS),
            not name.is_word or not pair[0].startswith(" ") or "--" in pair[0],
        )
    elif pair := _CALLS.match(text, name.end):
        value = value_at(text, pair.end(), Look.WORDS)
        is_sure = name.text.rpartition(".")[2].isupper() or name.text.startswith(("set", "with")) or ".set" in name.text
        is_sure = is_sure and value is not None and not value.text.replace("_", "").isupper()
    elif pair := _NEXT_LINE.match(text, name.end) or _CELL.match(text, name.end):
        least = Look.NUMBERED if name.kind is Kind.PASSWORD and "|" in pair[0] else Look.MIXED
        value, is_sure = value_at(text, pair.end(), least), False
        value = None if value and "=" in value.text.rstrip("=") else value
    else:
        return None
    return value if value and _is_secret(name, value, is_sure=is_sure) else None


def _after_a_space(name: Name, text: str) -> Value | None:
    space = _SPACE.match(text, name.end)
    value = space and value_at(text, space.end(), Look.WORDS)
    if not space or not value:
        return None
    if not value.quoted and value.look is Look.WORDS and (_ENGLISH.match(value.text) or value.text.isupper()):
        return None
    if "=" in value.text.rstrip("=") and not name.is_flag:
        return None
    before = text[max(0, name.start - 120) : name.start]
    is_last = bool(_COMMAND_ENDS.match(text, value.span[1]))
    is_word = name.is_word and not before.endswith((":", "/"))
    if name.is_flag:
        # "the --password flag" is prose, and a command names its program before its flags.
        in_prose = not before or before.endswith(_BEFORE_A_FLAG_IN_PROSE)
        is_sure = value.quoted or (name.kind is Kind.PASSWORD and not in_prose)
    elif (not is_word and _SETTER.search(before)) or (name.text == "PASSWORD" and value.quoted):
        is_sure = value.quoted or is_last
    elif name.kind is Kind.PASSWORD and is_last and not name.is_word and _STARTS_A_LINE.search(before):
        is_sure = True
    else:
        is_password = name.kind is Kind.PASSWORD or (name.text == "pass" and "user" in before[-40:].lower())
        is_weak_password = (is_password or not is_word) and value.look is Look.NUMBERED and len(value.text) >= 6
        least = Look.MIXED if name.kind is Kind.PASSWORD or name.text == "pass" or not is_word else Look.RANDOM
        is_sure = False
        if value.look < least and not is_weak_password:
            return None
    return value if _is_secret(name, value, is_sure=is_sure) else None


def _is_secret(name: Name, value: Value, *, is_sure: bool) -> bool:
    """Whether the value is secret enough for the name. `is_sure` says that it is a literal, and no word or variable."""
    if name.text.lower().endswith(("pin", "otp", "pin_code")):
        return bool(_PIN.fullmatch(value.text)) or value.look is Look.RANDOM
    if name.kind is Kind.PASSWORD:
        is_label = value.text.lower().rstrip(":") in name.text.lower() and not name.is_variable
        is_message = " " in value.text and "password" in value.text.lower()
        is_number = value.text.isdigit() and len(value.text) >= 6
        return not is_message and ((is_sure and not is_label) or is_number or value.look >= Look.NUMBERED)
    if value.text.isdigit() and value.look is Look.WORDS:
        return _is_secret_number(name, value.text, is_sure=is_sure)
    if name.kind is Kind.TOKEN:
        is_one_word = len(value.text) >= 8 and " " not in value.text
        is_name = value.look is Look.NUMBERED and name.text.lower() == "--secret"
        return (is_sure and is_one_word) or (value.look >= Look.NUMBERED and len(value.text) >= 6 and not is_name)
    is_key_variable = name.is_variable and "_" in name.text and len(value.text) >= 8
    if is_key_variable:
        return value.look >= Look.MIXED
    return value.look is Look.RANDOM and not _IDENTIFIES.search(value.text)


def _is_secret_number(name: Name, digits: str, *, is_sure: bool) -> bool:
    """Whether the digits are a token or key, and not an amount such as `MAX_TOKEN=1048576`."""
    if _COUNTS.search(name.text) or digits.endswith("0000"):
        return False
    if name.kind is Kind.TOKEN:
        return len(digits) >= 6 if is_sure else len(digits) >= 8 and not name.is_word
    return is_sure and len(digits) >= 8 and name.text.endswith("_KEY")
