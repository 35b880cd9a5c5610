"""How many calls a measurement may take, worked out before the first one."""

from msgspec import Struct

from self_evolve.prove.testers import Tester
from self_evolve.prove.verdicts import CONTROL_TRIES, RETESTS, comparison_cost

DEFAULT_LIMIT = 150
# The search may spend this much on the host in one iteration.
_REPLAYS_AN_ITERATION = 4


class Plan(Struct, frozen=True):
    method: str
    steps: dict[str, int]
    """The most calls that each step can take."""
    least: int
    """The fewest calls that can give a verdict. With fewer allowed, nothing is begun."""
    destinations: list[str]

    @property
    def most(self) -> int:
        return sum(self.steps.values())

    @property
    def remedy(self) -> str:
        """The advice for when too few calls are allowed."""
        cheaper = ", or --validation-mode judge, which takes far fewer" if self.method == "host_replay" else ""
        return f"Use --max-calls {self.least}{cheaper}."

    def reserved(self, *steps: str) -> int:
        return sum(self.steps.get(step, 0) for step in steps)


def verdict_steps(tester: Tester, sealed: int, veto_cases: int) -> dict[str, int]:
    return {
        "controls": CONTROL_TRIES * tester.cost(1),
        "writing cases": 1,
        "sealed cases": comparison_cost(tester, sealed),
        "guards": tester.cost(veto_cases) + RETESTS * tester.cost(1) if veto_cases else 0,
    }


def search_calls(tester: Tester, judge: Tester, shown: int, candidates: int, iterations: int) -> int:
    replays = 0 if tester.method == "llm_judge" else tester.cost(_REPLAYS_AN_ITERATION)
    return judge.cost(shown) + iterations * (1 + candidates * judge.cost(shown) + replays)
