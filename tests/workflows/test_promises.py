"""Any order of commands keeps three promises: one writer, evidence stays in its project, and Off means not looking."""

import os
import re
import sqlite3
import tempfile
from contextlib import chdir, closing, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from self_evolve.control.settings import PERMISSIONS
from self_evolve.errors import Problem
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import opened
from self_evolve.store.folder import database_path
from self_evolve.workflows import decide, inspect, preferences, switches
from self_evolve.workflows.data import purge
from self_evolve.workflows.inbox import inbox
from self_evolve.workflows.learn import learn
from self_evolve.workflows.review import review
from self_evolve.workflows.status import status
from self_evolve.workflows.work import work
from tests.support.product import History, snapshot

pytestmark = pytest.mark.slow

PROJECTS = ("zebrafish", "quokka")
RULES = ("Use pnpm, not npm.", "Never commit to main.")
a_project = st.sampled_from(PROJECTS)


class Commands(RuleBasedStateMachine):
    applied_somewhere = undone_somewhere = global_somewhere = 0

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=Path.cwd()))
        os.environ["HOME"] = str(self.home)
        self.history = History(self.home)
        self.folders = {name: self.history.project(name) for name in PROJECTS}
        self.on, self.excluded, self.revoked = True, set(), set()
        self.forbidden, self.turns, self.applied = set(), 0, []
        self.files = self.skill_files()

    def skill_files(self):
        found = {**snapshot(self.home / "code"), **snapshot(self.home / ".claude")}
        transcripts = self.home / ".claude/projects"
        return {path: content for path, content in found.items() if content and transcripts not in path.parents}

    @initialize(projects=st.lists(a_project, min_size=3, max_size=3), approved=st.booleans())
    def start_with_a_recommendation(self, projects, approved):
        preferences.creation_root(self.home / ".claude/skills")
        work()
        for project in projects:
            self.activity(project, RULES[0], 1)
        work()
        if approved:  # Left to chance, too few runs have anything to undo.
            self.approve()

    @rule(project=a_project, words=st.sampled_from(RULES), times=st.integers(1, 3))
    def activity(self, project, words, times):
        for _ in range(times):
            self.turns += 1
            mark = f"Mark{self.turns}x"
            self.history.say_now(f"{words} ({mark} in {project})", times=1, folder=self.folders[project])
            if not self.on or project in self.excluded:
                self.forbidden.add(mark)

    @rule(on=st.booleans())
    def switch(self, on):
        (switches.turn_on if on else switches.turn_off)()
        self.on, self.revoked = on, set() if on else self.revoked

    @rule(permission=st.sampled_from(PERMISSIONS), granted=st.booleans())
    def consent(self, permission, granted):
        switches.set_permission(permission, granted=granted)
        (self.revoked.discard if granted else self.revoked.add)(permission)
        self.on &= granted

    @rule(project=a_project, included=st.booleans())
    def exclude(self, project, included):
        with chdir(self.folders[project]):
            switches.set_included(included=included)
        (self.excluded.discard if included else self.excluded.add)(project)

    @rule()
    def work(self):
        worked = work()
        assert worked.stopped_by is None if self.on else worked.observations == 0

    @rule()
    def learn(self):
        with suppress(Problem):
            learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
            assert not self.revoked - {"cross-repo"}

    @rule()
    def approve(self):
        if shown := review(None):
            # A repair may change other files too, and end the changes whose place it takes.
            with opened() as db:
                stored = recommendations.find(db, shown.id)
            with suppress(Problem):
                decide.approve(shown.id, shown.approve)
                assert not self.revoked
                assert not any(f"/{project}/" in shown.target for project in self.excluded)
                self.applied.append((shown.id, self.files, stored.draft.ends))
                written = {Path(one.path): one.content for one in stored.companions}
                written[Path(shown.target)] = None if shown.target in shown.removed else shown.content.encode()
                assert written.keys() <= set(map(Path, shown.paths))
                self.files = {path: content for path, content in (self.files | written).items() if content}
                Commands.applied_somewhere += 1
                Commands.global_somewhere += shown.reach == "global"

    @rule()
    def undo(self):
        if self.applied:
            recommendation, self.files, _ = self.applied.pop()
            decide.undo(recommendation)
            Commands.undone_somewhere += 1

    @rule(project=a_project, scope=st.sampled_from(["observations", "proposals", "project", "global-recommendations"]))
    def purge(self, project, scope):
        with chdir(self.folders[project]):
            purge.purge(scope)
        if scope in ("observations", "project"):
            assert str(self.folders[project]) not in {
                one.project for one in inspect.observations(None, every_project=True)
            }

    @invariant()
    def only_a_decision_changes_a_file(self):
        assert self.skill_files() == self.files

    @invariant()
    def global_records_name_no_project(self):
        with closing(sqlite3.connect(database_path())) as db:
            queries = ("global_lessons", "recommendations WHERE project IS NULL")
            records = repr([db.execute(f"SELECT * FROM {query}").fetchall() for query in queries]).lower()
        assert re.findall("|".join([*PROJECTS, r"mark\d", "session-"]), records) == []

    @invariant()
    def nothing_from_a_blind_period_is_stored(self):
        stored = b"".join(path.read_bytes() for path in database_path().parent.glob("state.db*"))
        assert [mark for mark in self.forbidden if mark.encode() in stored] == []

    @invariant()
    def only_the_person_changes_the_preference(self):
        assert status().automatic == self.on
        assert {item.id for item in inbox(everything=True) if item.state == "applied"} == {
            one[0] for one in self.applied
        } - {name for *_, ended in self.applied for name in ended}


def test_the_promises_hold_in_any_order_of_commands():
    options = {"derandomize": True, "database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Commands, settings=settings(max_examples=50, stateful_step_count=25, **options))
    assert min(Commands.applied_somewhere, Commands.undone_somewhere, Commands.global_somewhere) > 0
