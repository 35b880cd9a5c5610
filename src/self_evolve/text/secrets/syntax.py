"""Finds the secrets that a URL, a header, an SQL statement, a call or a file format holds in a fixed place."""

import re
from collections.abc import Iterator
from functools import cache

from self_evolve.text.secrets.values import Look, Span, is_placeholder, look_of

_Q = r"""\\?["']"""
_LITERAL = rf"{_Q}(?P<value>[^\s\"'\\]{{3,200}}+){_Q}"
_SCHEME = (
    r"(?:basic|bearer|token|bot|api-?key|key|negotiate|ntlm|ssws|splunk|oauth|jwt|dpop|[a-z]{1,12}-?(?:key|token))"
)

# Words that must be in the text, a pattern for the text in lower case, and the least look of the value.
_PLACES: tuple[tuple[str, str, Look], ...] = (
    (
        "://",
        r"://[^\s:/\"'<>\[]{0,128}+:(?!\d{1,5}[/?#,])(?P<value>[^\s\"'<>/]{1,512}|[^\s\"'<>@]{1,128}+)@(?=[\w\[$<{/])",
        Look.STAND_IN,
    ),
    ("://", r"://(?P<value>[\w-]{20,256}+)(?::|:x-oauth-basic)?@", Look.STAND_IN),
    ("@tcp( @unix(", r":(?P<value>[^\s:\"']{1,128})@(?:tcp|unix)\(", Look.WORDS),
    ("jdbc:oracle", r"jdbc:oracle:\w{1,8}:\w{1,64}/(?P<value>\S{1,128})@", Look.WORDS),
    ("://", r"://(?P<value>[\w-]{8,19}+)@", Look.MIXED),
    ("@", r"@[a-z0-9.-]{1,64}\.[a-z]{2,12}:(?P<value>[^\s/\"'`]{6,100}+)(?!/)", Look.MIXED),
    ("code=", r"[?&]code=(?P<value>[\w%./+=-]{16,}+)", Look.RANDOM),
    ("/t", r"/t[a-z0-9]{8,12}/b[a-z0-9]{8,12}/(?P<value>\w{20,}+)", Look.RANDOM),
    ("hook", r"hooks?(?:b2)?[./](?:[\w.@-]{1,80}+/){0,6}(?P<value>[\w-]{20,}+)", Look.RANDOM),
    ("infura alchemy", r"(?:infura\.io/v3|alchemy(?:api)?\.(?:com|io)/v2)/(?P<value>[\w-]{20,}+)", Look.RANDOM),
    (
        "authorization",
        rf"authorization(?:{_Q})?\]? ?(?:[:=,]|=>)? ?(?:{_Q})?{_SCHEME} ++(?:token=)?"
        r"(?P<value>[\w.~+/=:|!@#%*-]{6,}+)",
        Look.NUMBERED,
    ),
    ("authorization", rf"authorization(?:{_Q})?\]? ?[:=] ?(?:{_Q})?(?P<value>[\w.~+/=-]{{8,}}+)", Look.MIXED),
    ("bearer", r"bearer ++(?P<value>[\w.~+/=|-]{8,}+)", Look.NUMBERED),
    ("basic", r"basic (?P<value>[a-z0-9+/]{14,}+=*+)", Look.RANDOM),
    (
        "cookie",
        rf"cookie(?:{_Q})?[: ] ?(?:{_Q})?"
        rf"(?P<value>[\w.-]{{1,64}}+=[^\s;\"'`\\]++(?:; ?[\w.-]{{1,64}}+=[^\s;\"'`\\]++)*+)",
        Look.STAND_IN,
    ),
    (
        "identified",
        r"identified (?:with \S{1,40} )?(?:by|as) (?:password )?(?P<quote>\\?[\"'])(?P<value>[^\n]{1,200}?)(?P=quote)",
        Look.STAND_IN,
    ),
    ("identified", r"identified by (?P<value>[^\s;\"'`]{4,200}+)", Look.NUMBERED),
    (
        "password",
        r"(?:(?:with|encrypted|login|superuser|set|(?:user|role) \S{1,64}) password|password for \S{1,128} ?=)"
        r" ?\(?e?\\?'(?P<value>[^'\n]{1,200}?)\\?'",
        Look.WORDS,
    ),
    (
        "machine default",
        r"(?:machine \S{1,128}+|default)\s++login \S{1,128}+\s++password (?P<value>\S++)",
        Look.STAND_IN,
    ),
    (":5432:", r":5432:[\w*-]{1,64}+:[\w*-]{1,64}+:(?P<value>[^\s\"'`]++)", Look.WORDS),
    (
        "auth login credential",
        rf"(?:auth|login|credentials?)(?: ?= ?)?[(\[] ?(?:{_Q}[^\s\"']{{0,128}}+{_Q}|\w{{1,32}}), ?{_LITERAL}",
        Look.WORDS,
    ),
    ("setuser", r"acl setuser [^\n>]{1,80}+>(?P<value>[^\s\"'`]++)", Look.WORDS),
    ("crypt(", rf"\bcrypt\({_LITERAL}", Look.WORDS),
    ("wifi.", rf"wifi\.begin\([^,\n]{{1,64}}+, ?{_LITERAL}", Look.WORDS),
    ("connect pdo(", rf"(?:connect(?:ion)?|pdo)\((?:[^,()\n]{{1,128}}+, ?){{2}}{_LITERAL}", Look.NUMBERED),
    ("jwt.", rf"jwt\.(?:sign|verify|encode|decode)\([^\n()]{{1,120}}?, ?{_LITERAL}", Look.WORDS),
    ("hmac", rf"hmac(?:\.new)?\((?:{_Q}sha\d{{1,3}}{_Q}, ?)?b?{_LITERAL}", Look.WORDS),
    ("snmp", r"community[ :=]{1,3}(?P<value>[^\s\"'`]++)", Look.NUMBERED),
    ("secret password", r"(?:secret|password) [05789] (?P<value>[^\s\"'`]{6,}+)", Look.NUMBERED),
    ("pass:", r"(?<![\w-])pass:(?P<value>[^\s\"'`]++)", Look.WORDS),
    (
        "value",
        r"value\W{1,4}(?P<value>[^\s\"'`]{6,200}+)\W{1,40}(?:name|key)\W{1,4}\w{0,40}(?:password|token|secret)\b",
        Look.MIXED,
    ),
)
_KUBERNETES_DATA = re.compile(r"(?m)^(?:string)?data:[ \t]*+\r?\n((?:[ \t]++[^\n]*+\n?)++)")
_ENTRY = re.compile(r"(?m)^[ \t]++[\w.-]++: [\"']?([^\s\"'`]++)")


def find(text: str, lower: str) -> Iterator[Span]:
    for hint, places in _by_hint().items():
        for pattern, least in places if hint in lower else ():
            for found in _compiled(pattern).finditer(lower):
                value = text[found.start("value") : found.end("value")]
                if not is_placeholder(value[:256]) and (least is Look.STAND_IN or look_of(value) >= least):
                    yield found.span("value")
    if "kind: secret" in lower:
        for block in _KUBERNETES_DATA.finditer(lower):
            entries = _ENTRY.finditer(text, *block.span(1))
            yield from (entry.span(1) for entry in entries if look_of(entry[1]) >= Look.NUMBERED)


@cache
def _by_hint() -> dict[str, list[tuple[str, Look]]]:
    places: dict[str, list[tuple[str, Look]]] = {}
    for hints, pattern, least in _PLACES:
        for hint in hints.split():
            places.setdefault(hint, []).append((pattern, least))
    return places


_compiled = cache(re.compile)
