"""How many calls a measurement may take, and about how many tokens and seconds, worked out before the first one."""

from msgspec import Struct

from self_evolve.hosts.common.replay.stage import CONCURRENT_TRIALS
from self_evolve.prove.testers import Tester
from self_evolve.prove.verdicts import CONTROL_TRIES, comparison_cost
from self_evolve.prove.veto import RETESTS

DEFAULT_LIMIT = 150
# The search may spend this much on the host in one iteration.
_REPLAYS_AN_ITERATION = 4
_CHARACTERS_A_TOKEN = 4
# A host's own prompt and tools, or ours with its cases; and a usual wait for the answer.
_HOST_TOKENS, _HOST_SECONDS = 12_000, 12
_MODEL_TOKENS, _MODEL_SECONDS = 1500, 15
_STEPS_ON_THE_HOST = ("controls", "open cases", "sealed cases", "guards", "does it load")


class Cost(Struct, frozen=True):
    """Rough figures for a run that takes all its calls."""

    tokens: int = 0
    seconds: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens + other.tokens, self.seconds + other.seconds)


class Plan(Struct, frozen=True):
    method: str
    steps: dict[str, int]
    """The most calls that each step can take."""
    least: int
    """The fewest calls that can give a verdict. With fewer allowed, nothing is begun."""
    destinations: list[str]
    cost: Cost = Cost()
    conversations: dict[str, int] = {}
    """How many whole conversations go to the provider of each host, by its name."""
    conversation_tokens: int = 0
    """Their part of the tokens."""
    notes: tuple[str, ...] = ()

    @property
    def most(self) -> int:
        return sum(self.steps.values())

    @property
    def remedy(self) -> str:
        """The advice for when too few calls are allowed."""
        is_batched = self.method == "host_replay" and any(step.endswith("sealed cases") for step in self.steps)
        cheaper = ", or --validation-mode judge, which takes far fewer" if is_batched else ""
        return f"Use --max-calls {self.least}{cheaper}."

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(
            self.method if self.steps else other.method,
            self.steps | other.steps,
            self.least + other.least,
            list(dict.fromkeys(self.destinations + other.destinations)),
            self.cost + other.cost,
            self.conversations | other.conversations,
            self.conversation_tokens + other.conversation_tokens,
            self.notes + other.notes,
        )

    def reserved(self, *steps: str) -> int:
        return sum(self.steps.get(step, 0) for step in steps)


def cost_of(calls: int, characters: int, *, on_host: bool) -> Cost:
    """Returns the cost of calls that carry so many characters between them."""
    tokens, seconds = (_HOST_TOKENS, _HOST_SECONDS / CONCURRENT_TRIALS) if on_host else (_MODEL_TOKENS, _MODEL_SECONDS)
    return Cost(calls * tokens + characters // _CHARACTERS_A_TOKEN, round(calls * seconds))


def cost_of_steps(method: str, steps: dict[str, int], characters_a_call: int) -> Cost:
    replayed = sum(calls for step, calls in steps.items() if step.endswith(_STEPS_ON_THE_HOST))
    on_host = replayed if method == "host_replay" else 0
    parts = ((on_host, True), (sum(steps.values()) - on_host, False))
    return sum((cost_of(calls, calls * characters_a_call, on_host=host) for calls, host in parts), Cost())


def verdict_steps(tester: Tester, sealed: int, veto_cases: int, largest_family: int = 1) -> dict[str, int]:
    return {
        "controls": CONTROL_TRIES * tester.cost(1),
        "writing cases": 1,
        "sealed cases": comparison_cost(tester, sealed, largest_family),
        "guards": tester.cost(veto_cases) + RETESTS * tester.cost(1) if veto_cases else 0,
    }


def search_calls(tester: Tester, judge: Tester, shown: int, candidates: int, iterations: int) -> int:
    replays = 0 if tester.method == "llm_judge" else tester.cost(_REPLAYS_AN_ITERATION)
    return judge.cost(shown) + iterations * (1 + candidates * judge.cost(shown) + replays)
