"""`add RULE` in an agent's sandbox: works out the change without queueing it, for the person to add themselves."""

from msgspec import Struct

from self_evolve.draft.guard import guard_for_rule
from self_evolve.draft.typed_rule import checked_rule
from self_evolve.library.rules import Quoted
from self_evolve.recommend import store as recommendations
from self_evolve.recommend.change import diff
from self_evolve.recommend.effects import Effect, effects_of
from self_evolve.recommend.records import Form
from self_evolve.workflows.add import AlreadyThere, add_in
from self_evolve.workflows.guards import run_in_this_project
from self_evolve.workflows.sandbox import persons_command
from self_evolve.workflows.state import trial_state


class Preview(Struct, frozen=True):
    title: str
    diff: str
    effects: list[Effect]
    command: str
    """What the person runs to add the rule."""
    contradicts: list[Quoted]
    queued: bool = False
    id: None = None


def preview(typed: str, form: Form, *, everywhere: bool, personal: bool) -> Preview | AlreadyThere:
    rule, contradicts = checked_rule(typed), []
    with trial_state() as db:
        if form == "guard":
            run, project = run_in_this_project(db)
            proposed = guard_for_rule(run, project.id, rule)
        else:
            added = add_in(db, rule, form, everywhere=everywhere, personal=personal)
            if isinstance(added, AlreadyThere):
                return added
            proposed, contradicts = recommendations.find(db, added.id), added.contradicts
    flags = ["--global"] * everywhere + ["--personal"] * personal + ["--as", form] * (form != "instruction")
    command = persons_command("add", *flags, *["--"] * rule.startswith("-"), rule)
    return Preview(proposed.draft.title, diff(proposed.change), effects_of(proposed), command, contradicts)
