"""Decides whether one project's lesson belongs to all projects."""

from self_evolve.draft.drafting import Drafting
from self_evolve.draft.own_words import lines_for
from self_evolve.learn import linking
from self_evolve.learn.lessons import Lesson
from self_evolve.library.coverage import covering_skill, fitting_skills, written_in
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.records import IN_PLACE


def make_global_if_due(drafting: Drafting, lesson: Lesson) -> None:
    """Makes a project's lesson global if it is about a global file, or was learned in no real project folder."""
    run = drafting.run
    if lesson.project is None or not run.may_share or lesson.members[0].topic:
        return
    if any(one.draft.is_personal for one in recommendations.of_lessons(run.db, lesson.ids, IN_PLACE)):
        return  # Its line may be in the user-level file only because the host has no personal one.
    library, observations = drafting.library(lesson), drafting.evidence(lesson)
    if lesson.kind == "missed-skill":
        is_global = all(skill.name != lesson.members[0].subject for skill in library.own_skills)
    else:
        named = {name for found in observations for name in (*found.skills, *found.excerpt.split())}
        fitting = fitting_skills(lesson.title, library)
        in_play = [skill for skill in fitting if skill.reach == "project" or skill.name in named]
        skill = covering_skill(lesson.title, in_play)
        holder = written_in(lines_for(lesson, observations, run.project_roots), library)
        is_global = not library.owns(holder) if holder else skill is not None and skill.reach == "global"
    if is_global or library.is_home or library.root is None:
        with run.storing():
            linking.make_global(run.db, lesson.members[0], run.project_roots)
