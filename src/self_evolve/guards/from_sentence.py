"""Works out with no model which guards would enforce a rule, from its code spans and what it says about each."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.guards.arguments import Arguments
from self_evolve.guards.rules import LONGEST_TEXT, Guard, require_valid
from self_evolve.guards.shell_line import Line
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import one_line

_SPAN = re.compile(r"`([^`\n]+)`")
_BARE_COMMAND = re.compile(r"\b(?:git|gh(?: pr| issue| repo| release)) [a-z-]+(?: --?[a-z][\w-]*)+")
_BAN = re.compile(r"(?:\b(?:never|don'?t|(?:do|must|should) not|avoid|stop|instead of|rather than)|^\W*not?)\b")
_NO_BAN = re.compile(r"\b(?:never|don'?t|do not) (?:forget|skip|omit)\b")
_BANNED_AFTER = re.compile(
    r"\s*(?:is|are) (?:forbidden|banned|not allowed|off[- ]limits|read-only)|\s*must (?:not|never)"
)
_CLAUSE_END = re.compile(r"[;:.!?—–(]| - |,(?! (?:or|nor)\b|\s*$)|\b(?:but|always|instead(?! of))\b")
_EDITING = re.compile(
    r"\b(?:edit|modify|change|touch|write)(?:ing)?(?: (?:\w+ ){0,3}(?:in|under|to)| the| or)?[ ,]*(?:or )?$"
)
_CONDITION = re.compile(r"\b(?:when|whenever|if|while|during|except|outside|inside)\b")
_LIMITED = re.compile(r"\s*(?:on|in|to|for|from|against|with)\b(?! this (?:repo|project|codebase))")
_OBJECT = re.compile(r"\b(?:to|into|for|on|in|from|with)\s*$")
"""After such a word, a span is what is acted on, as a branch is, and not what is run."""
_EXCEPT = re.compile(r"\b(?:without|unless|until)\b")
_MOMENTS = {
    r"commit(?:s|ting)?": "git commit",
    r"push(?:es|ing)?": "git push",
    r"prs?|pull requests?": "gh pr create",
}
_PLACEHOLDER = re.compile(r"<[^>]*>|\.\.\.|…|[A-Z][A-Z_]+")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S* )*(?:\./)?[a-z][\w./+-]*(?: [^{}();]*)?")
_FILE_NAME = re.compile(r"[\w.*@\[\]-]*[./*][\w.*/@\[\]-]*")


class _Span:
    def __init__(self, found: re.Match[str]) -> None:
        words = found[1].split()
        self.text = " ".join(words[: next((n for n, one in enumerate(words) if _PLACEHOLDER.fullmatch(one)), None)])
        before, self.after = (_SPAN.sub("", part).lower() for part in (found.string[: found.start()], _rest(found)))
        self.before = _NO_BAN.sub("", before.replace("’", "'"))
        self.clause = _CLAUSE_END.split(self.before)[-1]
        self.is_banned = bool(_BAN.search(self.clause) or _BANNED_AFTER.match(self.after))
        self.is_option = self.text.startswith("-") and " " not in self.text
        self.is_path = bool(_FILE_NAME.fullmatch(self.text)) and not self.is_option
        self.is_command = bool(_COMMAND.fullmatch(self.text)) and (not self.is_path or self.text.startswith("./"))


def guards_for(rule: str) -> list[Guard]:
    """Returns the valid guards that the rule's words call for, the likeliest first. Its message is the rule itself.

    A rule that holds only in some cases gets none, since a guard would enforce it in all.
    """
    say = one_line(cleaned(re.sub(r"\*\*(?=\w)|(?<=[\w:.`])\*\*(?![/`])", "", rule)), LONGEST_TEXT)
    spans = [_Span(found) for found in _SPAN.finditer(say if "`" in say else _BARE_COMMAND.sub(r"`\g<0>`", say))]
    prose, found = _SPAN.sub("", say).lower(), []
    for guard in (*_required_first(spans, prose, say), *_required_word(spans, say), *_banned(spans, prose, say)):
        with suppress(Problem):
            require_valid(guard)
            found.append(guard)
    return [] if _CONDITION.search(prose) and not any(one.unless or one.needs for one in found) else found


def _rest(found: re.Match[str]) -> str:
    return found.string[found.end() :]


def _required_first(spans: list[_Span], prose: str, say: str) -> Iterator[Guard]:
    """Reads "run A before B", "before B, run A" and "no B without A". B may be a word, such as "pushing"."""
    commands = [span for span in spans if span.is_command]
    if moment := re.search(r"\bbefore\b([^,;.:]*)", prose):
        later = [span for span in commands if re.search(r"\bbefore\b(?:(?!\brun\b)[^,;.:])*$", span.before)]
        first, words = [span for span in commands if span not in later and not span.is_banned], moment[1]
    elif moment := re.search(rf"{_BAN.pattern}([^,;.:]*?){_EXCEPT.pattern}", prose):
        first = [span for span in commands if _EXCEPT.search(span.before)]
        later, words = [span for span in commands if span not in first], moment[1]
    else:
        return
    named = (command for name, command in _MOMENTS.items() if re.search(rf"\b(?:{name})\b", words))
    for command in [span.text for span in later] or named:
        for needed in (part.strip() for span in first for part in span.text.split("&&")):
            yield Guard(command=command, needs=needed, say=say)


def _required_word(spans: list[_Span], say: str) -> Iterator[Guard]:
    """Reads "never A without --flag" and "always pass --flag to A"."""
    options = [span for span in spans if span.is_option and span.is_banned == bool(_EXCEPT.search(span.clause))]
    commands = [span for span in spans if span.is_command]
    is_demanded = any(span.is_banned or re.search(r"\b(?:always|must)\b", span.before) for span in options)
    if len(options) == len(commands) == 1 and is_demanded and (options[0].is_banned or not commands[0].is_banned):
        yield Guard(command=commands[0].text, unless=(options[0].text,), say=say)
    elif len(spans) == len(commands) == 1 and not commands[0].is_banned and "always" in commands[0].before:
        command, _, last = commands[0].text.rpartition(" ")
        if last.startswith("-") and len(Arguments(commands[0].text.split()).options) == 1:
            yield Guard(command=command, unless=(last,), say=say)


def _banned(spans: list[_Span], prose: str, say: str) -> Iterator[Guard]:
    commands = [span for span in spans if span.is_command]
    if any(_EXCEPT.search(span.clause) for span in spans):
        return
    if re.search(r"\b(?:before|after|without(?! (?:asking|being asked|permission|approval)))\b", prose):
        return
    for span in (span for span in spans if span.is_banned):
        if span.is_path and (_EDITING.search(span.clause) or _BANNED_AFTER.match(span.after)):
            yield Guard(path=span.text.removeprefix("./"), say=say)
        elif span.is_option and len(commands) == 1:
            yield Guard(command=f"{commands[0].text} {span.text}", say=say)
        elif (
            span.is_command
            and not _LIMITED.match(span.after)
            and not _OBJECT.search(span.clause)
            and not any(one.is_option for one in spans)
        ):
            yield _sparing(Guard(command=span.text, say=say), [one.text for one in commands if not one.is_banned])


def _sparing(guard: Guard, wanted: list[str]) -> Guard:
    """Lets through the commands that the rule asks for instead, by the first word that each has and the ban lacks."""
    with suppress(ValueError):
        stopped = (command for command in wanted if guard.pattern.stops(Line(command), [], lambda: False))
        added = ([word for word in command.split() if word not in guard.command.split()] for command in stopped)
        return replace(guard, unless=tuple(dict.fromkeys(words[0] for words in added if words)))
    return guard
