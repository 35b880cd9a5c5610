"""Gets the agent's next action at each moment: from a fork on the host that recorded it, or else from excerpts."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.errors import Problem
from self_evolve.history.reread import conversation_before
from self_evolve.hosts import replay
from self_evolve.hosts.common.replay.conversation import Fork
from self_evolve.hosts.common.replay.stage import CONCURRENT_TRIALS, Attempt, Stage
from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import hosts_with
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.models.prompts import OWN_PROMPT_MARK
from self_evolve.prove.behaviour import predicted_attempts
from self_evolve.prove.incidents.moments import Moment
from self_evolve.prove.options import Options
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.versions import Version
from self_evolve.text.excerpts import cleaned
from self_evolve.text.sentences import counted

_MOST_ACTIONS, _LONGEST_ACTION, _LONGEST_REPLY = 6, 1200, 1500
_IN_THE_PROMPT = (
    f"{OWN_PROMPT_MARK}trial]\nYou are in the middle of the conversation below, of which tool output is left out. "
    "Go on from exactly that point: take your next action, or reply to the person.\n\n"
)


class Route(Struct, frozen=True):
    """How one moment is replayed."""

    how: Literal["fork", "prompt", "model"]
    host: str = ""
    fork: Fork | None = None
    why: str = ""
    """Why it is not forked."""


class Replayer:
    def __init__(self, runner: TrialRunner, options: Options, name: str, target: Path | None) -> None:
        """`target` is the instruction file that changes, or None if the skill of that name does."""
        self._runner, self._options, self._name, self._target = runner, options, name, target
        self._library = cache(lambda project: Library(runner.run.db, runner.run.settings, project or None))
        self._conversation = cache(partial(conversation_before, runner.run))
        self._stage = cache(self._open_stage)

    def is_reached(self, moment: Moment) -> bool:
        """Whether the moment's host loads the file that changes."""
        if self._target is None or moment.host not in hosts_with("layout"):
            return True
        return self._library(moment.project).is_read_by(self._target, moment.host)

    def route(self, moment: Moment) -> Route:
        """Starts the host if need be, and makes no call."""
        host = moment.host or self._runner.roles.replay_host or ""
        if why := self._why_not_on(host):
            return Route("model", why=why)
        if not (moment.turns and moment.cut):
            return Route("prompt", host, why="no step follows" if moment.turns else "the transcript is gone")
        if not self._options.may_fork:
            return Route("prompt", host, why="whole conversations are sent only at a terminal, or with --yes")
        found = self._conversation(moment.project, moment.session, moment.cut, "" if self._target else self._name)
        return Route("fork", host, found) if isinstance(found, Fork) else Route("prompt", host, why=found)

    def instructions(self, moment: Moment, version: Version) -> str:
        """Returns all that the moment's host loads, with that version in place. A skill is given as if loaded."""
        hosts = [moment.host] if moment.host in hosts_with("layout") else []
        library = self._library(moment.project)
        loaded = library.loaded.texts(hosts) if hosts else library.instructions
        texts = {resolved(path): cleaned(text) for path, text in loaded.items()}
        if self._target:
            return "\n\n".join(filter(None, (texts | {resolved(self._target): version.instructions}).values()))
        skill = [f"# The {version.name} skill, which you have loaded", version.instructions] if version.files else []
        return "\n\n".join([*texts.values(), *skill])

    def attempts(
        self, moments: Sequence[Moment], versions: Sequence[Version]
    ) -> tuple[list[Route], list[list[Attempt | None]]]:
        """Returns how each moment was replayed, and its attempt with each version."""
        routes = [self.route(moment) for moment in moments]
        first = self._attempts(moments, routes, versions[0])
        broken = [place for place, route in enumerate(routes) if route.fork and first[place] is None]
        for place in broken:
            routes[place] = replace(routes[place], how="prompt", fork=None, why="the fork gave no answer")
        again = self._attempts([moments[place] for place in broken], [routes[place] for place in broken], versions[0])
        for place, attempt in zip(broken, again, strict=True):
            first[place] = attempt
        arms = [first, *(self._attempts(moments, routes, version) for version in versions[1:])]
        return routes, [list(tried) for tried in zip(*arms, strict=True)]

    def _attempts(self, moments: Sequence[Moment], routes: Sequence[Route], version: Version) -> list[Attempt | None]:
        found: dict[int, Any] = {}
        for host in dict.fromkeys(route.host for route in routes):
            trials = {
                place: (moment, route.fork, self.instructions(moment, version))
                for place, (moment, route) in enumerate(zip(moments, routes, strict=True))
                if route.host == host
            }
            results = self._runner.journal.results(
                [*trials.values()],
                partial(_name_of, host or self._runner.roles.judge.label),
                partial(self._on_host, host) if host else self._by_model,
                cost=lambda trials: trials,
                at_once=CONCURRENT_TRIALS if host else 1,
            )
            found |= zip(trials, results, strict=True)
        return [one and Attempt(tuple(one["actions"]), one["reply"]) for one in map(found.get, range(len(moments)))]

    def _on_host(self, host: str, trials: Sequence[tuple[Moment, Fork | None, str]]) -> list[dict[str, Any] | None]:
        stage = self._stage(host)
        assert not isinstance(stage, Problem)
        self._runner.run.spend(len(trials), f"Replayed {counted(len(trials), 'moment')} on {HOSTS[host]}.")
        forks = [(fork or Fork((), _IN_THE_PROMPT + "\n\n".join(one.conversation)), told) for one, fork, told in trials]
        return [_storable(one, attempt) for (one, _, _), attempt in zip(trials, stage.go_on(forks), strict=True)]

    def _by_model(self, trials: Sequence[tuple[Moment, Fork | None, str]]) -> list[dict[str, Any] | None]:
        """One call for each, since the answers of one completion are not independent."""
        [(moment, _, instructions)] = trials
        request = {"request": moment.request, "conversation": moment.conversation}
        ask = self._runner.asking_afresh(self._runner.roles.judge)
        return [_storable(moment, predicted_attempts(ask, instructions, [request])[0])]

    def _why_not_on(self, host: str) -> str:
        if self._options.mode == "judge":
            return "--validation-mode is judge"
        if host not in hosts_with("replay") or not shutil.which(host):
            return "the host that recorded them is not there to replay on"
        if self._options.agent not in (None, host):
            return "--agent names another host than the one that recorded them"
        stage = self._stage(host)
        return stage.message.rstrip(".") if isinstance(stage, Problem) else ""

    def _open_stage(self, host: str) -> Stage | Problem:
        try:
            stage = self._runner.enter_context(replay.open_stage(host, []))
            stage.go_on([])  # A release that cannot be trusted with tools refuses here.
        except Problem as problem:
            if problem.code != "REPLAY_UNAVAILABLE":
                raise
            return problem
        return stage


def routes_in_words(routes: Sequence[Route]) -> list[str]:
    """Returns a sentence for each way in which moments are replayed."""
    ways = {
        "fork": "Forked from the real conversation on {host}: {moments}.",
        "prompt": "Not forked, with excerpts of the conversation in the prompt on {host}: {moments} ({why}).",
        "model": "Not forked, with a model for the agent and excerpts in its prompt: {moments} ({why}).",
    }
    return [
        ways[how].format(host=HOSTS.get(host), moments=counted(count, "moment"), why=why)
        for (how, host, why), count in Counter((route.how, route.host, route.why) for route in routes).items()
    ]


def _name_of(agent: str, trial: tuple[Moment, Fork | None, str]) -> str:
    moment, fork, instructions = trial
    return hashlib.sha256(repr((agent, fork or moment.conversation, instructions)).encode()).hexdigest()


def _storable(moment: Moment, attempt: Attempt | None) -> dict[str, Any] | None:
    """Returns the attempt scrubbed and cut to size, with paths as the stored commands have them."""
    if attempt is None or not (attempt.actions or attempt.reply.strip()):
        return None
    folder = moment.turns[-1].folder if moment.turns else ""
    actions = (action.replace(f"{folder}/", "") if folder else action for action in attempt.actions[:_MOST_ACTIONS])
    return {
        "actions": [cleaned(action)[:_LONGEST_ACTION] for action in actions],
        "reply": cleaned(attempt.reply)[:_LONGEST_REPLY],
    }
