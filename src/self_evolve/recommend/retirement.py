"""Proposes to delete a skill that self-evolve made."""

from self_evolve.control.run import Run
from self_evolve.library.library import Library
from self_evolve.recommend import removal
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import Change
from self_evolve.recommend.propose import exact_draft, propose
from self_evolve.recommend.records import Cause, Reason, Recommendation


def propose_retirement(run: Run, made: Recommendation, cause: Cause, why: str) -> Recommendation | None:
    """Proposes to delete the skill that `made` created.

    Returns None if it has gained other files, since it is then the person's.
    """
    library = Library(run.db, run.settings, made.project)
    skill = next((skill for skill in library.skills if str(skill.path) == made.target), None)
    if skill is None or not removal.can_be_removed(skill):
        return None
    gone = removal.deletion(skill)
    change = Change(gone.path, gone.original, b"", gone.links, removes=True)
    ends = removal.ids_of_changes_to(skill.path, recommendations.in_states(run.db, ["applied"]))
    draft = exact_draft(f"Retire the {skill.name} skill.", Reason("retire", why, cause), change, ends)
    return propose(run, draft, change, library, project=made.project)
