"""The Recommendations section: the queue, and the chosen one in full."""

import asyncio
from collections import Counter
from typing import ClassVar, get_args

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content

from self_evolve.errors import Problem
from self_evolve.outcome.summary import Outcome
from self_evolve.recommend.items import OPEN
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import DECISIONS, WITHOUT_REVIEW
from self_evolve.ui.outcomes import verdict_of
from self_evolve.ui.review_page import KINDS, VERDICT_TONES, heading_of, review_page
from self_evolve.ui.sections.filtered import UNUSABLE
from self_evolve.ui.sections.paged import Paged
from self_evolve.ui.several import FOR_SEVERAL
from self_evolve.ui.widgets.rows import Rows, with_tail
from self_evolve.ui.widgets.tabs import Tabs
from self_evolve.ui.words import ACCENT, BAD, KEY, MUTED, WARNING, flat, lines, text
from self_evolve.workflows.detail import Action, Detail, detail
from self_evolve.workflows.inbox import Pile, Queued, queue
from self_evolve.workflows.outcomes import outcomes
from self_evolve.workflows.status import Overview

# While a key is held down, the rows that it passes are not worth checking.
_SETTLE_SECONDS = 0.05
_IF_EMPTY = {
    "Needs review": "Nothing awaits you. Press l to learn.",
    "Applied": "Nothing has been applied yet.",
    "Dismissed": "Nothing was rejected, snoozed or undone.",
}
_HOW_THEY_COME = (
    "A recommendation appears once a lesson has 3 observations from at least 2 sessions. "
    "Home shows the lessons that are on their way."
)
_IN_FOOTER_WHILE = {"undo": ("applied",), "reject": (*OPEN, "superseded"), "drop": (*OPEN, "applied", "rejected")}
_KEYS: dict[str, Action] = {decision.key: action for action, decision in DECISIONS.items()}


class Recommendations(Paged[Queued]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(one.key, f"decide('{action}')", one.label, show=one.in_footer) for action, one in DECISIONS.items()),
        Binding("v", "mark", "Mark"),
        Binding("V", "mark_all", show=False),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, get_args(Pile), Rows(lambda one: one.id, self._draw_row))
        self._outcomes: dict[str, Outcome] = {}
        self._queue: list[Queued] | None = None
        self.shown: Detail | None = None
        self._marked: set[str] = set()
        self._checked: object = None
        self._checking = asyncio.Lock()

    def on_mount(self) -> None:
        self.controller.workers.reviewing.start("self_evolve.workflows.detail")
        self.fill()

    @property
    def is_loading(self) -> bool:
        return self._queue is None

    async def read(self, now: Overview, *, quietly: bool) -> None:
        self._queue = await self.controller.workers.reading.call(queue) if now.settings else []
        sizes: Counter[str] = Counter(one.pile for one in self._queue)
        for pile in get_args(Pile):
            self.filters.label(pile, f"{pile} {sizes[pile]:,}")
        self.fill(keep=self.rows.chosen.id if quietly and self.rows.chosen else None)
        self._mark(self._marked & {one.id for one in self._queue if one.is_open and one.pile == self.filters.current})
        if not quietly:
            self._checked = None
            self._go_to_wanted()
        self.run_worker(self._check())
        if sizes["Applied"]:
            self._outcomes = {one.id: one for one in await self.controller.workers.reading.call(outcomes)}
            self.rows.refresh()

    def _go_to_wanted(self) -> None:
        wanted, self.controller.wanted_recommendation = self.controller.wanted_recommendation, ""
        if found := next((one for one in self._queue or [] if one.id == wanted), None):
            self._mark(set())
            self.clear_search()
            with self.prevent(Tabs.Changed):
                self.filters.go_to(found.pile)
            self.fill()
            self.rows.choose(self.rows.rows.index(found))

    def on_tabs_changed(self, _: object) -> None:
        self._mark(set())

    def _draw_row(self, one: Queued, width: int) -> Content:
        mark = text(("✓ " if one.id in self._marked else "  ", KEY)) if self._marked else text()
        outcome = self._outcomes.get(one.id) if one.state == "applied" else None
        return mark + _row(one, outcome, width - mark.cell_length)

    def fill(self, keep: str | None = None) -> None:
        """Shows the matching rows. `keep` stays in view, even if a decision elsewhere has moved it to another list."""
        pile, now = self.filters.current, self.controller.overview
        found = [
            one
            for one in self._queue or []
            if one.id == keep or (one.pile == pile and self.matches(one.title, one.id, one.project))
        ]
        unusable = now and not now.settings and UNUSABLE
        self.show_rows(found, "Loading…" if self._queue is None else unusable or _IF_EMPTY[pile])
        self.show_page_keys()
        if not found:
            self.page.body.draw(lambda _: text(("" if self._queue is None or unusable else _HOW_THEY_COME, MUTED)))

    def on_rows_moved(self) -> None:
        chosen = self.rows.chosen
        if self.shown and chosen and self.shown.review.id == chosen.id:
            return
        self._put(None)
        self.page.scroll_home(animate=False, immediate=True)
        if chosen:
            self.page.body.draw(lambda _: lines([*heading_of(chosen), "", text(("Checking…", MUTED))]))
            self.run_worker(self._check())

    async def _check(self) -> None:
        """Reads the chosen one, unless nothing that bears on it has changed."""
        async with self._checking:
            while (chosen := self.rows.chosen) and self._checked != (basis := self._basis(chosen)):
                await asyncio.sleep(_SETTLE_SECONDS)
                if self.rows.chosen == chosen:
                    await self._load(chosen, basis)

    def _basis(self, chosen: Queued) -> object:
        now = self.controller.overview
        return (chosen, now and (now.settings, now.status.blockers))

    async def _load(self, chosen: Queued, basis: object) -> None:
        found: Detail | Problem
        try:
            found = await self.controller.workers.reviewing.call(detail, chosen.id)
        except Problem as problem:
            found = problem
        if self.rows.chosen != chosen:
            return
        if isinstance(found, Problem):
            self._put(None)
            complaint = text((f"{found.message} Next: {found.suggestion}", BAD))
            self.page.body.draw(lambda _: lines([*heading_of(chosen), "", complaint]))
        else:
            self._put(found)
            self.page.body.draw(lambda width: review_page(chosen, found, width))
        self._checked = basis

    def _put(self, shown: Detail | None) -> None:
        self.shown, self._checked = shown, None
        if shown or not self.rows.chosen:
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("mark", "mark_all"):
            return bool(self.rows.chosen and self.rows.chosen.is_open)
        if action != "decide":
            return True
        if self._marked:
            return parameters[0] in FOR_SEVERAL
        if not self.rows.chosen or self.rows.chosen.state not in _IN_FOOTER_WHILE.get(str(parameters[0]), OPEN):
            return False
        return None if self.shown and parameters[0] in self.shown.unavailable else True

    def on_key(self, event: events.Key) -> None:
        """Says why a key's action is unavailable. The footer only dims or omits it, and Textual ignores the key."""
        if self.rows.chosen and (action := _KEYS.get(event.key)) and not self.check_action("decide", (action,)):
            self.action_decide(action)

    def action_decide(self, action: Action) -> None:
        chosen, decision = self.rows.chosen, DECISIONS[action]

        async def decide() -> str | None:
            if self._marked:
                return await self._decide_on_marked(action)
            if chosen and chosen.state == "pending" and action in WITHOUT_REVIEW:
                return await WITHOUT_REVIEW[action](self.controller, chosen)
            await self._check()  # What is on screen may be from before the last step.
            if not chosen or not self.shown or self.shown.review.id != chosen.id:
                return None
            if reason := self.shown.unavailable.get(action):
                self.controller.tell(f"{decision.label} is unavailable. {reason}", WARNING)
                return None
            return await decision.take(self.controller, self.shown.review)

        self.controller.act(decide)

    def action_mark(self) -> None:
        if chosen := self.rows.chosen:
            self._mark(self._marked ^ {chosen.id})
            self.rows.action_move(1)

    def action_mark_all(self) -> None:
        listed = {one.id for one in self.rows.rows if one.is_open}
        self._mark(self._marked - listed if listed <= self._marked else self._marked | listed)

    def action_back(self) -> None:
        if not (self.page.has_focus or self.is_searching):
            self._mark(set())
        super().action_back()

    def _mark(self, marked: set[str]) -> None:
        self._marked = marked
        keys = f"{len(marked):,} marked · a, r and s act on them · esc unmarks"
        self.query_one(".list").border_title = text(keys) if marked else None
        self.rows.refresh()
        self.refresh_bindings()

    async def _decide_on_marked(self, action: Action) -> str | None:
        if action not in FOR_SEVERAL:
            self.controller.tell(f"{DECISIONS[action].label} is for one at a time. Esc unmarks them.", WARNING)
            return None
        marked = [one for one in self._queue or [] if one.id in self._marked]
        if done := await FOR_SEVERAL[action](self.controller, marked):
            self._mark(set())
        return done


def _row(one: Queued, outcome: Outcome | None, width: int) -> Content:
    mark = one.state if one.state not in ("pending", "applied") else one.verdict * (one.verdict != "untested")
    marks = [verdict_of(outcome)] if outcome else [(mark, VERDICT_TONES.get(mark, WARNING)), (KINDS[one.kind], ACCENT)]
    place = text(flat(one.project.rpartition("/")[2] or one.reach)).truncate(14).plain
    marks.append((f"{place} {one.observations}×" if one.observations else place, MUTED))
    tail = text(*(piece for mark in marks if mark[0] for piece in (" ", mark)))
    return with_tail(text(flat(one.title)), tail, width)
