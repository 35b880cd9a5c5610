"""Finds the words, variables, keys and flags that name a secret."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from self_evolve.text.memo import memoized_briefly


class Kind(Enum):
    PASSWORD = "password"
    """A person chose it, so it can look like anything."""
    TOKEN = "token"
    """It is usually generated, and its name has other uses in code."""
    DOUBTFUL = "doubtful"
    """The name, such as `key`, usually means something else."""


class Name(NamedTuple):
    text: str
    start: int
    end: int
    kind: Kind

    @property
    def is_flag(self) -> bool:
        return self.text.startswith("-")

    @property
    def is_variable(self) -> bool:
        """Whether it is written as an environment variable is."""
        return self.text.isupper() and not self.is_flag

    @property
    def is_word(self) -> bool:
        """Whether it could be a word of a sentence."""
        is_plain = self.text.isalpha() and (self.text[1:].islower() or not self.text.isascii())
        return is_plain and self.text not in ("requirepass", "masterauth", "rootpw", "bindpw")


_OTHER_LANGUAGES = (
    "kennwort|contraseña|contrasena|clave|senha|mot de passe|wachtwoord|hasło|lösenord|пароль|токен|ключ"
    "|密码|密碼|密钥|口令|令牌|パスワード|トークン|비밀번호"
)
_HINT = re.compile(
    "log in|sign in|pass|pw|pin|psk|pat(?![a-z])|pepper|secret|sig|salt|sess|seed|sid(?![a-z])|sas(?![a-z])"
    f"|sk(?![a-z])|tok|totp|otp|key|cred|cookie|auth|bearer|jwt|hmac|mnemonic|login|licen[sc]e|webhook|dsn"
    f"|recovery|{_OTHER_LANGUAGES}"
)
_FOREIGN = re.compile(_OTHER_LANGUAGES)
_LONGEST = 64
_REST = re.compile(rf"(?:[a-z0-9_]|[.-](?=[a-z0-9_])){{0,{_LONGEST}}}+")
_START_BACKWARDS = re.compile(r"(?:[a-z0-9_.-](?!\\))*+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUALIFIERS = (
    "api|access|secret|private|priv|signing|sign|encryption|encrypt|enc|crypto|master|auth|licen[sc]e|account|app"
    "|application|subscription|admin|client|consumer|shared|service|role|session|storage|deploy|write|server|unseal"
    "|root|activation|recovery|hmac|jwt|aes|webhook|integration|ingest|product|registration|functions?|preshared"
)
_PASSWORD = re.compile(
    r"(?:pass(?:word|wort|wd|phrase|code)|pass (?:word|phrase|code)|(?:\b|db|root|user|admin|bind)pwd?|\bpsk|mnemonic"
    r"|(?:seed|recovery) phrase|(?:(?<=\w )|store|key|ssh|db|require|src|dest|user|admin|pg|smtp)pass|masterauth"
    r"|\bpin(?: code)?)$"
)
_TOKEN = re.compile(
    rf"(?:secret|token|credentials?|\bcreds?|\bbearer|\bjwt|\bpepper|(?<=\w )pat|(?:\b(?:{_QUALIFIERS}) ?|api)key"
    r"|secret (?:key base|id|string)|basic auth|(?:recovery|backup|access) code|\bt?otp|\bpass)$"
)
_DOUBTFUL = re.compile(
    r"(?:keys?|secrets|tokens|passwords|auth|\bauthorization|signature|\b(?:sig|salt|seed|sid|sas|sk|tok|pat|hmac|dsn)"
    r"|cookie|\bsession|sessid|sessionid|\blogin|\blicen[sc]e|\bwebhook|signing)$"
    r"|(?:key data|access key id|auth code)$"
)
# What may follow the name and leave it the name of a secret: TOKEN_PROD, password_confirmation.
_VARIANT = re.compile(
    r"(?: (?:value|val|prod|production|live|dev|test|staging|stage|local|old|new|current|plain|plaintext|raw|text"
    r"|str|hex|base|confirm|confirmation|primary|secondary|ro|rw|[a-z]))+$"
)
_DESCRIBES = re.compile(
    r"\b(?:file|path|dir|names?|ids?|url|uri|type|hash|sha|arn|env|var|endpoint|header|ref|stdin|address|fingerprint)$"
    r"|^(?:no|has|is|use|ask|show|hide|skip|prompt|allow) "
    r"|\b(?:first|second|render|single|multi|tests?|by) pass$|^oldpwd$"
)
_NOT_SECRET = re.compile(
    r"\b(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency"
    r"|object|row|site|host|recv|gpg) ?keys?$"
    r"|\b(?:page|next|continuation|cancel|cancellation|[bem]os|pad|unk|mask|sep|cls|design|sync) token$"
    r"|\b(?:existing|pull|tls) secret$"
)
_ANYWHERE = re.compile(r"\b(?:password|passwd|secret|token|apikey|(?:api|access|private) key)\b")


def names_in(text: str, lower: str) -> Iterator[Name]:
    """Yields each name that may be followed by its secret. `lower` is the text in lower case."""
    end = 0
    while hint := _HINT.search(lower, end):
        if _FOREIGN.fullmatch(hint[0]):
            end = hint.end()
            yield Name(hint[0], hint.start(), end, Kind.PASSWORD)
            continue
        if hint[0] in ("log in", "sign in"):
            end = hint.end()
            yield Name("login", hint.start(), end, Kind.DOUBTFUL)
            continue
        before = _START_BACKWARDS.match(lower[max(end, hint.start() - _LONGEST) : hint.start()][::-1])
        rest = _REST.match(lower, hint.end())
        assert before is not None
        assert rest is not None
        start, end = hint.start() - before.end(), rest.end()
        kind = kind_of(text[start:end])
        if lower[start:end] in ("key", "token") and lower.endswith(" ", 0, start):
            two_words = " ".join(lower[max(0, start - 16) : end].split()[-2:])
            kind = None if _NOT_SECRET.search(two_words) else Kind.TOKEN if _TOKEN.search(two_words) else kind
        if kind:
            yield Name(text[start:end], start, end, kind)


@memoized_briefly
def kind_of(name: str) -> Kind | None:
    """Returns the kind of secret that the name is for, going by its last words: `DB_PW`, but not `PASSWORD_FILE`."""
    words = _VARIANT.sub("", " ".join(_WORD.findall(name)).lower())
    if _NOT_SECRET.search(words) or (_DESCRIBES.search(words) and not words.endswith(("secret id", "access key id"))):
        return None
    if _PASSWORD.search(words) or name == "--pass":
        return Kind.PASSWORD
    if _TOKEN.search(words):
        return Kind.TOKEN
    return Kind.DOUBTFUL if _DOUBTFUL.search(words) or _ANYWHERE.search(words) else None
