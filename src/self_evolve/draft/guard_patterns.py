"""Finds patterns for rules, offline or from a model, and tries each on the project's history."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import Struct

from self_evolve.control import projects
from self_evolve.control.run import Run
from self_evolve.draft.brief import scrubbed_line
from self_evolve.errors import Problem
from self_evolve.guards.backtest import Backtest, PastWork
from self_evolve.guards.from_sentence import guards_for
from self_evolve.guards.rules import LONGEST_TEXT, Guard, require_valid
from self_evolve.history.calls import sessions_of
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED
from self_evolve.learn.records import Author
from self_evolve.models.prompts import answer_as, build_prompt, valid_items
from self_evolve.text import shell
from self_evolve.text.alternatives import tools
from self_evolve.text.gist import gist
from self_evolve.text.scrub import has_secret
from self_evolve.text.terms import is_specific, vocabulary, weight

_MOST_CALLS, _MOST_QUOTES, _MOST_WORDS = 8, 6, 6
_PLAIN_WORD = re.compile(r"[\w:.=-]{1,30}")


class Rule(Struct, frozen=True):
    text: str
    written: str = ""
    """The line of a loaded file that says it."""
    quotes: Sequence[str] = ()


class Candidate(Struct, frozen=True):
    guard: Guard
    backtest: Backtest
    author: Author
    is_harmful: bool = False
    """Whether, in the model's view, one such call does lasting damage."""


class _Suggestion(Struct):
    rule: str
    command: str | None = None
    unless: list[str] | str | None = None
    needs: str | None = None
    path: str | None = None
    say: str | None = None
    harmful: bool | None = None


class _Answer(Struct):
    guards: list[Any]


class PatternFinder:
    """Finds guards for one project's rules. Its history is read once, when first needed."""

    def __init__(self, run: Run, project: str) -> None:
        self._run, self._project = run, project

    @cached_property
    def past(self) -> PastWork:
        return PastWork(sessions_of(self._run, self._project), projects.get(self._run.db, self._project).root)

    def offline(self, rule: Rule) -> Candidate | None:
        """Returns the best of the guards that the rule's words call for: the first, unless history favours another."""
        guards = guards_for(rule.written) or guards_for(rule.text)
        usable = (one for one in guards if all(map(self._may_be_a_command, (one.command, one.needs))))
        tried = (Candidate(guard, self.past.backtest(guard), "offline") for guard in usable)
        return max(tried, key=lambda one: _merit(one.backtest), default=None)

    def from_model(self, rules: Sequence[Rule]) -> list[Candidate | None]:
        """Asks for all the patterns in one call. One that is invalid, or that the input does not back, is dropped."""
        listed = {f"R{n}": self._listing(rule) for n, rule in enumerate(rules, 1)}
        prompt = build_prompt(__package__, "guard", {"rules": [{"rule": name, **one} for name, one in listed.items()]})
        answers = valid_items(_Suggestion, answer_as(_Answer, self._run.ask(prompt, "strong")).guards)
        by_name = {answer.rule: answer for answer in answers}
        return [self._tried(by_name[name], str(one)) if name in by_name else None for name, one in listed.items()]

    def related_calls(self, rule: Rule) -> list[str]:
        """Returns the past calls that share most words with the rule, the rarer words counting for more."""
        asked = vocabulary(_spaced(f"{rule.text} {rule.written}"))
        shared = {call: asked & words for call, (words, _) in self._calls.items() if not asked.isdisjoint(words)}
        spread = Counter(word for words in shared.values() for word in words)

        def nearness(call: str) -> tuple[float, int]:
            # A plain sum depends on the order of the set, so ties would fall differently in each run.
            return math.fsum(weight([word]) / spread[word] ** 0.5 for word in shared[call]), self._calls[call][1]

        return sorted(shared, key=nearness, reverse=True)[:_MOST_CALLS]

    def is_about_a_call(self, rule: Rule) -> bool:
        """Whether the person has more than once used a telling word that both the rule and a past call have."""
        asked = vocabulary(_spaced(rule.text))
        shared = {word for call in self.related_calls(rule) for word in asked & self._calls[call][0]}
        return any(
            sum(word in vocabulary(_spaced(one)) for one in rule.quotes) > 1 for word in filter(is_specific, shared)
        )

    def bans_a_call(self, rule: Rule) -> bool:
        """Whether what the rule forbids is a word that the person typed, and that several past commands have."""
        ban = gist(_spaced(rule.text)).unwanted
        if not ban or not any(ban.head in vocabulary(_spaced(one)) for one in rule.quotes):
            return False
        commands = (found for call, found in self._calls.items() if not call.startswith("edit "))
        return sum(times for words, times in commands if ban.head in words) >= OBSERVATIONS_NEEDED

    def _may_be_a_command(self, span: str) -> bool:
        """One word in backticks may as well be a type or a branch, unless it is a program here."""
        if len(span.split()) != 1 or span in tools() or span.startswith("./") or shutil.which(span):
            return True
        return any(call.split()[0] == span for call in self._calls if not call.startswith("edit "))

    @cached_property
    def _calls(self) -> dict[str, tuple[frozenset[str], int]]:
        """The start of each command that did something, and each edited folder, with its words and its count."""
        found: Counter[str] = Counter()
        for action in (action for session in self.past.sessions for action in session if action.outcome != "failed"):
            if action.kind == "edit" and (path := self.past.path_in_project(action)):
                found[f"edit {path.rpartition('/')[0] or path}"] += 1
            for command in self.past.line(action.text).commands if action.kind == "command" else ():
                given = (word if _PLAIN_WORD.fullmatch(word) else "…" for word in command.words[1:_MOST_WORDS])
                if not shell.only_looks(start := " ".join([command.program, *given])):
                    # The whole line is judged, since the word that marks a secret may be one of those left out.
                    found[start] += not has_secret(action.text)
        return {call: (vocabulary(_spaced(call)), times) for call, times in found.items() if times}

    def _listing(self, rule: Rule) -> dict[str, Any]:
        given = {
            "wording": scrubbed_line(rule.text, 500),
            "written": scrubbed_line(rule.written, 500),
            "typed": [scrubbed_line(quote, 300) for quote in [*dict.fromkeys(rule.quotes)][:_MOST_QUOTES]],
            "calls": [scrubbed_line(call, 120) for call in self.related_calls(rule)],
        }
        return {name: value for name, value in given.items() if value}

    def _tried(self, answer: _Suggestion, given: str) -> Candidate | None:
        unless = [answer.unless] if isinstance(answer.unless, str) else answer.unless or []
        guard = Guard(
            command=(answer.command or "").strip(),
            unless=tuple(filter(None, map(str.strip, unless))),
            needs=(answer.needs or "").strip(),
            path=(answer.path or "").strip(),
            say=scrubbed_line(answer.say, LONGEST_TEXT),
        )
        # The agent is told to run these, so a model may not bring them in.
        advised = [*guard.needs.split(), *re.findall(r"https?://[^\s`)]*\w", guard.say)]
        with suppress(Problem):
            require_valid(guard)
            if all(word in given for word in advised):
                return Candidate(guard, self.past.backtest(guard), "model", bool(answer.harmful))
        return None


def _merit(backtest: Backtest) -> tuple[bool, bool, int]:
    return not backtest.stops_wanted_work, backtest.calls > 0, backtest.objected


def _spaced(text: str) -> str:
    return re.sub(r"[-/:=_`]+", " ", text)
