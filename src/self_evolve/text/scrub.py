"""Takes secrets and e-mail addresses out of text before it is stored, logged or sent to a model."""

import re

from self_evolve.text.addresses import without_addresses
from self_evolve.text.secrets.find import find_secrets
from self_evolve.text.secrets.values import is_placeholder

SECRET = "[secret]"

_MOST_PASSES = 8
_PLAIN_KEY = re.compile(
    r"(?i)(?:[?&](?:[\w-]{0,20}(?:key|token)|code)=|--key[ =][\"']?(?=[\w-]{16})(?=[\w-]*\d))(?P<value>[^\s&#\"']++)"
)


def scrub(text: str) -> str:
    """Replaces each secret and e-mail address with a placeholder. Scrubbing again changes nothing."""
    # A placeholder can complete the context of its neighbour, so repeat. The limit keeps a chain of those linear.
    for _ in range(_MOST_PASSES):
        if (scrubbed := without_addresses(without_secrets(text))) == text:
            break
        text = scrubbed
    return text


def without_secrets(text: str) -> str:
    pieces, copied = [], 0
    for start, end in find_secrets(text):
        pieces += [text[copied:start], SECRET]
        copied = end
    return "".join(pieces) + text[copied:]


def secrets_in(text: str) -> set[str]:
    return {text[start:end] for start, end in find_secrets(text)} - {SECRET}


def has_secret(text: str) -> bool:
    """Whether the text holds a secret. An e-mail address is private, but is not one."""
    return bool(secrets_in(text))


def holds_key(address: str) -> bool:
    """Whether a model's URL or command holds a secret. There, unlike in prose, a plain `key` names one."""
    return has_secret(address) or _PLAIN_KEY.sub(_without_credential, address) != address


def without_key(address: str) -> str:
    return scrub(_PLAIN_KEY.sub(_without_credential, address))


def _without_credential(found: re.Match[str]) -> str:
    if is_placeholder(found["value"]):
        return found[0]
    return found.string[found.start() : found.start("value")] + SECRET + found.string[found.end("value") : found.end()]
