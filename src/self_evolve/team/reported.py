"""What the team's files say of the lesson behind one of the person's own recommendations."""

from msgspec import Struct

from self_evolve.control import off_periods
from self_evolve.control.run import Run
from self_evolve.learn.lessons import Lesson
from self_evolve.library.library import Library
from self_evolve.recommend.records import Recommendation
from self_evolve.team.checkout import checkout_to_read, has_team_files
from self_evolve.text.sentences import one_line


class Reported(Struct, frozen=True):
    people: int = 0
    why: str = ""
    notes: tuple[str, ...] = ()


def reported(run: Run, library: Library, recommendation: Recommendation, lesson: Lesson | None) -> Reported:
    project, draft = recommendation.project, recommendation.draft
    if not (project and lesson) or library.unreadable or project in off_periods.excluded_projects(run.db):
        return Reported()
    is_counted = draft.reason.people and not draft.reason.is_asked_for
    if is_counted or not has_team_files(checkout := checkout_to_read(run, library, project)):
        return Reported()
    from self_evolve.team.view import PEOPLE_NEEDED, TeamView, reports_in_words

    view = TeamView(run, library, project, checkout)
    own = (
        one for one in view.lessons for said in one.reports if said.person == view.me and said.entry.id in lesson.ids
    )
    if (pooled := next(own, None)) is None:
        return Reported()
    people = len(pooled.people) if len(pooled.people) >= PEOPLE_NEEDED and not draft.reason.people else 0
    opposed = [] if draft.is_personal else [one for one in pooled.conflicts if one.people != [view.me]]
    why = [reports_in_words(pooled) if people else "", "People on the team disagree on it." if opposed else ""]
    notes = [
        f'The team\'s files also have the opposite: "{one_line(other.rule, 160)}" To keep yours as a personal rule: '
        f"self-evolve draft {pooled.id}"
        for other in opposed
    ]
    return Reported(people, " ".join(filter(None, why)), tuple(notes))
