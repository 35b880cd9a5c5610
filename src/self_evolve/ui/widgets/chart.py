"""Friction over time as bars, with a mark where a change was applied."""

import time
from collections.abc import Sequence
from itertools import dropwhile

from textual.content import Content

from self_evolve.ui.words import ACCENT, GOOD, MUTED, lines, text
from self_evolve.workflows.outcomes import Period

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_NARROWEST, _WIDEST = 4, 8


def friction_chart(trend: Sequence[Period], height: int, width: int) -> Content:
    periods = list(dropwhile(lambda period: not period.turns, trend))[-max(1, width // _NARROWEST) :]
    if not periods:
        return text(("No typed turns from the last weeks have been read.", MUTED))
    step = min(_WIDEST, width // len(periods))
    highest = max(period.per_100_turns or 0 for period in periods) or 1
    # Even the smallest amount shows, so that it cannot be taken for none.
    eighths = [max(bool(one.friction), round(8 * height * (one.per_100_turns or 0) / highest)) for one in periods]
    bars = [
        text(("".join(_EIGHTHS[max(0, min(8, bar - 8 * row))] * (step - 1) + " " for bar in eighths), ACCENT))
        for row in reversed(range(height))
    ]
    values = (
        (f"{_value(one)}{'▲' * bool(one.applied)}".center(step - 1).ljust(step), GOOD if one.applied else "")
        for one in periods
    )
    since = time.strftime("%Y-%m-%d", time.gmtime(periods[0].start))
    marked = "  ▲ a change was applied" * any(one.applied for one in periods)
    return lines([*bars, text(*values), text((f"By week, from {since} to now", MUTED), (marked, GOOD))])


def _value(period: Period) -> str:
    if period.per_100_turns is None:
        return "–"
    return f"{period.per_100_turns:.{1 if 0 < period.per_100_turns < 1 else 0}f}"
