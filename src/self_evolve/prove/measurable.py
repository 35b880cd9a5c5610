"""Says which recommendations cannot be measured. Review asks too, so this imports none of the rest of `prove/`."""

from self_evolve.recommend.records import Recommendation


def why_unmeasurable(recommendation: Recommendation) -> str:
    """Returns why `prove` cannot measure the recommendation, or ""."""
    draft = recommendation.draft
    if draft.guard:
        return (
            "A hook enforces a guard whatever the model does, so its backtest and its counts take the place of a trial."
        )
    if draft.form == "team":
        return "No host reads a team file."
    if recommendation.removes:
        return "It deletes a file, so there is no new version to measure."
    if recommendation.companions and not draft.is_measured:
        return "It moves text to another file, and a measurement compares two versions of one."
    if draft.reason.kind == "fix" or draft.reason.cause == "hidden":
        return "It changes whether a host finds the text, not what the text says. `self-evolve doctor` checks that."
    return ""
