"""What keeps a rule from passing between people, in either direction."""

import re
from pathlib import Path

from self_evolve.text.excerpts import cleaned

_START = r"(?:(?<![^\s\"'`(\[=,:;“‘])|(?<=[\s\d]>))"
_REST = r"[^\s\"'`)\],;”’]*"
_OUTSIDE = re.compile(
    rf"(?:{_START}/(?!dev/null\b|usr/bin/env\b|bin/\w*sh\b|api/|v\d+/)(?:[\w.@+-]+/|\.?[\w-]+\.\w|\.\w)"
    r"|(?<![\w.])(?:~[\w.-]*(?<!\d)|\$\{?HOME\}?|%USERPROFILE%)[/\\]"
    r"|(?<![\w.])(?:\.\.[/\\])+(?=\.?\w)"
    r"|(?<![\w./-])/(?:Users|home|root)/|\bfile://"
    rf"|\b[A-Za-z]:(?:\\|/(?!/))|{_START}\\\\[\w.-]+\\){_REST}(?<![.:])"
)
_SESSION = re.compile(r"\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-|\bses_\w{12}")


def why_unfit(rule: str) -> str:
    """Returns what the rule holds that is not for the whole team, such as "a secret", or ""."""
    rule = cleaned(rule)
    found = {
        "a secret": "[secret]" in rule,
        "an e-mail address": "[email]" in rule,
        "a path outside the project": _OUTSIDE.search(rule) or f"{Path.home()}/" in rule,
        "a session's id": _SESSION.search(rule),
        "a code fence in place of a sentence": rule.startswith(("```", "~~~")),
        "no words": not any(map(str.isalnum, rule)),
    }
    return next((what for what, is_held in found.items() if is_held), "")


def without_outside_paths(text: str) -> str:
    return _OUTSIDE.sub("[path]", text)
