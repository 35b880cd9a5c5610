"""Checks what the model reader answered, and records it. The model cites turns; code takes the excerpts."""

from collections.abc import Collection
from typing import Any, Literal

from msgspec import Struct

from self_evolve.history.exchanges import Exchange
from self_evolve.history.steps import ended_well, working_commands
from self_evolve.learn import store as evidence
from self_evolve.learn.model.batches import Batch
from self_evolve.learn.offline.missed_skills import could_have_loaded, record_miss
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import GlobalLesson, Kind, ProjectLesson
from self_evolve.models.prompts import answer_as, valid_items
from self_evolve.store.rows import new_id
from self_evolve.text.details import project_detail
from self_evolve.text.excerpts import cleaned, excerpt
from self_evolve.text.gist import agreement, are_opposite, gist
from self_evolve.text.sentences import one_line
from self_evolve.text.terms import likeness

LONGEST_RULE = 500


class Finding(Struct, frozen=True):
    kind: Literal["correction", "routine", "missed-skill"]
    turns: list[int]
    rule: str | None = None
    known: str | None = None
    opposes: str | None = None
    ends: str | None = None
    general: bool | None = None
    once: bool | None = None
    skill: str | None = None
    quotes: dict[str, str] | None = None


class _Answer(Struct):
    findings: list[Any]


def findings_in(answer: str) -> list[Finding]:
    return [] if answer.strip() in ("{}", "[]") else valid_items(Finding, answer_as(_Answer, answer).findings)


class FindingsRecorder:
    """Puts the model's reading of one batch in place of the offline reader's."""

    def __init__(
        self, recorder: EvidenceRecorder, batch: Batch, project_roots: Collection[str], *, may_share: bool
    ) -> None:
        self.recorder = recorder
        self.batch = batch
        self.project_roots = project_roots
        self.may_share = may_share
        self._opposed: set[str | None] = set()
        self._offline_lessons = {
            (exchange.id, kind): [found.lesson for found in recorder.observed(exchange.id, kind) if found.lesson]
            for exchange in batch.exchanges
            for kind in ("correction", "routine")
        }

    def record(self, findings: list[Finding]) -> None:
        read = [exchange.id for exchange in self.batch.exchanges]
        self.recorder.withdraw(read, ("correction", "routine", "missed-skill"))
        self._opposed = {name for finding in findings for name in (finding.opposes, finding.ends)}
        taught = [(finding, lesson) for finding in findings if (lesson := self._record(finding))]
        named = {finding.rule: lesson for finding, lesson in taught}
        for finding in findings:
            ended = self.batch.known.get(finding.ends or "") or (finding.ends and named.get(finding.ends))
            if isinstance(ended, ProjectLesson) and (cited := self._cited(finding)):
                self.recorder.end(ended, min(exchange.at for exchange in cited.values()))
        for finding, lesson in taught:
            other = self.batch.known.get(finding.opposes or "") or (finding.opposes and named.get(finding.opposes))
            if isinstance(other, ProjectLesson) and other.id != lesson.id:
                evidence.mark_opposite(self.recorder.db, lesson.id, other.id)
            elif isinstance(other, GlobalLesson):
                for member in evidence.project_lessons(self.recorder.db).values():
                    if member.global_lesson == other.id and member.id != lesson.id:
                        evidence.mark_opposite(self.recorder.db, lesson.id, member.id)

    def _cited(self, finding: Finding) -> dict[int, Exchange]:
        turns = self.batch.exchanges
        return {number: turns[number - 1] for number in finding.turns if 1 <= number <= len(turns)}

    def _record(self, finding: Finding) -> ProjectLesson | None:
        if not (cited := self._cited(finding)):
            return None
        if finding.kind == "missed-skill":
            skill = self.batch.skills.get(finding.skill or "")
            for exchange in cited.values():
                if skill and could_have_loaded(skill, exchange):
                    record_miss(self.recorder, exchange, skill)
        elif (lesson := self._lesson_for(finding, list(cited.values()))) or finding.kind == "correction":
            for number, exchange in cited.items():
                is_job_done = finding.kind == "routine" and ended_well(exchange.steps)
                commands = working_commands(exchange.steps)[:12] if is_job_done else []
                text = excerpt(exchange.text, (finding.quotes or {}).get(str(number), ""))
                self.recorder.observe(
                    exchange, lesson.kind if lesson else finding.kind, lesson, text, commands=commands
                )
            return lesson
        return None

    def _lesson_for(self, finding: Finding, cited: list[Exchange]) -> ProjectLesson | None:
        rule = one_line(cleaned(finding.rule or ""), LONGEST_RULE)
        known = self.batch.known.get(finding.known or "")
        if known and (known.kind not in ("correction", "routine") or are_opposite(gist(rule), gist(known.title))):
            known = None
        if isinstance(known, ProjectLesson):
            return self.recorder.lessons[known.id]
        if not known and not rule:
            return None
        rule = known.title if known else rule
        for lesson in self.recorder.lessons.values():
            same_words = lesson.author == "model" and likeness(gist(rule).terms, gist(lesson.title).terms) >= 0.8
            restated = same_words and lesson.kind == finding.kind and agreement(gist(rule), gist(lesson.title))
            if (restated and not (finding.opposes or finding.ends) and rule not in self._opposed) or (
                known and lesson.global_lesson == known.id
            ):
                return lesson
        general = bool(known or finding.general) and not project_detail(rule, self.project_roots)
        if general and self.may_share and not known:
            evidence.put_lesson(self.recorder.db, known := GlobalLesson(new_id(), finding.kind, rule, "model"))
        # Taking over the offline lesson keeps its draft, or the person's rejection of it.
        lesson = self._offline_lesson(finding.kind, cited) or self.recorder.begin(finding.kind, rule)
        evidence.clear_opposites(self.recorder.db, lesson.id)
        return self.recorder.revise(
            lesson,
            title=rule,
            author="model",
            local=not general,
            subject="",
            worth_once=_is_worth_once(finding, cited),
            global_lesson=(lesson.global_lesson or (known.id if known else None)) if general else None,
        )

    def _offline_lesson(self, kind: Kind, cited: list[Exchange]) -> ProjectLesson | None:
        earlier = [found for exchange in cited for found in self._offline_lessons[exchange.id, kind]]
        earlier = [found for found in earlier if self.recorder.lessons[found].author == "offline"]
        return self.recorder.lessons[max(earlier, key=earlier.count)] if earlier else None


def _is_worth_once(finding: Finding, cited: list[Exchange]) -> bool:
    """Whether one occurrence is worth a draft. For a procedure, it must have succeeded and taken three commands."""
    took_doing = (ended_well(one.steps) and len(working_commands(one.steps)) >= 3 for one in cited)
    return bool(finding.once) and (finding.kind == "correction" or any(took_doing))
