"""The failures and corrections that recur: what each has cost, and the command that deals with it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control import values
from self_evolve.control.projects import Project
from self_evolve.control.run import Run
from self_evolve.draft.offline import is_said_again
from self_evolve.errors import Problem
from self_evolve.history.exchanges import Exchange
from self_evolve.history.store import turns
from self_evolve.history.store.turns import Reader
from self_evolve.hosts.common.history.usage import Spent
from self_evolve.hosts.registry import hosts_with, usage
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, SESSIONS_NEEDED
from self_evolve.learn.offline.error_lines import Incident
from self_evolve.learn.offline.failures import RecurringFailure, recurring_failures
from self_evolve.learn.offline.turns import read_turns
from self_evolve.learn.offline.whole_rules import holds_beyond_one_task, is_whole_rule
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import ProjectLesson
from self_evolve.learn.run import without_repeats
from self_evolve.recommend import store as recommendations
from self_evolve.report.activity import Activity
from self_evolve.report.records import Costly
from self_evolve.text import causes
from self_evolve.text.excerpts import cleaned, cleaned_part
from self_evolve.text.sentences import one_line

_LONGEST_FAILURE, _LONGEST_REWORK = 120, 600
_LONGEST_TITLE = 240


class Span(Struct, frozen=True):
    exchange: Exchange
    start: float
    end: float


class NextStep(Struct, frozen=True):
    """The command that deals with it, and the recommendation that this reviews or the lesson that it drafts."""

    command: str
    recommendation: str | None = None
    lesson: str | None = None


class Recurring(Struct, frozen=True):
    title: str
    kind: Literal["failure", "correction"]
    cause: str
    project: str
    step: NextStep
    spans: list[Span]
    key: str
    """Equal for the same thing in different projects."""
    is_guess: bool = False
    """Only the offline reader takes these turns for one lesson."""

    @property
    def seconds(self) -> float:
        return sum(span.end - span.start for span in self.spans)

    @property
    def sessions(self) -> set[tuple[str, str]]:
        return {(span.exchange.host, span.exchange.session) for span in self.spans}


class ProjectFriction:
    """Runs the offline readers on top of what is stored, so `run` must have a copy of the state."""

    def __init__(self, run: Run, project: Project, exchanges: Sequence[Exchange]) -> None:
        self._run, self._project = run, project
        self._exchanges = [one for one in exchanges if run.settings.count_headless or not one.headless]
        self._recorder = EvidenceRecorder(run.db, project.id)
        self._stored = dict(self._recorder.lessons)
        cursors = turns.cursors(run.db, project.id, run.window)
        said = without_repeats(self._exchanges)
        unjudged = [one for one in said if one.id not in cursors or cursors[one.id].reader < Reader.MODEL]
        with run.storing():
            read_turns(self._recorder, unjudged, unjudged)
        self.corrections = [one for one in self._exchanges if self._recorder.observed(one.id, "correction")]
        self.unjudged = len(unjudged)

    def candidates(self) -> list[Recurring]:
        return [*self._failures(), *self._corrections()]

    def _failures(self) -> Iterator[Recurring]:
        root = Path(self._project.root) if self._project.root else None
        alike: dict[str, list[RecurringFailure]] = defaultdict(list)
        for failure in recurring_failures(self._exchanges, root):
            if failure.fix or failure.incidents[0].cause.kind not in (causes.RED_TEST, causes.UNKNOWN):
                alike[cleaned(failure.advice) or _described(failure.incidents[0])].append(failure)
        for title, failures in alike.items():
            incidents, fix = [one for failure in failures for one in failure.incidents], failures[0].fix
            seen = (one for incident in incidents for one in self._recorder.observed(incident.step.id, "failure"))
            lesson = self._stored.get(next((one.lesson for one in seen), "") or "")
            lesson = (fix and self._recorder.lesson_with("failure", fix.key)) or lesson
            step = self._step_for(lesson) if fix or lesson else NextStep('self-evolve add "RULE"')
            cause, spans = f"A call that failed: {incidents[0].cause.kind}", [*map(_until_next_call, incidents)]
            key = title if fix else f"{self._project.id} {title}"
            yield Recurring(title, "failure", cause, self._project.root, step, spans, key)

    def _corrections(self) -> Iterator[Recurring]:
        said: dict[str, list[Exchange]] = defaultdict(list)
        for exchange in self.corrections:
            for found in self._recorder.observed(exchange.id, "correction"):
                if found.lesson and exchange.at >= self._recorder.lessons[found.lesson].ended:
                    said[found.lesson].append(exchange)
        for lesson, exchanges in ((self._recorder.lessons[name], some) for name, some in said.items()):
            step, spans = self._step_for(self._stored.get(lesson.id)), [*map(rework, exchanges)]
            key, is_guess = lesson.global_lesson or lesson.title.casefold(), lesson.author == "offline"
            root = self._project.root
            yield Recurring(lesson.title, "correction", "A correction", root, step, spans, key, is_guess)

    def _step_for(self, lesson: ProjectLesson | None) -> NextStep:
        names = [*filter(None, [lesson.id, lesson.global_lesson])] if lesson else []
        if pending := recommendations.of_lessons(self._run.db, names, ["pending"]):
            return NextStep(f"self-evolve review {pending[0].id}", recommendation=pending[0].id)
        if recommendations.of_lessons(self._run.db, names, ["applied"]):
            return NextStep("self-evolve outcomes")
        if evidence.supporting(self._run.db, names[:1]):
            return NextStep(f"self-evolve draft {names[0]}", lesson=names[0])
        return NextStep(self._learn_command)

    @cached_property
    def _learn_command(self) -> str:
        is_recent = min(one.at for one in self._exchanges) > values.since(values.USUAL_SINCE)
        return "self-evolve learn" if is_recent else "self-evolve learn --since all"


def recurring(candidates: Iterable[Recurring]) -> Iterator[Recurring]:
    """Joins the same thing across projects, under the project that has it most, and keeps what came up enough."""
    alike: dict[tuple[str, str], list[Recurring]] = defaultdict(list)
    for one in candidates:
        alike[one.kind, one.key].append(one)
    for parts in alike.values():
        main = max(parts, key=lambda one: len(one.spans))
        found = replace(main, spans=[span for one in parts for span in one.spans])
        if len(found.spans) < OBSERVATIONS_NEEDED or len(found.sessions) < SESSIONS_NEEDED:
            continue
        if not found.is_guess or _is_one_rule(found.title, [span.exchange for span in found.spans]):
            yield found


class TokenCounter:
    """Looks up the tokens of a span. Only the transcripts that are asked about are read again."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._spent: dict[tuple[str, str], list[Spent]] = {}

    def costly(self, found: Recurring) -> Costly:
        counts = [self._tokens_in(span) for span in found.spans]
        tokens = sum(filter(None, counts)) if any(count is not None for count in counts) else None
        title, sessions = one_line(found.title, _LONGEST_TITLE), len(found.sessions)
        return Costly(
            title,
            found.kind,
            found.cause,
            len(counts),
            sessions,
            round(found.seconds),
            tokens,
            found.project,
            found.step.command,
            len({span.exchange.project for span in found.spans}),
            found.step.recommendation,
            found.step.lesson,
        )

    def _tokens_in(self, span: Span) -> int | None:
        host, session = key = span.exchange.host, span.exchange.session
        if key not in self._spent:
            self._spent[key] = []
            with suppress(OSError, Problem):
                sources = self._activity.sources[host, session] if host in hosts_with("usage") else ()
                every = {one for source in sources for one in usage(host).spent(source)}
                off = self._activity.off_periods[key]
                self._spent[key] = sorted((at, n) for at, n in every if not any(one.hides(at, at) for one in off))
        spent = self._spent[key]
        first, last = (bisect_right(spent, moment, key=itemgetter(0)) for moment in (span.start, span.end))
        return sum(tokens for _, tokens in spent[first:last]) if spent else None


def _is_one_rule(title: str, exchanges: Sequence[Exchange]) -> bool:
    """Without a model, turns are also grouped that share only a word or two, or that ask for one task."""
    is_rule = is_whole_rule(title) and holds_beyond_one_task(title)
    return is_rule and is_said_again(title, [one.text for one in exchanges])


def _described(incident: Incident) -> str:
    is_its_own = incident.cause.kind in (causes.MISSING_MODULE, causes.MISSING_SETTING)
    what = incident.head if is_its_own or not incident.subject else incident.subject
    named = f" (`{incident.subject}`)" if incident.cause.kind == causes.MISSING_SETTING and incident.subject else ""
    return cleaned_part(f"`{what}` fails: {incident.cause.kind}{named}.", incident.step.subject, incident.step.error)


def _until_next_call(incident: Incident) -> Span:
    start = incident.step.at
    following = next((step.at for step in incident.exchange.steps if step.at > start), start)
    return Span(incident.exchange, start, min(following, start + _LONGEST_FAILURE))


def rework(exchange: Exchange) -> Span:
    last = max([exchange.at, *(step.at for step in exchange.steps)])
    return Span(exchange, exchange.at, min(last, exchange.at + _LONGEST_REWORK))
