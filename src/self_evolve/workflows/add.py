"""`add RULE`: proposes a rule that the person types, unless every host in use has it."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from self_evolve.control import blockers
from self_evolve.control.project_identity import register
from self_evolve.control.run import Run
from self_evolve.draft.typed_rule import checked_rule, propose_typed_rule
from self_evolve.errors import Problem
from self_evolve.library.library import Library
from self_evolve.library.loaded import resolved
from self_evolve.library.rules import Quoted, lines_against, lines_saying
from self_evolve.recommend.items import Item, item_of
from self_evolve.recommend.records import Form
from self_evolve.skills.reading import text_or_nothing
from self_evolve.skills.roots import folders_in_reach
from self_evolve.store.database import Database
from self_evolve.store.folder import lock
from self_evolve.workflows.state import open_state


class Added(Item, frozen=True):
    already: list[Quoted]
    """The lines from which some of the hosts get the rule."""
    contradicts: list[Quoted]
    main_folder: str | None
    """The checkout in which a project's files are changed and looked at, if that is not this one."""


class AlreadyThere(Struct, frozen=True):
    already: list[Quoted]
    contradicts: list[Quoted]
    main_folder: str | None
    id: None = None


def add(
    typed: str, form: Form = "instruction", *, everywhere: bool = False, personal: bool = False
) -> Added | AlreadyThere:
    rule = checked_rule(typed)
    if personal and form != "instruction":
        raise Problem("INVALID_FLAG", f"A project's {form} is not personal.", "Use --global, or leave out --personal.")
    with open_state() as db, lock("reader"):
        return add_in(db, rule, form, everywhere=everywhere, personal=personal)


def add_in(db: Database, rule: str, form: Form, *, everywhere: bool, personal: bool) -> Added | AlreadyThere:
    """Proposes a rule that has been checked, in the given state."""
    run = Run(db)
    project = None if everywhere else _project_here(run)
    library = Library(db, run.settings, project)
    library.require_readable()
    hosts = library.every_host
    having = hosts.having(rule)
    already = list(dict.fromkeys(line for lines in having.values() for line in lines))
    contradicts = list(lines_against(rule, hosts.all_texts))
    skills = {skill.path: text_or_nothing(skill.path) for skill in library.own_skills if form == "skill"}
    in_skills = list(lines_saying(rule, skills))
    is_elsewhere = library.root and library.root not in folders_in_reach(resolved(Path.cwd()))
    main_folder = str(library.root) if is_elsewhere else None
    if len(having) == len(hosts.hosts) or in_skills:
        return AlreadyThere([*already, *in_skills], contradicts, main_folder)
    item = item_of(propose_typed_rule(run, library, project, rule, form, personal=personal))
    return Added(**asdict(item), already=already, contradicts=contradicts, main_folder=main_folder)


def _project_here(run: Run) -> str:
    if Library.around(run.db, run.settings, Path.cwd()).is_home:
        message = "This is your home folder, and not a project."
        raise Problem("NO_PROJECT_FOLDER", message, "Run this in the project, or add --global for all your projects.")
    with run.storing():
        project = register(run.db, str(Path.cwd())).id
    for blocker in blockers.exclusion(run.db, project):
        raise blocker.as_problem("Nothing was added.")
    return project
