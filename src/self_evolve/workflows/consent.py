"""What a person is told, and when they are asked, before a model is used."""

from typing import TYPE_CHECKING

from self_evolve.text.sentences import counted, listed

if TYPE_CHECKING:
    from self_evolve.prove.plan import Plan
    from self_evolve.workflows.learn import Estimate

_CALLS_WITHOUT_ASKING = 30
WHY_A_MODEL = (
    "A model finds far more than the offline reader, in any language. It can run on a login that you already have."
)
WHAT_IS_SENT = (
    "what you typed to any of your agents, in every project that is not excluded, with the end of the reply before it, "
    "the commands that followed, one line of the output of each that failed, and your skills and instruction files. "
    "Secrets are scrubbed first"
)
ERROR_LINES = (
    "The model can now be shown one scrubbed line of the output of a command that failed, to find why it keeps "
    "failing. You chose your model before that, so no output is sent unless you agree."
)


def disclosure(destination: str | None) -> str:
    return f"Excerpts will go to {destination}: {WHAT_IS_SENT}." if destination else "Nothing leaves this machine."


def estimate_in_words(estimate: "Estimate") -> str:
    limit = "" if estimate.max_calls is None else f" It stops after {counted(estimate.max_calls, 'call')}."
    drafting = f"2 to 4 to draft up to 20 of them, and 1 to look for guards.{limit}"
    if not estimate.turns:
        return f"Estimate: no turn is left to read. A project with new lessons takes model calls: {drafting}"
    return (
        f"Estimate: {counted(estimate.reading_calls, 'model call')} to read {counted(estimate.turns, 'typed turn')} in "
        f"{counted(estimate.projects, 'project')}, then for each project 1 to compare the lessons, {drafting}"
    )


def is_large(estimate: "Estimate") -> bool:
    """Whether the run takes so many calls that the person is asked first."""
    return min(estimate.reading_calls, estimate.max_calls or estimate.reading_calls) > _CALLS_WITHOUT_ASKING


def plan_in_words(plan: "Plan") -> list[str]:
    steps = ", ".join(f"{name} {calls}" for name, calls in plan.steps.items())
    method = "replay on a real host" if plan.method == "host_replay" else "a judge"
    whole = listed([f"{count} to the provider of {host}" for host, count in plan.conversations.items()])
    lines = [
        f"Plan: at most {counted(plan.most, 'call')}, by {method}{steps and f' ({steps})'}.",
        f"If it takes them all, that is roughly {_rounded(plan.cost.tokens)} tokens and "
        f"{counted(max(1, round(plan.cost.seconds / 60)), 'minute')}.",
        f"The skills and the test requests, some of which may be from your history, go to {listed(plan.destinations)}.",
        whole
        and f"Whole conversations are sent again, with their tool output, each to the host that recorded it: {whole}. "
        f"They make up about {_rounded(plan.conversation_tokens)} of the tokens. Secrets are scrubbed first.",
    ]
    return [*filter(None, lines), *plan.notes]


def _rounded(number: int) -> str:
    return f"{int(float(f'{number:.2g}')):,}"
