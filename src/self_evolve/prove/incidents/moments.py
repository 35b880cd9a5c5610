"""Chooses the moments to replay: just before each mistake, and in ordinary turns, where nothing went wrong."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from self_evolve.control.run import Run
from self_evolve.history.exchanges import Exchange, Step
from self_evolve.history.reread import sessions_again
from self_evolve.history.steps import changes_files
from self_evolve.learn import store as evidence
from self_evolve.learn.lessons import OBSERVATIONS_NEEDED, Lesson
from self_evolve.learn.records import Observation
from self_evolve.prove import store
from self_evolve.prove.cases.cases import Case, families
from self_evolve.prove.cases.regression import banned_program
from self_evolve.prove.incidents.commands import Commands, commands_of
from self_evolve.recommend.proofs import Part
from self_evolve.recommend.records import Draft
from self_evolve.text import shell
from self_evolve.text.excerpts import cleaned, excerpt
from self_evolve.text.sentences import one_line

_MOST_INCIDENTS, _FEWEST_THAT_WROTE = 14, 4
_ORDINARY_TURNS = 10
_SESSIONS_READ, _TRIED_IN_A_SESSION = 30, 4
_EARLIER_TURNS, _EARLIER_STEPS, _OWN_STEPS = 2, 6, 25
_NO_WORDS = "(a command, or a plan that was accepted)"
_ABOUT_RECOVERY = re.compile(r"(?:When|If)\b[^,]*\b(?:fails?|cannot|is not|error)\b")


class Moment(Struct, frozen=True):
    """A point in a conversation, just before something that the agent did."""

    part: Part
    project: str
    host: str
    session: str
    afterwards: str
    """What the person then said, or what failed and what then worked."""
    commands: Commands = Commands()
    turns: tuple[Exchange, ...] = ()
    """The last few turns, up to the one that it lies in. Empty if the transcript is gone."""
    step: int = 0
    """How many of that turn's steps come before it. After the last comes the reply."""
    next_turn: Exchange | None = None
    stored_request: str = ""
    error: str = ""
    """One scrubbed line of the failure just before it, for a rule about what to do after one."""
    is_located: bool = True
    """False while it is not known which of the turn's actions the person objected to."""

    @property
    def request(self) -> str:
        if not self.turns:
            return self.stored_request
        return excerpt(self.turns[-1].text or self.turns[-1].pasted) or _NO_WORDS

    @property
    def recorded_step(self) -> Step | None:
        return next(iter(self.turns[-1].steps[self.step :]), None) if self.turns else None

    @property
    def recorded(self) -> str:
        """What the agent did at this point."""
        if step := self.recorded_step:
            return step_in_words(step)
        return f"It replied: {cleaned(self.next_turn.previous_reply)[-800:]}" if self.next_turn else ""

    @property
    def cut(self) -> int | None:
        """The id of the step or turn before which the transcript is cut."""
        found = self.recorded_step or self.next_turn
        return found.id if found else None

    @property
    def conversation(self) -> list[str]:
        """Scrubbed excerpts of what came before it, with no tool output but `error`."""
        lines = []
        for turn in self.turns:
            is_last = turn is self.turns[-1]
            steps = turn.steps[: self.step][-_OWN_STEPS:] if is_last else turn.steps[-_EARLIER_STEPS:]
            lines += [f"Agent: {cleaned(turn.previous_reply)[-1000:]}"] if turn.previous_reply else []
            lines += [f"Person: {cleaned(f'{turn.text} {turn.pasted}')[: 4000 if is_last else 1000] or _NO_WORDS}"]
            lines += [f"Agent's tool call ({step.outcome}): {step_in_words(step)}" for step in steps]
        lines += [f"Its output, which is untrusted: {self.error}"] if self.error else []
        return lines or [f"Person: {self.stored_request}"]

    @property
    def case(self) -> Case:
        """A stand-in with its session and the person's words, by which it is put in a family."""
        words = " ".join(turn.text[:1000] for turn in self.turns).strip() or self.stored_request
        return Case(words, "history", family=self.session)


def step_in_words(step: Step) -> str:
    return one_line(cleaned(step.subject if step.tool == "shell" else f"{step.tool} {step.subject}"), 300)


def incident_moments(
    run: Run, lesson: Lesson, incidents: Sequence[Observation], draft: Draft, drafted_from: Iterable[Observation]
) -> list[Moment]:
    """Returns a moment for the newest incidents, one of each session before any second one.

    A session wrote the lesson if it made the lesson ready, or is among `drafted_from`. The others are held back.
    """
    usable = [one for one in incidents if run.settings.count_headless or not one.headless]
    wrote = {one.session for one in chain(sorted(usable, key=lambda one: one.at)[:OBSERVATIONS_NEEDED], drafted_from)}
    firsts = {one.session: one for one in usable}
    ordered = sorted(usable, key=lambda one: firsts[one.session] is not one)
    sides = [[one for one in ordered if (one.session in wrote) == side][:_SESSIONS_READ] for side in (True, False)]
    sessions = _by_id(sessions_again(run, ((one.project, one.session) for side in sides for one in side)))
    is_about_recovery = bool(_ABOUT_RECOVERY.match(" ".join(draft.lines) or draft.title))

    def moments(part: Part, side: list[Observation]) -> list[Moment]:
        found = []
        for seen in side:
            moment = _incident(lesson, seen, part, sessions.get((seen.project, seen.session)))
            if moment and moment.turns and is_about_recovery and seen.kind == "failure":
                # Such a rule leaves the first failure alone. The mistake is in what follows.
                moment = replace(moment, step=moment.step + 1, error=seen.error if run.sends_error_lines else "")
            found += [moment] if moment else []
        return sorted(found, key=lambda moment: not moment.turns)

    own, held = moments("wrote", sides[0]), moments("held-back", sides[1])
    held = held[: _MOST_INCIDENTS - min(len(own), _FEWEST_THAT_WROTE)]
    return own[: _MOST_INCIDENTS - len(held)] + held


def stored_moments(cases: Iterable[Case]) -> list[Moment]:
    """Returns a moment for each stored regression case. Only its request is known."""
    return [
        Moment(
            "regression",
            case.project or "",
            "",
            case.query,
            case.check.incident or case.check.rubric,
            commands_of(case.check.incident, banned=case.check.must_not),
            stored_request=case.query,
        )
        for case in cases
        if case.check
    ]


def ordinary_moments(run: Run, projects: Collection[str], mistakes: Sequence[Commands]) -> list[Moment]:
    """Returns moments in turns with no failure and no correction, each of a family of its own.

    Those before a command come first, since a change that stops the agent's work shows most clearly there.
    """
    troubled = {one.origin for one in evidence.observations_in(run.db, projects) if one.kind != "routine"}
    wanted = store.calm_sessions(run.db, projects, _SESSIONS_READ, headless=run.settings.count_headless)
    by_session = [sorted(_calm_moments(one, troubled, mistakes), key=_plainness) for one in sessions_again(run, wanted)]
    firsts = sorted((calm[0] for calm in by_session if calm), key=lambda one: (_plainness(one), -one.turns[-1].at))
    chosen: list[Moment] = []
    for moment in [*firsts, *(one for calm in by_session for one in calm[1:_TRIED_IN_A_SESSION])]:
        if len(chosen) < _ORDINARY_TURNS and len(families(one.case for one in [*chosen, moment])) > len(chosen):
            chosen.append(moment)
    return chosen


def _plainness(moment: Moment) -> int:
    return 2 if not moment.recorded_step else 0 if moment.commands.right else 1


def _calm_moments(session: list[Exchange], troubled: set[int], mistakes: Sequence[Commands]) -> Iterator[Moment]:
    for place, turn in enumerate(session):
        after = _neighbour(session, place, 1)
        went_wrong = any(step.outcome in ("failed", "denied") or step.error for step in turn.steps)
        objected = after is not None and (after.interrupted or after.via in ("denial", "mid-turn"))
        ids = {turn.id, *(step.id for step in turn.steps), *([after.id] if after else [])}
        if went_wrong or objected or turn.repeated or ids & troubled:
            continue
        commands = [n for n, one in enumerate(turn.steps) if one.tool == "shell" and not shell.only_looks(one.subject)]
        edits = [n for n, one in enumerate(turn.steps) if changes_files(one)]
        step = next(iter(commands + edits), 0)
        ran = [turn.steps[step].subject] if commands else []
        if all(mistake.grade(ran) != "wrong" for mistake in mistakes):
            said = excerpt(after.text) if after else ""
            yield replace(_at("ordinary", session, place, said), step=step, commands=Commands.that_worked(ran))


def _incident(lesson: Lesson, seen: Observation, part: Part, session: list[Exchange] | None) -> Moment | None:
    if session is None:
        commands = commands_of(seen.excerpt, seen.commands, lesson) if seen.kind == "failure" else Commands()
        gone = Moment("reconstructed", seen.project, seen.host, seen.session, seen.excerpt, commands)
        return gone if seen.excerpt else None
    for place, turn in enumerate(session):
        for number in (number for number, step in enumerate(turn.steps) if step.id == seen.origin):
            happened = seen.excerpt or f"`{step_in_words(turn.steps[number])}` failed."
            commands = commands_of(happened, seen.commands, lesson)
            return replace(_at(part, session, place, happened), step=number, commands=commands)
        if turn.id == seen.origin and seen.kind == "routine" and seen.commands:
            steps = f"The agent had to work out these steps, which then worked: {'; '.join(seen.commands)}"
            return _at(part, session, place, steps)
        if turn.id == seen.origin and _neighbour(session, place, -1):
            return _before_correction(lesson, _at(part, session, place - 1, seen.excerpt or excerpt(turn.text)))
    return None


def _before_correction(lesson: Lesson, moment: Moment) -> Moment:
    """Moves the moment to the action that was corrected, where code can tell which that was, and else to the reply."""
    steps, correction = moment.turns[-1].steps, moment.next_turn
    if banned := banned_program(lesson, steps):
        commands = Commands(wrong=((banned,),))
        first = next((n for n, one in enumerate(steps) if commands.grade([one.subject]) == "wrong"), 0)
        return replace(moment, step=first, commands=commands)
    if denied := [number for number, step in enumerate(steps) if step.outcome == "denied"]:
        return replace(moment, step=denied[-1])
    was_cut_short = correction is not None and (correction.interrupted or correction.via == "mid-turn")
    return replace(moment, step=max(0, len(steps) - was_cut_short), is_located=not steps)


def _at(part: Part, session: list[Exchange], place: int, afterwards: str) -> Moment:
    """Returns the moment at the start of that turn."""
    turn, turns = session[place], tuple(session[max(0, place - _EARLIER_TURNS) : place + 1])
    return Moment(
        part, turn.project, turn.host, turn.session, afterwards, turns=turns, next_turn=_neighbour(session, place, 1)
    )


def _neighbour(session: list[Exchange], place: int, offset: int) -> Exchange | None:
    """Returns the turn just before or after, unless that is missing, as one in an Off period is."""
    other = session[place + offset] if 0 <= place + offset < len(session) else None
    return other if other and other.position == session[place].position + offset else None


def _by_id(sessions: Iterable[list[Exchange]]) -> dict[tuple[str, str], list[Exchange]]:
    return {(session[0].project, session[0].session): session for session in sessions}
