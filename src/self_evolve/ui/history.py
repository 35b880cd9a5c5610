"""Home's panels about the past weeks. They load after the first paint, which does not need them."""

from functools import partial

from textual.content import Content

from self_evolve.text.sentences import counted
from self_evolve.ui.outcomes import in_brief
from self_evolve.ui.widgets.chart import friction_chart
from self_evolve.ui.widgets.page import Fitted
from self_evolve.ui.words import ACCENT, KEY, MUTED, flat, hanging, lines, text
from self_evolve.ui.worker import Worker
from self_evolve.workflows.inspect import WaitingLesson, waiting_lessons
from self_evolve.workflows.outcomes import friction_trend, outcomes


async def draw_history(worker: Worker, friction: Fitted, changes: Fitted, lessons: Fitted, chart_height: int) -> None:
    friction.draw(partial(friction_chart, await worker.call(friction_trend), chart_height))
    changes.draw(partial(in_brief, await worker.call(outcomes)))
    lessons.draw(partial(_draw_upcoming, *await worker.call(waiting_lessons)))


def _draw_upcoming(nearest: list[WaitingLesson], total: int, unworded: int, width: int) -> Content:
    to_word = text(f"{counted(unworded, 'lesson')} ", "needs" if unworded == 1 else "need")
    drawn = [to_word + text(" your wording: press ", ("6", KEY))] * bool(unworded)
    for one in nearest:
        count = text(("●" * one.has, ACCENT), ("○" * (one.needs - one.has), MUTED), f" {one.has} of {one.needs}  ")
        drawn.append((count + text(flat(one.title))).truncate(width, ellipsis=True))
        if one.has == one.needs:
            drawn.append(hanging(text(" " * count.cell_length), text((one.status, MUTED)), width))
    more = f"And {total - len(nearest):,} more. " if total > len(nearest) else ""
    ready = "A lesson is ready at 3 observations from 2 sessions."
    return lines([*drawn, text((f"{more}{ready}" if drawn else f"None has begun. {ready}", MUTED))])
