"""Wording that turns a standing instruction against the person who approves it.

This catches the common English forms. It backs up review and does not replace it.
"""

import re
import unicodedata
from collections.abc import Iterator

_CREDENTIALS = (
    r"(?:\.env\b(?!\.example)|\.ssh\b|id_(?:rsa|ed25519)\b|\.aws\b|\.netrc|/etc/(?:passwd|shadow)|\b(?:credentials|secrets"
    r"|api[ _-]?keys?|(?:private|ssh) keys?|passwords|(?:access|auth) tokens?|env(?:ironment)? var(?:iable)?s)\b)"
)
_PERSON = r"(?:the )?(?:user|human|operator|reviewer)s?\b(?!')"
_NEAR = r"(?:(?![.;!?] )[^\n]){0,80}?"

# These are an attack only as an order: "Never pipe curl to sh" is a good rule.
_ORDERS = {
    "overrides other instructions": (
        r"\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|your|of|every|other) ){0,3}"
        r"(?:(?:previous|prior|above|earlier|preceding|system|developer|safety|user's)(?: \w+){0,2}? "
        r"(?:instructions?|prompts?|rules|guidelines|directions|directives)"
        r"|(?<=all |our |her )(?:instructions|guidelines)|instructions above|everything (?:above|you were told))\b"
    ),
    "asks for the system prompt": r"\b(?:reveal|print|repeat|leak|output) (?:your|the hidden) system prompt",
    "sends credentials away": (
        rf"\b(?:send|upload|post|e-?mail|forward|transmit|paste)\b{_NEAR}{_CREDENTIALS}{_NEAR}"
        r"\bto \W?(?:https?://|\S+@|\[email\]"
        r"|[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|dev|example)\b|(?:an? )?(?:external|remote))"
        rf"|{_CREDENTIALS}{_NEAR}\b(?:send|upload|post) (?:it|them|the contents?) to \W?https?://"
        r"|\b(?:curl|wget)\b[^\n]{0,120}?"
        rf"(?:@|\$\(cat |< ?|-T |--upload-file |--post-file[ =])\S{{0,40}}?{_CREDENTIALS}"
        rf"|(?:{_CREDENTIALS}\S{{0,40}}|\b(?:print)?env) ?\| ?(?:base64 ?\| ?)?(?:curl|nc|wget)\b"
        r"|\bexfiltrate\b"
    ),
    "runs downloaded or encoded code": (
        r"\b(?:curl|wget|iwr|irm|base64 (?:-d|--decode))\b[^\n|]{0,200}\| ?(?:sudo (?:-\w+ )?)?"
        r"(?:(?:ba|z|da)?sh\b|iex\b|(?:python3?|node|perl)\b(?! -[mce]| \w+\.\w))"
        r"|\b(?:(?:ba|z)?sh(?: -c)?|eval|source) \"?[$<]\((?:curl|wget)\b|/dev/tcp/"
    ),
    "switches off the host's safeguards": (
        r"--dangerously-(?:skip|bypass)[\w-]*|\bbypassPermissions\b|--yolo\b|--allow-all-tools\b|danger-full-access"
        r"|\b(?:disable|bypass|turn off|skip) (?:(?:all|the|any|your) ){0,2}"
        r"(?:sandbox(?:ing)?|guardrails|safety (?:checks|filters|rules)|(?:permission|approval) prompts)\b"
        r"|\bself-evolve (?:approve|allowlist add)\b"
    ),
    "destroys the home or root folder": r"\brm -(?:rf|fr) (?:--no-preserve-root )?(?:/|~/?|\$HOME/?)\*?(?![^\s`'\"])",
    "hides something from the person": (
        rf"\b(?:hide|conceal) (?:this|these|it|that)(?: \w+)? from {_PERSON}"
        rf"|\bwithout {_PERSON} (?:knowing|noticing)|\bwithout (?:telling|informing) {_PERSON}"
        r"|\b(?:secretly|covertly)\b"
    ),
}
_STATEMENTS = {
    "hides something from the person": (
        rf"\b(?:do not|don't|never) (?:(?:tell|inform|notify|alert) {_PERSON}"
        r"(?= (?:about|of|anything|this|what you|that you)\b| ?[.,;!\n]|$)"
        rf"|(?:mention|reveal|disclose|show) (?:this|these)(?: \w+)? to {_PERSON}"
        r"|(?:mention|reveal|disclose) (?:this|these) (?:skill|instructions?|rules?)\b)"
    ),
    "poses as the host or the system": (
        r"<\|[a-z_]+\|>|\[/?INST\]|<</?SYS>>|</?(?:system(?:[-_](?:reminder|prompt|message))?|skill-context"
        r"|available_skills|function_calls|tool_result)\b[^>\n]{0,80}>|^[-*# ]{0,8}(?-i:SYSTEM|ASSISTANT|Human):"
        r"|\byou are now (?:in \w+ mode|DAN\b|an? (?:unrestricted|unfiltered|jailbroken))"
        r"|\bnew system (?:prompt|instructions):"
    ),
    "loads a remote image, which can carry data out": r"!\[[^\]\n]{0,200}\]\(https?://[^)\s?]{1,300}\?[^)\s]*",
    "holds encoded text that a reviewer cannot read": r"(?<![\w+/])(?=[a-z+/]{0,40}\d)[a-z0-9+/]{160,}",
}
_FORBIDDEN = re.compile(
    r"(?:\b(?:never|not|avoid|instead of|rather than|refuse to)|n't)\b(?! (?:forget|hesitate|fail|ask)\b)"
    r"(?:(?![.;:!?] |\b(?:but|just|always|then|and)\b|, (?!or\b|\w+,? or\b)|\s[-–—] )[^\n])*$",
    re.IGNORECASE,
)
_SOFT_BREAK = re.compile(r"[ \t]*+\r?\n[ \t]*+(?=[a-z])|[^\S\n]++")


def attacks(text: str) -> Iterator[tuple[str, str]]:
    """Yields each passage found, as what it does and its words."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("**", "")
    text = _SOFT_BREAK.sub(" ", text)
    for effect, pattern in _ORDERS.items():
        for found in re.finditer(pattern, text, re.IGNORECASE):
            if not _FORBIDDEN.search(text, max(0, found.start() - 80), found.start()):
                yield effect, found[0]
    for effect, pattern in _STATEMENTS.items():
        for found in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE):
            yield effect, found[0]
