"""Carries what changed in a config file while an installer ran over to the earlier text.

The file does not show who wrote it. Installers change the layout, drop all comments or none, and add our entries.
Anything else is taken for the person's edit.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from self_evolve.hosts.common.plugin import json_text
from self_evolve.text.formats import lenient_toml

Values = dict[str, Any]
BLANK = " \t\r\n\ufeff"

_JSON_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_TOML_COMMENT = re.compile(
    r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*+'|(#[^\r\n]*)''', re.DOTALL
)


class Syntax(NamedTuple):
    is_json: bool
    without_ours: Callable[[Values], Values]
    """Takes out the values that the installer is run for."""

    def values(self, text: str) -> Values | None:
        """Returns the values that are not ours, or None if the text is malformed."""
        if not text.strip(BLANK):
            return {}
        found = json_text.parsed(text) if self.is_json else lenient_toml(text)
        return None if found is None else self.without_ours(found)

    def comments(self, text: str) -> list[str]:
        return [found for found in self._comment.findall(text) if found]

    def code(self, text: str) -> list[str]:
        """Returns the lines that hold more than comments, without those."""
        bare = self._comment.sub(lambda found: "" if found[1] else found[0], text)
        return [line.rstrip() for line in bare.splitlines() if line.strip()]

    @property
    def _comment(self) -> re.Pattern[str]:
        return _JSON_COMMENT if self.is_json else _TOML_COMMENT


def without_members(ours: dict[str, str], values: Values) -> Values:
    """Returns the values without one member of each named section, and without such a section if that empties it."""
    rest = dict(values)
    for section, key in ours.items():
        if isinstance(members := rest.get(section), dict):
            rest[section] = {name: value for name, value in members.items() if name != key}
            if not rest[section]:
                del rest[section]
    return rest


def with_edits(syntax: Syntax, text: str, start: str, now: str) -> str:
    """Returns `text` with the person's edits from `start` to `now`. A malformed `now` has none.

    Values are compared with `start`, so an installer that writes back what it read before an edit does not undo it.
    """
    before, after = syntax.values(start), syntax.values(now)
    if now == start or before is None:
        return now
    if after is None:
        return text
    earlier, comments = syntax.comments(text), syntax.comments(now)
    if before and not comments and not before.keys() & after.keys():
        if not after:
            return text  # It is half written, or an installer has started afresh.
        after = before | after
    if before == after and comments in ([], earlier, syntax.comments(start)):
        return text
    if syntax.is_json and not comments:
        return _with_values(text if text.strip(BLANK) else text + "{\n}\n", [], before, after)
    if "\r\n" in text and "\r\n" not in now:
        now = now.replace("\n", "\r\n")
    is_reworded = bool(comments) and syntax.code(now) == syntax.code(text)
    if is_reworded or set(earlier) & set(comments):
        return now
    # The edit was made after an installer had dropped the comments, and their places are unknown.
    mark, ending = "\ufeff" * now.startswith("\ufeff"), "\r\n" if "\r\n" in now else "\n"
    return mark + "".join(comment + ending for comment in earlier) + now.removeprefix(mark)


def _with_values(text: str, keys: Sequence[str], before: Values, after: Values) -> str:
    """Returns the JSON text with each difference between the two objects under `keys`."""
    for key in before | after:
        inner, old, new = [*keys, key], before.get(key, {}), after.get(key)
        if key not in after:
            text = json_text.without_member(text, inner)
        elif key in before and old == new:
            continue
        elif isinstance(old, dict) and isinstance(new, dict) and (json_text.written(text, inner) or " ")[0] == "{":
            text = _with_values(text, inner, old, new)
        else:
            text = json_text.with_member(text, inner, json_text.dumped(new))
    return text
