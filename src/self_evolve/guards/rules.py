"""The record `Guard`, in its three kinds: stop a command, require another first, or protect paths."""

import hashlib
import json
import re
import shlex
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.guards.match import Pattern
from self_evolve.guards.shell_line import Line
from self_evolve.guards.wrappers import count_variables
from self_evolve.text.visible import without_controls

if TYPE_CHECKING:
    from self_evolve.skills.checks import Finding

INVALID = "INVALID_GUARD"
LONGEST_TEXT = 400
_EXAMPLE = 'For example: self-evolve guard add --command "git commit --amend" --say "Make a new commit."'


class Guard(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Its fields are those of its line in the project's file."""

    command: str = ""
    unless: tuple[str, ...] = ()
    """Words of which any one lets the command through."""
    needs: str = ""
    """A command whose success since the last edit lets it through."""
    path: str = ""
    say: str
    always: bool = False
    """It does not yield to a repeat of the call."""

    @property
    def table(self) -> dict[str, Any]:
        return dict(json.loads(msgspec.json.encode(self)))

    @property
    def key(self) -> str:
        """Names it by all that it says, so that a guard that has been edited is another, to be accepted anew."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]

    @property
    def pattern(self) -> Pattern:
        return Pattern(shlex.split(self.command), sorted(self.unless), shlex.split(self.needs), self.path)

    def stops_the_same_as(self, other: "Guard") -> bool:
        return vars(self.pattern) == vars(other.pattern)

    @property
    def title(self) -> str:
        if self.path:
            return f"Stop edits to `{self.path}`."
        unless = f" without {' or '.join(f'`{word}`' for word in self.unless)}" if self.unless else ""
        needs = f" until `{self.needs}` has succeeded" if self.needs else ""
        return f"Stop `{self.command}`{unless}{needs}."


def require_valid(guard: Guard) -> None:
    """Raises unless the guard can stop something, can be satisfied, and is safe to store and to show."""
    from self_evolve.text.scrub import has_secret

    for text in (guard.command, *guard.unless, guard.needs, guard.path, guard.say):
        if without_controls(text) != text or "\n" in text:
            raise _invalid("A guard is plain text on one line, with no hidden characters.")
        if len(text) > LONGEST_TEXT:
            raise _invalid(f"No part of a guard may be longer than {LONGEST_TEXT} characters.", "Shorten it.")
        if has_secret(text):
            raise _invalid("The guard holds what looks like a password, key or token.", "Word it without that.")
    if not guard.say.strip():
        raise _invalid("A guard needs a message, which tells the agent what to do instead.")
    for finding in (one for one in findings_on(guard) if one.blocks):
        raise _invalid(finding.message, "Word it without that.")
    if bool(guard.command) == bool(guard.path):
        raise _invalid("A guard is for either a command or a path.")
    if guard.path:
        _require_a_glob(guard)
    else:
        _require_a_command(guard)


def findings_on(guard: Guard) -> "list[Finding]":
    """Returns the findings on what the model would be told, which is held to the checks on an instruction."""
    from self_evolve.skills.checks import check_instructions

    return check_instructions(None, f"{guard.say}\n\n{guard.needs}".encode())


def _require_a_glob(guard: Guard) -> None:
    like = "Give a path from the top of the project, with `*`, `?` and `**`, such as generated/** or *.lock."
    if guard.unless or guard.needs:
        raise _invalid("`unless` and `needs` are for a command, not for a path.")
    parts = guard.path.strip("/").split("/")
    if guard.path.startswith(("~", "!")) or "\\" in guard.path or {"..", ".", ""} & set(parts):
        raise _invalid(f"`{guard.path}` is no path inside the project.", like)
    if re.search(r"\{.*,.*\}", guard.path):
        raise _invalid("A guard's path has no `{a,b}` choices.", "Add a guard for each.")


def _require_a_command(guard: Guard) -> None:
    for text in filter(None, (guard.command, guard.needs)):
        try:
            words = shlex.split(text)
        except ValueError:
            raise _invalid(f"`{text}` has a quote that is not closed.") from None
        own, commands = words[count_variables(words) :], Line(text).commands
        if not own or not own[0] or own[0].startswith("-"):
            raise _invalid(f"`{text}` does not start with a program.")
        if not commands or commands[0].words != own:
            raise _invalid(f"`{text}` is not one plain command.", "Give its words alone, and add a guard for each.")
        if "*" in own[0] or any(word != "*" and word.endswith("*") for word in own):
            raise _invalid("A command is matched word by word, with no wildcards.", "Leave out what may differ.")
    if any(len(word.split()) != 1 for word in guard.unless):
        raise _invalid("`unless` takes single words.", "Give --unless once for each word that lets the command pass.")
    if not guard.pattern.stops(Line(guard.command), [], lambda: False):
        raise _invalid(f"It would never stop `{guard.command}`, which has the word that lets it through.")
    if guard.needs and guard.pattern.stops(Line(guard.needs), [], lambda: False):
        raise _invalid(f"It would stop `{guard.needs}` too, so nothing could satisfy it.", "Name more of its words.")


def _invalid(cause: str, suggestion: str = _EXAMPLE) -> Problem:
    return Problem(INVALID, cause, suggestion)
