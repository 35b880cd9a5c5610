"""Checks what the model reader answered, and records it. The model cites turns; code takes the excerpts."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from self_evolve.learn import shell
from self_evolve.text import causes
from self_evolve.learn.model.batches import Batch
from self_evolve.learn.excerpts import cleaned, excerpt
from self_evolve.learn.exchanges import Exchange
from self_evolve.learn.offline.missed_skills import could_have_loaded, record_miss
from self_evolve.learn.notebook import Notebook
from self_evolve.models.prompts import answer_as
from self_evolve.store import evidence
from self_evolve.store.evidence import GlobalLesson, Kind, ProjectLesson
from self_evolve.store.rows import new_id
from self_evolve.text.details import project_detail
from self_evolve.text.gist import agreement, are_opposite, gist
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import likeness


class Finding(Struct, frozen=True):
    kind: Kind
    turns: list[int]
    rule: str | None = None
    known: str | None = None
    opposes: str | None = None
    general: bool | None = None
    once: bool | None = None
    skill: str | None = None
    failed: int | None = None
    fixed: int | None = None
    quotes: dict[str, str] | None = None


class _Answer(Struct):
    findings: list[Any]


def findings_in(answer: str) -> list[Finding]:
    """A bad item is dropped alone."""
    found = []
    for item in [] if answer.strip() in ("{}", "[]") else answer_as(_Answer, answer).findings:
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(item, Finding, strict=False))
    return found


class Recorder:
    """Puts the model's reading of one batch in place of the offline reader's."""

    def __init__(self, notebook: Notebook, batch: Batch, project_roots: Collection[str], *, may_share: bool) -> None:
        self.notebook = notebook
        self.batch = batch
        self.project_roots = project_roots
        self.may_share = may_share
        self._opposed: set[str | None] = set()
        self._offline_lessons = {
            (exchange.id, kind): [found.lesson for found in notebook.observed(exchange.id, kind) if found.lesson]
            for exchange in batch.exchanges
            for kind in ("correction", "routine")
        }

    def record(self, findings: list[Finding]) -> None:
        self.notebook.withdraw([exchange.id for exchange in self.batch.exchanges], ("correction", "missed-skill"))
        self._opposed = {finding.opposes for finding in findings}
        taught = [(finding, lesson) for finding in findings if (lesson := self._record(finding))]
        named = {finding.rule: lesson for finding, lesson in taught}
        for finding, lesson in taught:
            other = self.batch.known.get(finding.opposes or "") or (finding.opposes and named.get(finding.opposes))
            if isinstance(other, ProjectLesson) and other.id != lesson.id:
                evidence.mark_opposite(self.notebook.db, lesson.id, other.id)
            elif isinstance(other, GlobalLesson):
                for member in evidence.project_lessons(self.notebook.db).values():
                    if member.global_lesson == other.id and member.id != lesson.id:
                        evidence.mark_opposite(self.notebook.db, lesson.id, member.id)

    def _record(self, finding: Finding) -> ProjectLesson | None:
        turns = self.batch.exchanges
        cited = {number: turns[number - 1] for number in finding.turns if 1 <= number <= len(turns)}
        if finding.kind == "routine":
            cited = {number: turn for number, turn in cited.items() if _may_be_routine(turn, finding)}
        if not cited:
            return None
        if finding.kind == "failure":
            self._record_failure(finding, next(iter(cited.values())))
        elif finding.kind == "missed-skill":
            skill = self.batch.skills.get(finding.skill or "")
            for exchange in cited.values():
                if skill and could_have_loaded(skill, exchange):
                    record_miss(self.notebook, exchange, skill)
        elif (lesson := self._lesson_for(finding, list(cited.values()))) or finding.kind == "correction":
            for number, exchange in cited.items():
                commands = []
                if finding.kind == "routine":
                    self.notebook.withdraw([exchange.id], ["routine"])
                    commands = shell.working_commands(exchange.steps)[:12]
                text = excerpt(exchange.text, (finding.quotes or {}).get(str(number), ""))
                self.notebook.observe(exchange, finding.kind, lesson, text, commands=commands)
            return lesson
        return None

    def _record_failure(self, finding: Finding, exchange: Exchange) -> None:
        if not (finding.failed and finding.fixed and 0 < finding.failed < finding.fixed <= len(exchange.steps)):
            return
        failed, fix = exchange.steps[finding.failed - 1], exchange.steps[finding.fixed - 1]
        are_commands = all(step.tool == "shell" and shell.is_quotable(step.subject) for step in (failed, fix))
        is_retry = shell.words(failed.subject) == shell.words(fix.subject)
        lasting = causes.cause_of(failed.error) != causes.OUTAGE
        if are_commands and lasting and not is_retry and (failed.outcome, fix.outcome) == ("failed", "ok"):
            record_failure(self.notebook, exchange, failed, title_for(failed, fix), [fix])

    def _lesson_for(self, finding: Finding, cited: list[Exchange]) -> ProjectLesson | None:
        rule = one_line(cleaned(finding.rule or ""), 240)
        known = self.batch.known.get(finding.known or "")
        if known and (known.kind != finding.kind or are_opposite(gist(rule), gist(known.title))):
            known = None
        if isinstance(known, ProjectLesson):
            return self.notebook.lessons[known.id]
        if not known and not rule:
            return None
        rule = known.title if known else rule
        for lesson in self.notebook.lessons.values():
            same_words = lesson.author == "model" and likeness(gist(rule).terms, gist(lesson.title).terms) >= 0.8
            restated = same_words and lesson.kind == finding.kind and agreement(gist(rule), gist(lesson.title))
            if (restated and not finding.opposes and rule not in self._opposed) or (
                known and lesson.global_lesson == known.id
            ):
                return lesson
        general = bool(known or finding.general) and not project_detail(rule, self.project_roots)
        if general and self.may_share and not known:
            evidence.put_lesson(self.notebook.db, known := GlobalLesson(new_id(), finding.kind, rule, "model"))
        # Taking over the offline lesson keeps its draft, or the person's rejection of it.
        lesson = self._offline_lesson(finding.kind, cited) or self.notebook.begin(finding.kind, rule)
        evidence.clear_opposites(self.notebook.db, lesson.id)
        return self.notebook.revise(
            lesson,
            title=rule,
            author="model",
            local=not general,
            worth_once=bool(finding.once) and finding.kind == "routine",
            global_lesson=(lesson.global_lesson or (known.id if known else None)) if general else None,
        )

    def _offline_lesson(self, kind: Kind, cited: list[Exchange]) -> ProjectLesson | None:
        earlier = [found for exchange in cited for found in self._offline_lessons[exchange.id, kind]]
        earlier = [found for found in earlier if self.notebook.lessons[found].author == "offline"]
        return self.notebook.lessons[max(earlier, key=earlier.count)] if earlier else None


def _may_be_routine(exchange: Exchange, finding: Finding) -> bool:
    enough = not finding.once or len(shell.working_commands(exchange.steps)) >= 3
    return enough and shell.ended_well(exchange.steps)
