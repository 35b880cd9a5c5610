"""One replay of some moments with several versions: its plan, and its graded results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from self_evolve.errors import Problem
from self_evolve.hosts.common.replay.stage import Attempt
from self_evolve.hosts.names import HOSTS
from self_evolve.prove.incidents.grading import calls_to_grade, graded
from self_evolve.prove.incidents.moments import Moment
from self_evolve.prove.incidents.preparation import calls_to_prepare, prepared
from self_evolve.prove.incidents.replayer import Replayer, Route, routes_in_words
from self_evolve.prove.options import Options
from self_evolve.prove.plan import Cost, Plan, cost_of
from self_evolve.prove.runner import TrialRunner
from self_evolve.prove.versions import Version
from self_evolve.recommend.proofs import Grade
from self_evolve.text.sentences import counted, listed


class Replayed(Struct, frozen=True):
    """A moment, with the attempt and its grade for each version."""

    moment: Moment
    route: Route
    attempts: list[Attempt | None]
    grades: list[Grade]


class IncidentTrial:
    def __init__(
        self,
        runner: TrialRunner,
        options: Options,
        moments: Sequence[Moment],
        versions: Sequence[Version],
        target: Path | None,
    ) -> None:
        """A version that is listed twice is run twice. `target` is the instruction file, or None for a skill."""
        self._runner, self._versions = runner, versions
        self._replayer = Replayer(runner, options, versions[0].name, target)
        reached = [moment for moment in moments if self._replayer.is_reached(moment)]
        routed = [(moment, self._replayer.route(moment)) for moment in reached]
        self._routed = [(moment, route) for moment, route in routed if route.host or options.mode != "replay"]
        if routed and not self._routed:
            message = f"No incident can be replayed on a host: {routed[0][1].why}."
            raise Problem("REPLAY_UNAVAILABLE", message, "Install that host, or use --validation-mode judge.")
        on_no_host = (f"A model stood in for the agent: {route.why}." for _, route in self._routed if not route.host)
        runner.fallback_reason = next(on_no_host, None) if options.mode == "auto" else None
        left_out = {
            "their host does not load this file": len(moments) - len(reached),
            "their host is not there to replay on": len(routed) - len(self._routed),
        }
        self.left_out = [f"Left out: {counted(n, 'moment')} ({why})." for why, n in left_out.items() if n]

    def plan(self) -> Plan:
        moments, routes, arms = [one for one, _ in self._routed], [one for _, one in self._routed], len(self._versions)
        ordinary, forks = sum(one.part == "ordinary" for one in moments), [one for one in routes if one.fork]
        preparing, judging = calls_to_prepare(moments), calls_to_grade(moments)
        steps = {
            "finding the moments": preparing,
            "incidents": arms * (len(moments) - ordinary),
            "ordinary turns": arms * ordinary,
            "forks that may fail": len(forks),
            "judging": judging,
        }
        excerpts = [len("".join(moment.conversation)) for moment in moments]
        cost = cost_of(preparing + judging, arms * sum(excerpts), on_host=False)
        for (moment, route), size in zip(self._routed, excerpts, strict=True):
            told = len(self._replayer.instructions(moment, self._versions[-1])) + (0 if route.fork else size)
            cost += cost_of(arms, arms * told, on_host=bool(route.host))
        whole = cost_of(0, arms * sum(route.fork.size for route in forks if route.fork), on_host=True)
        hosts = [f"the provider of {HOSTS[route.host]}" for route in routes if route.host]
        return Plan(
            method_of(routes),
            {name: calls for name, calls in steps.items() if calls},
            sum(steps.values()),
            list(dict.fromkeys([self._runner.roles.judge.model.destination, *hosts])),
            cost + Cost(whole.tokens),
            dict(Counter(HOSTS[route.host] for route in forks)),
            whole.tokens,
            (*routes_in_words([route for route in routes if not route.fork]), *self.left_out),
        )

    def run(self) -> list[Replayed]:
        runner = self._runner
        moments = prepared(runner.asking(runner.roles.judge), [moment for moment, _ in self._routed])
        runner.note("replaying", f"Replaying {counted(len(moments), 'moment')}.")
        routes, attempts = self._replayer.attempts(moments, self._versions)
        lines = [{line.strip("-*# ") for line in one.instructions.splitlines()} for one in self._versions]
        rule = sorted(set.union(*lines) - set.intersection(*lines), key=lambda line: (-len(line), line))
        grades = graded(runner, moments, attempts, rule)
        return [Replayed(*found) for found in zip(moments, routes, attempts, grades, strict=True)]

    def tested_on(self, results: Sequence[Replayed]) -> str:
        judge = self._runner.roles.judge.label
        return listed(list(dict.fromkeys(HOSTS[one.route.host] if one.route.host else judge for one in results)))


def method_of(routes: Sequence[Route]) -> str:
    return "host_replay" if routes and all(route.host for route in routes) else "llm_judge"
