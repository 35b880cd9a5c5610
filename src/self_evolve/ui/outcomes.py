"""Draws the outcomes of applied changes, in brief for Home and in full for one."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from self_evolve.outcome.summary import Outcome, Rate
from self_evolve.text.sentences import counted
from self_evolve.ui.words import BAD, GOOD, MUTED, WARNING, Piece, flat, hanging, lines, text

_MOST_SHOWN = 5
_VERDICTS = {
    "worse": ("✗ worse", BAD),
    "not-helping": ("! not helping", WARNING),
    "helped": ("✓ helped", GOOD),
    "too-early": ("… too early", MUTED),
}


def in_brief(outcomes: Sequence[Outcome], width: int) -> Content:
    """Draws the outcomes, bad news first. A change and its repair have one outcome."""
    outcomes = [one for one in outcomes if not one.repaired_by]
    if not outcomes:
        return text(("Once you apply a change, this shows whether its friction came back.", MUTED))
    drawn = []
    for one in sorted(outcomes, key=lambda one: list(_VERDICTS).index(one.verdict))[:_MOST_SHOWN]:
        drawn.append(text(verdict_of(one), "  ", flat(one.title)).truncate(width, ellipsis=True))
        drawn.append(hanging(text("  "), text((one.summary, MUTED)), width))
    if len(outcomes) > _MOST_SHOWN:
        drawn.append(text((f"And {len(outcomes) - _MOST_SHOWN:,} more, under Recommendations, Applied.", MUTED)))
    return lines(drawn)


def in_full(outcome: Outcome, width: int) -> Iterator[Content]:
    yield text(verdict_of(outcome), "  ", outcome.summary)
    left_out = f", without the {outcome.left_out:,} that led to the change" if outcome.left_out else ""
    loaded = f", loaded in {outcome.loaded:,}" if outcome.after.opportunities else ""
    if not outcome.guard:
        yield hanging(text(("Before  ", MUTED)), text(_share(outcome.before), left_out), width)
        yield hanging(text(("After   ", MUTED)), text(_share(outcome.after), loaded), width)
    if outcome.repaired_by:
        yield text(f"It was repaired by {outcome.repaired_by}, and is judged with that.")
    if outcome.overwritten:
        yield text(("Its lines are no longer in the file.", WARNING))
    if outcome.queued:
        yield text((f"Recommendation {outcome.queued} answers this, under Needs review.", WARNING))
    yield text((outcome.method, MUTED))


def verdict_of(outcome: Outcome) -> Piece:
    words, tone = _VERDICTS[outcome.verdict]
    return (words, f"bold {tone}")


def _share(rate: Rate) -> str:
    if not rate.opportunities:
        return "no relevant session"
    low, high = rate.interval
    return f"friction in {rate.with_friction:,} of {counted(rate.opportunities, 'session')} ({low:.0%} to {high:.0%})"
