"""Records each kind of recommendation as a release stores and shows it. It runs on the release's code, not today's.

To make kinds-2.jsonl again, run this from the repository's root. For kinds-1.jsonl, use 58ad584.

    old=$(mktemp -d) && git archive fdb7519 | tar -x -C $old
    cp tests/store/released/record_kinds.py $old/tests/
    .venv/bin/python -m venv --without-pip $old/.venv
    .venv/bin/python -c "import sys; print('$old/src', *sys.path[1:], sep='\\n')" \\
        > $(echo $old/.venv/lib/*/site-packages)/release.pth
    (cd $old && .venv/bin/python -m tests.support.loopback_only .venv/bin/python -m pytest tests/record_kinds.py)
    cp $old/kinds-*.jsonl tests/store/released/

Each line is [kind, stage, part, value]. A stage lists only the parts that differ from the stage before it, and null
for a part that has gone. Transcripts are kept only for the rejected kinds, and the LEFT_OUT tables for none.
"""

import hashlib
import json
import os
import random
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pexpect
import pytest
from self_evolve.hosts.sample import Round, Step

from self_evolve.store.migrations import MIGRATIONS
from tests.support import simulation
from tests.support.product import ScriptedModel, write_skill

FORMAT = len(MIGRATIONS)
OUTPUT = Path(__file__).parents[1] / f"kinds-{FORMAT}.jsonl"
STYLE = "# Style\r\n\r\n## Rules\r\n\r\n- Pin exact versions.\r\n- Install with yarn."
LEFT_OUT = ("trials", "exposed_cases", "activity")


class Person:
    """Each public method is the way to one kind, and returns the recommendation that then awaits."""

    def __init__(self, request):
        self._fixture = request.getfixturevalue
        self.cli, self.history, self.home = map(self._fixture, ("cli", "history", "home"))
        self.project = self.history.project(remote="https://example.com/me/shop.git")
        self._fixture("monkeypatch").chdir(self.project)

    def _only(self):
        [found] = self.cli.learn()
        return found

    def _skill(self, description="Covers the release process.", body=STYLE):
        return write_skill(self.project / ".claude/skills", "house-style", description, body)

    def _model(self, **answers):
        model = ScriptedModel(self._fixture("tmp_path") / "model")
        model.answer(**answers)
        program = self._fixture("tmp_path") / "bin/my-model"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\nexec {model.spec.removeprefix('command:')}\n")
        program.chmod(0o755)
        self._fixture("monkeypatch").setenv("PATH", str(program.parent), prepend=":")
        self.cli("model", "command:my-model")

    def _drafted(self, **answer):
        self._skill()
        self._model(drafter={"action": "edit-skill", "skill": "house-style", "why": "It recurs.", **answer})
        self.history.correct()
        return self._only()

    def _searched(self, command, **answers):
        root = self.project / ".claude/skills"
        skill = write_skill(root, "reports", simulation.DESCRIPTION, "See setup.md.\n\nBe brief.\n")
        skill.with_name("setup.md").write_bytes(b"Install things.\r\n")
        cases = self._fixture("tmp_path") / "evals.json"
        cases.write_text(json.dumps(simulation.cases(40, random.Random(1))))
        self._model(**answers)
        self.cli.run(command, "--skill", "reports", "--eval-set", cases, *["--dry-run"] * (command == "search-run"))
        [found] = self.cli("inbox")
        return found

    def _from_support(self, name):
        from tests.support import kinds

        return getattr(kinds, name)(self.cli, self._fixture("days"), self.project)

    def new_skill_with_links(self):
        self.history.correct(times=2)
        self.history.correct(times=1, host="codex")
        return self._only()

    def numbered_steps(self):
        steps = tuple(map(Step, ("make clean", "make dist", "twine check dist")))
        for _ in range(3):
            self.history.write(Round("Prepare the release bundle for the shop", steps))
        return self._only()

    def added_lines(self):
        body = STYLE.replace("Install with yarn", "Be tidy")
        write_skill(self.project / ".claude/skills", "dependencies", "Adding and updating packages.", body)
        self.history.correct()
        return self._only()

    def instruction_line(self):
        (self.project / "CLAUDE.md").write_text("# Shop\n\n- Be brief.\n")
        self.history.correct()
        return self.cli("draft", self._only()["lesson"], "--as", "instruction")

    def instruction_of_two_lines(self):
        self._model(drafter={"action": "instruction", "lines": ["Install with `pnpm`.", "Commit its lock file."]})
        self.history.correct()
        return self._only()

    def replaced_line(self):
        return self._drafted(replaces="Install with yarn.", lines=["Install with `pnpm`.", "Commit its lock file."])

    def extended_description(self):
        self._skill()
        for _ in range(3):
            self.history.write("Tidy the changelog", Round("Use the house-style skill.", skill="house-style"))
        return self._only()

    def description_and_lines(self):
        sentence = "Also use when adding a dependency."
        return self._drafted(add_to_description=sentence, heading="Rules", lines=["Never run `npm`; use `pnpm`."])

    def hand_edit(self):
        self.history.correct()
        found = self._only()
        editor = "sed -i 's/not npm./always./'"
        environment = {**os.environ, "SELF_EVOLVE_HOME": str(self.cli.state), "TERM": "xterm", "EDITOR": editor}
        with pexpect.spawn(sys.executable, ["-m", "self_evolve", "review", found["id"]], env=environment) as review:
            for key in "eq":
                review.expect("Your choice", timeout=120)
                review.sendline(key)
            review.expect(pexpect.EOF)
        assert "always." in self.cli("review", found["id"])["content"]
        return found

    def ledger_draft(self):
        draft = self.project / ".omp/self-evolve/drafts/small-prs/SKILL.md"
        draft.parent.mkdir(parents=True)
        head = "name: learned-small-prs\ndescription: Use when opening a pull request.\nstatus: draft"
        draft.write_text(f"---\n{head}\n---\n\nKeep it small.\n")
        return self.cli("promote", "small-prs")

    def search_result(self):
        edits = [("setup.md", "things", "with pnpm"), ("SKILL.md", "Be brief.", "Be very brief.")]
        candidate = {"edits": [dict(zip(("file", "find", "replace"), edit, strict=True)) for edit in edits]}
        return self._searched("search-run", body_proposer={"candidates": [candidate]})


class PersonWithRepairs(Person):
    """Adds the kinds that came with format 2."""

    def sharpened_instruction(self):
        file = self.project / "CLAUDE.md"
        file.write_text("# Shop\n\n- Use pnpm, not npm.\n")
        os.utime(file, (time.time() - 99 * 86400,) * 2)
        self._fixture("days").corrected()
        return self._only()

    def doctor_fix(self):
        return self._from_support("fix")

    def link(self):
        return self._from_support("link")

    def rename(self):
        return self._from_support("rename")

    def move(self):
        return self._from_support("move")

    def retirement(self):
        return self._from_support("retire")

    def queued_undo(self):
        return self._from_support("undo")

    def reapplied(self):
        """It is overwritten twice. The friction comes back while it is first away, which must not count against it."""
        days = self._fixture("days")
        days.corrected()
        for corrections in (1, 0):
            target = Path(self.cli.apply(self._only())["target"])
            days.clean(1, skill=target.parent.name)
            shutil.rmtree(target.parent)
            time.sleep(0.05)
            days.corrected(corrections)
        return self._only()

    def rejected_reapply(self):
        return self._from_support("reapply")

    def rejected_doctor_fix(self):
        return self._from_support("fix")

    def rejected_rename(self):
        return self._from_support("rename")


PERSON = {1: Person, 2: PersonWithRepairs}[FORMAT]


def files_in(home, *, with_transcripts):
    """A folder is true, a link is a list of its target, and a file is its text."""
    for path in sorted(home.rglob("*")):
        name = path.relative_to(home)
        if name.parts[0] == "code" or (with_transcripts and name.parts[0] in (".claude", ".codex")):
            value = [str(path.readlink())] if path.is_symlink() else path.is_dir() or path.read_bytes().decode()
            yield f"file {name}", value
        elif len(name.parts) == 1 and name.name in (".claude", ".codex"):
            yield f"file {name}", True


def tables_in(cli):
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
        for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            if table not in LEFT_OUT and (rows := db.execute(f"SELECT * FROM {table}").fetchall()):
                yield f"table {table}", rows


def answers_of(cli, recommendation):
    if FORMAT > 1:
        yield "outcomes", cli("outcomes")
    yield from ((f"review {name}", value) for name, value in cli("review", recommendation["id"]).items())
    yield "inbox", cli("inbox", "--all")


def hashed_paths(cli):
    """Returns each stored hash that depends on the home folder, with the text that was hashed."""
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        rows = db.execute("SELECT draft, target, content FROM recommendations").fetchall()
    texts = {repr(("fix", (target, content, ()))): draft for draft, target, content in rows}
    return {key: text for text, draft in texts.items() if (key := hashlib.sha256(text.encode()).hexdigest()) in draft}


@pytest.fixture(scope="module")
def output():
    with OUTPUT.open("w") as file:
        yield file


@pytest.mark.parametrize("kind", [name for name in dir(PERSON) if not name.startswith("_")])
def test_record(kind, request, output):
    person = PERSON(request)
    cli, is_rejected, earlier = person.cli, kind.startswith("rejected"), {}
    recommendation = getattr(person, kind)()

    def record(stage, parts):
        parts |= dict(files_in(person.home, with_transcripts=is_rejected))
        for part, value in (dict.fromkeys(earlier) | parts).items():
            is_wanted = stage != "undone" or part.startswith("file ")
            if is_wanted and (part not in earlier or earlier[part] != value):
                line = json.dumps([kind, stage, part, value], separators=(",", ":"), default=lambda b: [b.decode()])
                print(line.replace(str(person.home), "{HOME}"), file=output)
                earlier[part] = value

    def state():
        answers = dict(answers_of(cli, recommendation))
        return answers | dict(tables_in(cli)) | {"hashes": hashed_paths(cli), "now": time.time()}

    if is_rejected:
        cli("reject", recommendation["id"])
        assert cli.learn() == []
        record("rejected", state())
        return
    record("pending", state())
    cli.apply(recommendation)
    record("applied", state())
    cli("undo", recommendation["id"])
    record("undone", {})
