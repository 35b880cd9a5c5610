"""Proposes to delete a skill that self-evolve made."""

from self_evolve.control.run import Run
from self_evolve.library.library import Library
from self_evolve.recommend import removal
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.propose import propose
from self_evolve.recommend.records import Cause, Reason, Recommendation, exact_draft


def propose_retirement(run: Run, made: Recommendation, cause: Cause, why: str) -> Recommendation | None:
    """`made` is the change that created the skill. One that has gained other files is the person's by now."""
    library = Library(run.db, run.settings, made.project)
    skill = next((skill for skill in library.skills if str(skill.path) == made.target), None)
    if skill is None or not removal.stands_alone(skill):
        return None
    gone = removal.deletion(skill)
    change = Change(gone.path, gone.original, b"", gone.links, removes=True)
    ends = removal.changes_in(skill.path, recommendations.in_states(run.db, ["applied"]))
    draft = exact_draft(f"Retire the {skill.name} skill.", Reason("retire", why, cause), change, ends)
    return propose(run, draft, change, library, project=made.project)
