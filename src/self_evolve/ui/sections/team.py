"""The Team section: what several people keep teaching in this project, what is written, and where they disagree."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from self_evolve.team.view import TeamLesson
from self_evolve.text.paths import short_path, with_short_paths
from self_evolve.text.sentences import counted, one_line
from self_evolve.ui.controller import Controller
from self_evolve.ui.decisions import apply_proposed, draft_and_open
from self_evolve.ui.sections.browser import LinkedBrowser
from self_evolve.ui.widgets.rows import Rows, with_tail
from self_evolve.ui.words import ACCENT, KEY, MUTED, WARNING, flat, hanging, lines, text, under_headings
from self_evolve.workflows import team
from self_evolve.workflows.status import Overview

_SEVERAL, _WRITTEN, _DISPUTED, _SINGLE = "In common", "Written", "Disputed", "One person"
_IF_EMPTY = {
    _SEVERAL: "Nothing that several people teach is still unwritten.",
    _WRITTEN: "The team's files have none of these lessons yet.",
    _DISPUTED: "Nobody disagrees.",
    _SINGLE: "No lesson is one person's alone.",
}
_ABOUT = (
    "Each person commits one small file of rules and counts, with no quotes. Press s to see what yours would hold. "
    "A lesson is ready for the team when two people have it, three times in all."
)
_OFFLINE = "Only rules in nearly the same words were joined. With a model, `self-evolve team` joins the rest."


class Team(LinkedBrowser[TeamLesson]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "Open its recommendation"),
        Binding("d", "draft", "Draft it"),
        Binding("s", "share", "Share yours"),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, list(_IF_EMPTY), Rows(lambda one: one.id, _row), _ABOUT)
        self._report = team.TeamReport([], 0, [])

    async def read(self, now: Overview, *, quietly: bool) -> None:
        # Pooling queues recommendations and waits for a running `learn`, so no refresh starts it or waits for it.
        if not quietly:
            self.run_worker(self.load(now, self._pool))

    async def _pool(self) -> list[TeamLesson]:
        self._report = await self.controller.workers.pooling.call(team.team, offline=True)
        problems = self._report.problems
        more = f" And {len(problems) - 1:,} more: self-evolve team" * (len(problems) > 1)
        self.warn(with_short_paths(problems[0]) + more if problems else "")
        return self._report.lessons

    def is_under(self, name: str, row: TeamLesson) -> bool:
        return name == (
            _DISPUTED if row.conflicts else _WRITTEN if row.written else _SEVERAL if row.people > 1 else _SINGLE
        )

    def words_in(self, row: TeamLesson) -> list[str]:
        return [row.id, row.title, *row.names, *row.wordings]

    def if_empty(self) -> str:
        return _IF_EMPTY[self.filters.current] if self.found else "Nobody has shared lessons in this project yet."

    def page_of(self, row: TeamLesson, width: int) -> Content:
        opposed = [one for one in self._report.lessons if one.id in row.conflicts]
        parts = {
            "Against it": [_said(one.title, _reported(one), width) for one in opposed],
            "In other words": [_said(one, "", width) for one in row.wordings if one != row.title],
        }
        return under_headings([*self._lead(row)], parts)

    def _lead(self, lesson: TeamLesson) -> Iterator[Content]:
        yield text((flat(lesson.title), "bold"))
        yield text((_reported(lesson), MUTED))
        yield text(flat(with_short_paths(f"{lesson.status} {lesson.outcome}")))
        if lesson.written:
            yield text("Written in ", short_path(lesson.written))
        if lesson.conflicts and not lesson.recommendation:
            yield text("Press ", ("d", KEY), " to draft this side as your personal rule.")
        if lesson.people == 1 and not lesson.conflicts and self._report.is_offline and self._report.people > 1:
            yield text((_OFFLINE, MUTED))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = self.rows.chosen
        allowed = {"open": row and row.recommendation, "draft": row and not (row.recommendation or row.written)}
        return bool(allowed.get(action, True))

    def action_draft(self) -> None:
        if row := self.rows.chosen:
            self.controller.act(lambda: draft_and_open(self.controller, row.id))

    def action_share(self) -> None:
        self.controller.act(self._share)

    async def _share(self) -> str | None:
        self.controller.require_no_job()
        shared = await self.controller.change(team.share)
        left_out = [f"Left out, {one.reason}: {one_line(one.rule, 80)}" for one in shared.left_out]
        if shared.id is None:
            up_to_date = f"Your file is up to date, with {counted(len(shared.lessons), 'lesson')}."
            said = up_to_date if shared.lessons else "You have no lesson to share in this project yet."
            return " ".join([said, *[f"Left out: {len(left_out):,}. See: self-evolve share"] * bool(left_out)])
        if await apply_proposed(self.controller, shared.id, "Write your file?", "Write", [*shared.notes, *left_out]):
            return f"Wrote {short_path(shared.target or '')}. Commit it to share it."
        await self.controller.tell_of_no_change(
            "Nothing was written. It waits under Recommendations, where e edits it."
        )
        return None


def _people(lesson: TeamLesson) -> str:
    return "1 person" if lesson.people == 1 else f"{lesson.people:,} people"


def _reported(lesson: TeamLesson) -> str:
    counts = f"{counted(lesson.observations, 'time')} in {counted(lesson.sessions, 'session')}"
    return flat(f"Reported {counts} by {', '.join(lesson.names)}")


def _said(words: str, source: str, width: int) -> Content:
    body = [text(flat(words)), *[text((source, MUTED))] * bool(source)]
    return hanging(text(("│ ", ACCENT)), lines(body), width)


def _row(lesson: TeamLesson, width: int) -> Content:
    tail = text(
        (" drafted" * bool(lesson.recommendation), WARNING), (f" {_people(lesson)} {lesson.observations:,}×", MUTED)
    )
    return with_tail(text(flat(lesson.title)), tail, width)
