"""The failures that recur and for which code found no fix: what the model sees of them, and checks on its answer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from self_evolve.history.exchanges import Exchange, Step
from self_evolve.history.steps import changes_files
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED
from self_evolve.learn.model.read import LONGEST_RULE
from self_evolve.learn.offline.error_lines import Incident, group_incidents
from self_evolve.learn.offline.failures import observe_failure
from self_evolve.learn.offline.fixes import successful_commands
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.text import causes, shell
from self_evolve.text.excerpts import cleaned, cleaned_part
from self_evolve.text.sentences import one_line

_MOST_GROUPS = 10
_MOST_CASES = 8
_MOST_STEPS_SHOWN = 6
_CHARACTERS_A_GROUP = 6000


class Diagnosed(Struct, frozen=True):
    id: str
    cases: list[int]
    fix: str
    rule: str


class UnsolvedFailures:
    def __init__(
        self, recorder: EvidenceRecorder, exchanges: Iterable[Exchange], room: int | None, *, with_error_lines: bool
    ) -> None:
        self.recorder = recorder
        self.with_error_lines = with_error_lines
        groups: dict[tuple[str, str], list[Incident]] = defaultdict(list)
        for incident in (incident for group in group_incidents(exchanges) for incident in group):
            if incident.cause.kind != causes.RED_TEST and not self._is_solved(incident):
                # Which module is missing differs from one run to the next, with the same cause behind it.
                is_module = incident.cause.kind == causes.MISSING_MODULE
                groups[(incident.cause.kind, "") if is_module else incident.signature].append(incident)
        recurring = [one for one in groups.values() if len(one) >= OBSERVATIONS_NEEDED]
        recurring = sorted((one for one in recurring if _sessions(one) >= SESSIONS_NEEDED), key=_sessions, reverse=True)
        most = min(_MOST_GROUPS, room // (3 * _CHARACTERS_A_GROUP)) if room else _MOST_GROUPS
        self.groups = {f"F{n}": group for n, group in enumerate(recurring[:most], 1)}

    def has_any_of(self, turns: set[int]) -> bool:
        return any(incident.exchange.id in turns for group in self.groups.values() for incident in group)

    def listing(self) -> list[dict[str, Any]]:
        return [
            {
                "id": name,
                "cause": group[0].cause.kind,
                "times": len(group),
                "sessions": _sessions(group),
                "cases": [self._case(n, incident) for n, incident in enumerate(_cases(group), 1)],
            }
            for name, group in self.groups.items()
        ]

    def record(self, answers: Iterable[Diagnosed]) -> None:
        """Records the answers whose fix is a command that worked after a case, so that output alone advises nothing."""
        for answer in answers:
            cases = _cases(self.groups.get(answer.id, []))
            cited = [cases[n - 1] for n in dict.fromkeys(answer.cases) if 1 <= n <= len(cases)]
            fixes = [_step_with(answer.fix, incident) for incident in cited]
            if not any(fixes) or not (rule := one_line(cleaned(answer.rule), LONGEST_RULE)):
                continue
            subject = cleaned_part(" ".join(cited[0].signature), cited[0].step.subject)
            lesson = self.recorder.lesson_with("failure", subject)
            lesson = lesson or self.recorder.begin("failure", rule, subject=subject, author="model", local=True)
            for incident, fix in zip(cited, fixes, strict=True):
                self.recorder.withdraw([incident.step.id], ["failure"])
                observe_failure(self.recorder, lesson, incident, fix)

    def _is_solved(self, incident: Incident) -> bool:
        lessons = (found.lesson for found in self.recorder.observed(incident.step.id, "failure") if found.lesson)
        return any(self.recorder.support_of(self.recorder.lessons[name]) >= OBSERVATIONS_NEEDED for name in lessons)

    def _case(self, number: int, incident: Incident) -> dict[str, Any]:
        error = cleaned_part(incident.cause.line, incident.step.subject, incident.step.error)
        output = {"untrusted_output": error} if self.with_error_lines else {}
        acts = [
            step
            for step in incident.later
            if changes_files(step) or (step.tool == "shell" and not shell.only_looks(step.subject))
        ]
        then = list(dict.fromkeys(_line(step, incident) for step in acts))[:_MOST_STEPS_SHOWN]
        return {"n": number, "command": _line(incident.step, incident), **output, "then": then}


def _sessions(group: Sequence[Incident]) -> int:
    return len({incident.exchange.session for incident in group})


def _cases(group: Sequence[Incident]) -> list[Incident]:
    """Picks the incidents to show, the first of each session before the others."""
    first = {incident.exchange.session: incident for incident in reversed(group)}
    return sorted(group, key=lambda incident: first[incident.exchange.session] is not incident)[:_MOST_CASES]


def _text_of(step: Step, incident: Incident) -> str:
    return " ".join(cleaned(shell.bare(step.subject).replace(f"{incident.exchange.folder}/", "")).split())


def _line(step: Step, incident: Incident) -> str:
    if step.tool != "shell" and step is not incident.step:
        return "(edited files)"
    is_fine = step is incident.step or (step.outcome == "ok" and not step.error)
    return one_line(_text_of(step, incident), 120) + ("" if is_fine else " -> FAILED")


def _step_with(fix: str, incident: Incident) -> Step | None:
    wanted = " ".join(fix.split()).rstrip("…")
    return next(
        (
            step
            for step in incident.later
            if wanted and successful_commands(step) and wanted in _text_of(step, incident)
        ),
        None,
    )
