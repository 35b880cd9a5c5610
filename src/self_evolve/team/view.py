"""One project's lessons across the team, as `team` shows them."""

from collections import Counter
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from self_evolve.control.run import Run
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED
from self_evolve.library.library import Library
from self_evolve.team import store
from self_evolve.team.checkout import checkout_to_read
from self_evolve.team.format import read_team
from self_evolve.team.join import Pooled, joined_offline, pooled
from self_evolve.team.own import own_lessons
from self_evolve.team.own_file import lines_for
from self_evolve.team.person import person_in
from self_evolve.team.unfit import why_unfit
from self_evolve.team.with_model import read_by_a_model, to_be_shown
from self_evolve.team.written import Written
from self_evolve.text.sentences import counted, listed

PEOPLE_NEEDED = 2


class TeamLesson(Struct, frozen=True):
    id: str
    title: str
    kind: str
    people: int
    observations: int
    sessions: int
    conflicts: list[str]
    ready: bool
    """Whether enough people have it often enough, and nobody opposes it."""
    names: list[str]
    wordings: list[str]
    written: str | None
    """The team's file that has it already. It is looked for once two people have the lesson."""
    outcome: str
    """What became of it for those who decided on it, such as "It helped for 3 of 4 people."."""
    status: str
    recommendation: str | None = None
    recommendation_state: str | None = None


class TeamView:
    """`project` is None where there is no state, as in CI. The files alone are pooled then."""

    def __init__(self, run: Run, library: Library, project: str | None, checkout: Path | None = None) -> None:
        checkout = checkout or checkout_to_read(run, library, project) or library.root
        assert checkout is not None
        self.run, self.library, self.project = run, library, project
        self.checkout = "" if checkout == library.root else str(checkout)
        """Where the files are read, if not in the main checkout."""
        self.team = read_team(checkout)
        self.written = Written(library)
        self.me = ""
        entries = dict(self.team.entries)
        if project and entries:
            person = person_in(checkout)
            self.me, in_file = person.name, entries.get(person.name, [])
            lines = lines_for(own_lessons(run, project, person.machine), in_file, store.choices_in(run.db, project))
            replaced = {line.old for line in lines}
            own = [line.entry for line in lines if not (line.is_private_habit or line.why_never_shared)]
            entries[self.me] = [*(one for one in in_file if one not in replaced), *own]
        self._offline = joined_offline(entries)
        self._reading = store.reading_of(run.db, project or "")

    @cached_property
    def lessons(self) -> list[Pooled]:
        return pooled(self._offline, self._reading)

    @property
    def was_read_by_a_model(self) -> bool:
        return bool(self._reading.seen)

    def has_work_for_a_model(self) -> bool:
        people, seen = {person for one in self._offline for person in one.people}, set(self._reading.seen)
        return len(people) >= PEOPLE_NEEDED and any(
            seen.isdisjoint(one.keys) for one in to_be_shown(self._offline, self.run.prompt_room())
        )

    def ask_the_model(self) -> None:
        """Call it before `lessons`."""
        project = self.project or ""
        self._reading = self.run.within_room(lambda: read_by_a_model(self.run, project, self._offline, self.written))
        with self.run.storing():
            store.put(self.run.db, self._reading)

    def shown(self, lesson: Pooled) -> TeamLesson:
        file = self.written.file_with(lesson) if len(lesson.people) >= PEOPLE_NEEDED else None
        return TeamLesson(
            id=lesson.id,
            title=lesson.rule,
            kind=lesson.entry.kind,
            people=len(lesson.people),
            observations=lesson.times,
            sessions=lesson.sessions,
            conflicts=[other.id for other in lesson.conflicts],
            ready=not lacks(lesson),
            names=lesson.people,
            wordings=lesson.wordings,
            written=str(file) if file else None,
            outcome=outcome_of(lesson),
            status=lacks(lesson) or why_not_drafted(lesson, file) or "It is ready for the team.",
        )


def lacks(lesson: Pooled) -> str:
    """Returns why the lesson is not ready for the team, or ""."""
    if lesson.conflicts:
        return "People disagree on it, so it is not drafted for the team."
    if len(lesson.people) < PEOPLE_NEEDED:
        return "Only one person has it."
    if lesson.times < OBSERVATIONS_NEEDED or lesson.sessions < SESSIONS_NEEDED:
        return f"It needs {counted(OBSERVATIONS_NEEDED - lesson.times, 'more observation')}."
    return ""


def why_not_drafted(lesson: Pooled, file: Path | None) -> str:
    """Returns why more words would not help with a ready lesson, or ""."""
    if file:
        return f"{file.name} says it already."
    if refusal := why_refused(lesson):
        return refusal
    if 2 * _people_by_status(lesson)["written"] >= len(lesson.people):
        return "Those who have it report that it is written already."
    return "It is a personal habit." if lesson.is_habit else ""


def why_refused(lesson: Pooled) -> str:
    """Returns why the lesson should be taught in no form, not even as a guard, or ""."""
    if held := why_unfit(lesson.rule):
        return f"It holds {held}, so it is not drafted."
    said = _people_by_status(lesson)
    is_opposed = 2 * said["rejected"] >= len(lesson.people) or said["worse"] > said["helped"]
    return "Those who have tried it speak against it." if is_opposed else ""


def reports_in_words(lesson: Pooled) -> str:
    people = "One person reports" if len(lesson.people) == 1 else f"{len(lesson.people):,} people report"
    counts = f"{counted(lesson.times, 'time')} in {counted(lesson.sessions, 'session')}"
    return f"{people} this in the team's files: {counts}. {outcome_of(lesson)}".strip()


def outcome_of(lesson: Pooled) -> str:
    said = _people_by_status(lesson)
    measured = len({one.person for one in lesson.reports if one.entry.outcome})
    decided = [f"{status} by {said[status]}" for status in ("applied", "rejected") if said[status]]
    sentences = [f"{listed(decided).capitalize()}."] if decided else []
    sentences += [f"It helped for {said['helped']} of {measured} {'people' if measured > 1 else 'person'}."] * bool(
        measured
    )
    return " ".join(sentences)


def _people_by_status(lesson: Pooled) -> Counter[str]:
    pairs = {(one.person, word) for one in lesson.reports for word in (one.entry.status, one.entry.outcome)}
    return Counter(word for _, word in pairs)
